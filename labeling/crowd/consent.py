"""The consent form as HTML. A researcher wrote it, so unlike a text to be rated it may hold links."""

from django.utils.safestring import SafeString, mark_safe
from markdown_it import MarkdownIt

_SCHEMES = ("https://", "http://", "mailto:", "tel:")


class _Markdown(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return url.lower().startswith(_SCHEMES)


_MARKDOWN = _Markdown("commonmark", {"html": False, "breaks": True}).enable(["table", "strikethrough"])
_MARKDOWN.disable(["image", "code"])


def consent_html(source: str) -> SafeString:
    tokens = _MARKDOWN.parse(source)
    for block in tokens:
        # Tables align their cells with inline styles, which the content security policy forbids.
        block.attrs.pop("style", None)
        for token in block.children or []:
            if token.type == "link_open":
                # The form must stay open, and its address holds the rater's id.
                token.attrs |= {"target": "_blank", "rel": "noreferrer"}
    return mark_safe(_MARKDOWN.renderer.render(tokens, _MARKDOWN.options, {}))
