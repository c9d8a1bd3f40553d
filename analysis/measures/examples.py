"""A text with the words marked that add most to its uniqueness."""

from dataclasses import dataclass

from django.utils.safestring import SafeString

from analysis.display.marked import marked
from analysis.models import ScoredCorpus, TextMeasures
from analysis.text.tokens import spans
from labeling.models import Text


@dataclass(frozen=True)
class RarestWords:
    """For analysis/rarest.html."""

    text: Text
    html: SafeString
    corpus: ScoredCorpus | None  # None if the text's score no longer counts
    uniqueness: float | None
    words: list[tuple[str, int]]  # each with the number of texts that hold it


def rarest_words(measures: TextMeasures) -> RarestWords:
    text, corpus = measures.text, measures.study.corpora.filter(key=measures.corpus).first()
    if corpus is None:
        return RarestWords(text, marked(text.body, []), None, None, [])
    held = dict(measures.rarest or [])
    marks = [
        (start, end, "rare", f"In {held[word]:,} of the corpus's texts")
        for start, end, word in spans(text.body, corpus.tokens, held)
    ]
    return RarestWords(text, marked(text.body, marks), corpus, measures.uniqueness, list(held.items()))
