"""Filters that every template has."""

from django import template
from django.utils.safestring import SafeString, mark_safe
from markdown_it import MarkdownIt

register = template.Library()
# No raw HTML, and no link or image: a text must not be able to call out or lead a rater away.
_MARKDOWN = MarkdownIt("commonmark", {"html": False, "breaks": True}).enable(["table", "strikethrough"])
_MARKDOWN.disable(["image", "link", "autolink", "reference", "code"])


@register.filter
def markdown(text: str) -> SafeString:
    # Tables align their cells with inline styles, which the content security policy forbids.
    return mark_safe(_MARKDOWN.render(text).replace(' style="text-align:', ' class="align-'))


@register.filter
def figure(value: float | None, digits: int = 2) -> str:
    """A number with a true minus sign, or a dash where it is undefined."""
    if not isinstance(value, int | float) or value != value:
        return "–"
    return f"{value:z,.{digits}f}".replace("-", "−")


@register.filter
def percent(value: float | None, digits: int = 0) -> str:
    return "–" if not isinstance(value, int | float) or value != value else f"{figure(100 * value, digits)}%"
