"""The words that mark out the texts with a label: log-odds with an informative Dirichlet prior.

The score is the z of Monroe, Colaresi and Quinn (2008), over words and pairs of words.
"""

import re
import tempfile
from array import array
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager

import numpy as np
import pandas as pd
from scipy import sparse

from analysis.text.tokens import default_stop_words, stem, tokens

COLUMNS = ["label", "word", "score", "rank", "n_with", "n_without"]
PRIOR = 1000  # The prior is worth this many words, shared out as in all the texts.
MIN_TEXTS = 3
VOCABULARY = 50_000
_COUNTED = 1_000_000
_BREAK = re.compile(r"[.,;:!?()\[\]\"“”—–\n*#\d]+")


def terms(text: str, stop_words: Collection[str]) -> Iterator[str]:
    """The words, and each two that stand side by side with no stop word or punctuation between them."""
    before = ""
    for word in tokens(_BREAK.sub(" a ", text)):
        word = "" if word in stop_words or (len(word) < 2 and word.isascii()) else word
        if "'" in word:
            word = stem(word, stop_words)
        if word:
            yield word
            if before:
                yield f"{before} {word}"
        before = word


@contextmanager
def counted_terms(texts: Iterable[set[str]]) -> Iterator[tuple[list[str], Iterator[list[str]]]]:
    """The `commonest` of the texts' terms, and each text's once more. Finding them is slow, so they wait on disk."""
    with tempfile.TemporaryFile("w+", encoding="utf-8", newline="\n") as waiting:

        def set_aside(held: set[str]) -> set[str]:
            waiting.write("\t".join([*held, "\n"]))
            return held

        vocabulary = commonest(map(set_aside, texts))
        waiting.seek(0)
        yield vocabulary, (line.split("\t")[:-1] for line in waiting)


def holding(vocabulary: list[str], texts: Iterable[Iterable[str]]) -> sparse.csr_array:
    """A matrix with a row for each text, and a 1 for each of its terms that is in the vocabulary."""
    position = {term: number for number, term in enumerate(vocabulary)}
    columns, ends = array("i"), array("i", [0])
    for own in texts:
        columns.extend([number for number in map(position.get, own) if number is not None])
        ends.append(len(columns))
    cells = (np.ones(len(columns), dtype=np.int32), np.asarray(columns), np.asarray(ends))
    return sparse.csr_array(cells, shape=(len(ends) - 1, len(vocabulary)))


def keywords(
    texts: Callable[[], Iterable[str]], labels: pd.DataFrame, top: int = 20, stop_words: Collection[str] | None = None
) -> pd.DataFrame:
    """Each label's `top` terms, with how many texts with and without the label hold each.

    `texts()` gives the texts in the order of the rows of `labels`. `labels` has a column per
    label, holding 1, 0, or anything else for a text that counts on neither side. A term counts once in a text, so that
    one story that repeats its hero's name cannot make that a keyword.
    """
    stop_words = default_stop_words() if stop_words is None else stop_words
    values = labels.to_numpy(dtype=float, na_value=np.nan)
    sides = np.hstack([values == 1, values == 0])
    with counted_terms(set(terms(text, stop_words)) for text in texts()) as (vocabulary, by_text):
        counts = holding(vocabulary, by_text).T @ sides
    rows = []
    for number, label in enumerate(labels.columns):
        inside, outside = counts[:, number], counts[:, number + labels.shape[1]]
        if inside.any() and outside.any():
            scores = log_odds(inside, outside)
            order = np.argsort(-scores, kind="stable")
            best = order[((scores > 0) & (inside >= MIN_TEXTS))[order]][:top]
            rows += [(label, vocabulary[n], scores[n], rank, inside[n], outside[n]) for rank, n in enumerate(best, 1)]
    return pd.DataFrame(rows, columns=COLUMNS).astype({"score": float, "rank": int, "n_with": int, "n_without": int})


def log_odds(inside: np.ndarray, outside: np.ndarray, prior: float = PRIOR) -> np.ndarray:
    """Each term's z, from its counts on the two sides. NaN for a term on neither."""
    both = inside.astype(float) + outside
    alpha = prior * both / both.sum()
    a, b = inside + alpha, outside + alpha
    with np.errstate(divide="ignore", invalid="ignore"):
        return (np.log(a / (a.sum() - a)) - np.log(b / (b.sum() - b))) / np.sqrt(1 / a + 1 / b)


def commonest(texts: Iterable[set[str]]) -> list[str]:
    """Terms that are too rare to matter are dropped on the way, which bounds the memory."""
    counts: Counter[str] = Counter()
    for held in texts:
        counts.update(held)
        floor = 0
        while len(counts) > (_COUNTED // 2 if floor else _COUNTED):
            floor += 1
            counts = Counter({term: count for term, count in counts.items() if count > floor})
    ranked = sorted((-count, term) for term, count in counts.items() if count >= MIN_TEXTS)
    return sorted(term for _, term in ranked[:VOCABULARY])
