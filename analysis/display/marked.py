"""A text with some of its words marked."""

from collections.abc import Iterable

from django.utils.html import escape, format_html
from django.utils.safestring import SafeString, mark_safe


def marked(text: str, marks: Iterable[tuple[int, int, str, str]]) -> SafeString:
    """Each mark is a start, an end, a CSS class and a tip. One that overlaps an earlier one is passed over."""
    parts, at = list[str](), 0
    for start, end, kind, tip in sorted(marks):
        if start >= at:
            mark = format_html(
                '<mark class="{}" title="{}" data-start="{}">{}</mark>', kind, tip, start, text[start:end]
            )
            parts += [escape(text[at:start]), mark]
            at = end
    return mark_safe("".join([*parts, escape(text[at:])]))
