"""Filters that every template has."""

from django import template
from django.utils.safestring import SafeString, mark_safe
from markdown_it import MarkdownIt

from labeling.wording import figure, percent

register = template.Library()
register.filter(figure)
register.filter(percent)
# No raw HTML, and no link or image: a text must not be able to call out or lead a rater away.
_MARKDOWN = MarkdownIt("commonmark", {"html": False, "breaks": True}).enable(["table", "strikethrough"])
_MARKDOWN.disable(["image", "link", "autolink", "reference", "code"])


@register.filter
def markdown(text: str) -> SafeString:
    # Tables align their cells with inline styles, which the content security policy forbids.
    return mark_safe(_MARKDOWN.render(text).replace(' style="text-align:', ' class="align-'))
