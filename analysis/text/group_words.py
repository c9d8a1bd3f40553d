"""The words that set each group's texts apart from all the others.

A term's z is the signed root of Dunning's log-likelihood ratio G². The log-odds of `keywords` would not do: their
variance is huge for a term that the other groups never use, which is just the kind that is wanted here.

A group's texts come from sources, such as its countries. A term's score is the lowest z that it has with any one of
those left out, so what only one of them says is not put down to the group.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import rel_entr

from analysis.text.keywords import MIN_TEXTS, counted_terms, holding, terms
from analysis.text.proper_names import ProperNames
from analysis.text.tokens import default_stop_words

MIN_SCORE = 4.0  # Among thousands of terms, chance alone takes many past 2.
NEARLY_ALL = 0.8  # A pair stands for one of its words if it is in this share of that word's texts.


@dataclass(frozen=True)
class DistinctiveTerm:
    term: str
    score: float
    holders: np.ndarray  # the positions of the group's texts that hold it
    n_elsewhere: int  # the other groups' texts that do


def distinctive_terms(
    texts: Callable[[], Iterable[str]], groups: pd.Series, sources: pd.Series, places: Iterable[str] = (), top: int = 20
) -> dict[str, list[DistinctiveTerm]]:
    """Each group's strongest terms, without names. A term counts once in a text.

    `texts()` gives the texts in the order of `groups` and `sources`, and is called twice. `places` are the names
    of the places that they are about.
    """
    vocabulary, held = _terms_by_text(texts, places)
    everywhere, found = held.sum(axis=0), dict[str, list[DistinctiveTerm]]()
    for group, rows in groups.groupby(groups.to_numpy()).indices.items():
        found[str(group)] = []
        if len(rows) < MIN_TEXTS:
            continue
        own = held[rows]
        inside = own.sum(axis=0)
        outside = everywhere - inside
        # A z weighs terms among terms, which alone would favour any common word in a group of short texts.
        is_commoner = inside * (len(groups) - len(rows)) > outside * len(rows)
        columns = np.flatnonzero(is_commoner & (inside >= MIN_TEXTS))
        scores = _lowest_scores(own, sources.to_numpy()[rows], outside, columns)
        ranked = {vocabulary[columns[n]]: n for n in np.argsort(-scores, kind="stable") if scores[n] >= MIN_SCORE}
        chosen = _without_repeats({term: inside[columns[n]] for term, n in ranked.items()})
        for term in list(chosen)[:top]:
            column = columns[ranked[term]]
            holders = rows[own[:, [column]].nonzero()[0]]
            found[str(group)].append(DistinctiveTerm(term, float(scores[ranked[term]]), holders, int(outside[column])))
    return found


def _terms_by_text(texts: Callable[[], Iterable[str]], places: Iterable[str]) -> tuple[list[str], sparse.csr_array]:
    """The vocabulary, and a matrix with a row for each text and a 1 for each term that it holds."""
    names, stop_words = ProperNames(texts(), places), default_stop_words()
    term_sets = (set(terms(names.removed_from(text), stop_words)) for text in texts())
    with counted_terms(term_sets) as (common, by_text):
        named = set(filter(names.is_name, common))
        vocabulary = [term for term in common if named.isdisjoint([term, *term.split()])]
        return vocabulary, holding(vocabulary, (_without_parts_of(named, own) for own in by_text))


def _without_parts_of(named: set[str], held: list[str]) -> list[str]:
    parts = {word for pair in named.intersection(held) for word in pair.split()}  # "cape" and "town", of "cape town"
    return [term for term in held if term not in parts] if parts else held


def _lowest_scores(own: sparse.csr_array, sources: np.ndarray, outside: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """For the terms in `columns`. A group with one source has none to leave out."""
    candidates, lengths = own[:, columns], own.sum(axis=1)
    inside, n_inside, elsewhere, n_elsewhere = candidates.sum(axis=0), lengths.sum(), outside[columns], outside.sum()
    scores = _z(inside, n_inside, elsewhere, n_elsewhere)
    by_source = pd.Series(sources).groupby(sources).indices
    if len(by_source) > 1:
        for rows in by_source.values():
            without = _z(inside - candidates[rows].sum(axis=0), n_inside - lengths[rows].sum(), elsewhere, n_elsewhere)
            scores = np.minimum(scores, without)
    return scores


def _z(a: np.ndarray, n_a: int, b: np.ndarray, n_b: int) -> np.ndarray:
    """For terms that are `a` of one side's `n_a` terms, and `b` of the other's `n_b`."""
    share = (a + b) / max(n_a + n_b, 1)
    sides = (rel_entr(k, n * share) + rel_entr(n - k, n * (1 - share)) for k, n in ((a, n_a), (b, n_b)))
    return np.sign(a - n_a * share) * np.sqrt(np.maximum(2 * sum(sides), 0))


def _without_repeats(n_texts: dict[str, int]) -> Iterator[str]:
    """Of terms in order of strength, those that say something new.

    >>> list(_without_repeats({"coral": 50, "coral reef": 45, "safari": 40, "reef": 46, "safari lodge": 9}))
    ['coral reef', 'safari']
    """
    stands_for = {
        pair: {word for word in pair.split() if word in n_texts and count >= NEARLY_ALL * n_texts[word]}
        for pair, count in n_texts.items()
        if " " in pair
    }
    in_a_pair, shown = set().union(*stands_for.values()), set[str]()
    for term in n_texts:
        if term in stands_for:
            is_new = shown.isdisjoint(term.split()) or bool(stands_for[term] - shown)
        else:
            is_new = term not in in_a_pair and shown.isdisjoint([f"{term}s", term.removesuffix("s")])
        if is_new:
            shown.update(term.split())
            yield term
