"""Filters that every template has."""

from django import template
from django.utils.safestring import SafeString, mark_safe

from labeling.templatetags.rendering import to_html
from labeling.wording import figure, percent

register = template.Library()
register.filter(figure)
register.filter(percent)


@register.filter
def markdown(text: str) -> SafeString:
    return mark_safe(to_html(text))
