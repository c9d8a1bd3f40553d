"""Markdown as HTML: all of the text, at a bounded cost, and plain where Markdown cannot promise both."""

import re
import string
from collections.abc import Iterator, Sequence

from django.utils.html import linebreaks
from markdown_it import MarkdownIt
from markdown_it.common.utils import unescapeAll
from markdown_it.token import Token

# The parser's work grows with the line breaks and punctuation of a text, and with the cells of its tables.
MAX_LENGTH = 100_000
MAX_MARKS = 5000
MAX_CELLS = 5000
_MARKS = string.punctuation.encode() + b"\n"
_MARKUP = b"#*+-.):=>\\_`|~"


def _parser(*extensions: str) -> MarkdownIt:
    # No raw HTML, and no link or image: a text must not be able to call out or lead a rater away.
    parser = MarkdownIt("commonmark", {"html": False, "breaks": True}).enable(["strikethrough", *extensions])
    return parser.disable(["image", "link", "autolink", "reference", "code"])


_WITH_TABLES, _WITHOUT_TABLES = _parser("table"), _parser()


def to_html(text: str) -> str:
    text = text.replace("\r\n", "\n").replace("\r", "\n").replace("\0", "\ufffd")
    for parser in _affordable_parsers(text):
        tokens = parser.parse(text)
        _keep_fence_titles(tokens)
        _keep_list_numbers(tokens)
        # The parser silently drops what is nested too deeply, and the cells past a table's header.
        if _without_markup("".join(_shown(tokens))) == _without_markup(text):
            html = parser.renderer.render(tokens, parser.options, {})
            # Tables align their cells with inline styles, which the content security policy forbids.
            return re.sub(r'(<t[hd]) style="text-align:', r'\1 class="align-', html)
    return linebreaks(text, autoescape=True)


def _affordable_parsers(text: str) -> list[MarkdownIt]:
    data = text.encode(errors="replace")
    if len(text) > MAX_LENGTH or len(data) - len(data.translate(None, _MARKS)) > MAX_MARKS:
        return []
    if "|" in text and _most_cells(text) <= MAX_CELLS:
        return [_WITH_TABLES, _WITHOUT_TABLES]
    return [_WITHOUT_TABLES]


def _most_cells(text: str) -> int:
    """A table pads each row to its header's width, and ends at an empty line."""
    cells = width = 0
    for line in text.split("\n"):
        if not line.strip(" \t"):
            width = 0
        elif "|" in line:
            width = max(width, line.count("|") + 1)
        cells += width
    return cells


def _keep_fence_titles(tokens: Sequence[Token]) -> None:
    """Markdown takes what follows an opening ``` for the name of a language, and hides it."""
    for token in tokens:
        if token.type == "fence" and token.info.strip():
            token.content, token.info = f"{token.info.strip()}\n{token.content}", ""


def _keep_list_numbers(tokens: Sequence[Token]) -> None:
    """A browser would count on from the first item, and so turn "1990." and "2005." into 1990 and 1991."""
    for token in tokens:
        if token.type == "list_item_open" and token.info:
            token.attrSet("value", int(token.info))


def _without_markup(text: str) -> bytes:
    """What rendering must leave as it is. As bytes, since those are filtered many times as fast."""
    return "".join(unescapeAll(text).split()).encode(errors="replace").translate(None, _MARKUP)


def _shown(tokens: Sequence[Token]) -> Iterator[str]:
    for token in tokens:
        if token.type == "inline":
            yield from _shown(token.children or [])
        elif token.type == "list_item_open":
            yield token.info
        else:
            yield token.content
