"""How rare and how varied a text's words are."""

import heapq
from collections import Counter
from collections.abc import Collection, Iterable, Sequence

from analysis.text.tokens import content_words, default_stop_words

WINDOW = 50


class Corpus:
    """For each word, how many texts hold it. Texts pass through one at a time, so only the vocabulary is kept.

    >>> corpus = Corpus(["Fog over Lima", "Fog over Oslo"])
    >>> corpus.uniqueness("Fog over Lima")
    1.5
    """

    def __init__(self, texts: Iterable[str], tokens: str = "words", stop_words: Collection[str] | None = None) -> None:
        self.tokens = tokens
        self.stop_words = default_stop_words() if stop_words is None else frozenset(stop_words)
        self.n_texts = 0
        self.texts_with: Counter[str] = Counter()
        for text in texts:
            self.n_texts += 1
            self.texts_with.update(set(content_words(text, tokens, self.stop_words)))

    def uniqueness(self, text: str) -> float | None:
        """The mean, over the text's words, of texts / texts with the word. The text must be one of the corpus."""
        return self.score(text, 0)[0]

    def score(self, text: str, n_rarest: int) -> tuple[float | None, list[tuple[str, int]]]:
        """Uniqueness, and the words that add most to it, each with the number of texts that hold it."""
        words = content_words(text, self.tokens, self.stop_words)
        held = self.texts_with
        try:
            shares = {word: repeats / held[word] for word, repeats in Counter(words).items()}
        except ZeroDivisionError:
            raise ValueError("Only a text of the corpus has a uniqueness.") from None
        rarest = [(word, held[word]) for word in heapq.nlargest(n_rarest, shares, key=shares.__getitem__)]
        return (self.n_texts * sum(shares.values()) / len(words) if words else None), rarest


def ttr(words: Sequence[str]) -> float | None:
    """Type-token ratio: distinct words over words."""
    return len(set(words)) / len(words) if words else None


def moving_ttr(words: Sequence[str], window: int = WINDOW) -> float | None:
    """The mean type-token ratio of every run of `window` words, which does not fall with length. None if too short."""
    n_windows = len(words) - window + 1
    if n_windows < 1:
        return None
    # A word is new to each window that holds it and starts after its last use.
    total, last = 0, dict[str, int]()
    for position, word in enumerate(words):
        first = max(last.get(word, -1) + 1, position - window + 1)
        final = position if position < n_windows else n_windows - 1
        if final >= first:
            total += final - first + 1
        last[word] = position
    return total / (n_windows * window)
