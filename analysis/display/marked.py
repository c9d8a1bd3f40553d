"""A text with some of its words marked."""

from collections.abc import Iterable

from django.utils.html import escape, format_html
from django.utils.safestring import SafeString, mark_safe

from analysis.findings.results import Row
from analysis.models.measures import TextMeasures
from analysis.text.tokens import spans
from labeling.wording import figure


def marked(text: str, marks: Iterable[tuple[int, int, str, str]]) -> SafeString:
    """Each mark is a start, an end, a CSS class and a tip. One that overlaps an earlier one is passed over."""
    parts, at = list[str](), 0
    for start, end, kind, tip in sorted(marks):
        if start >= at:
            mark = format_html(
                '<mark class="{}" title="{}" data-start="{}">{}</mark>', kind, tip, start, text[start:end]
            )
            parts, at = [*parts, escape(text[at:start]), mark], end
    return mark_safe("".join([*parts, escape(text[at:])]))


def rarest_words(measures: TextMeasures) -> Row:
    """For analysis/rarest.html."""
    text = measures.text
    corpus = measures.study.corpora.filter(key=measures.corpus).first()
    held = dict(measures.rarest or []) if corpus else {}
    found = spans(text.body, corpus.tokens, held) if corpus else ()
    marks = [(start, end, "rare", f"In {held[word]:,} of the corpus's texts") for start, end, word in found]
    return {
        "text": text,
        "corpus": corpus,
        "uniqueness": figure(measures.uniqueness if corpus else None, 1),
        "words": list(held.items()),
        "html": marked(text.body, marks),
    }
