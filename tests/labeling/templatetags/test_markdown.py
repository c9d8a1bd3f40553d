import html
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from labeling.templatetags.display import markdown

MARKUP = [
    "\n",
    "\n\n",
    "\r",
    " ",
    "    ",
    "\t",
    "- ",
    "1. ",
    "> ",
    "# ",
    "|",
    "\n|-|-|\n",
    "\n-|-\n",
    "```",
    "~~~",
    "`",
]
MARKUP += ["*", "**", "_", "~~", "\\", "<", ">", "[", "](", ")", "]: ", "![", "<!--", "&amp;", "\n===\n", "- " * 12]


def shown(text):
    return html.unescape(re.sub("<[^>]*>", "", markdown(text)))


@settings(max_examples=1500, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(MARKUP) | st.none(), max_size=30))
def test_no_word_is_lost_repeated_or_moved(pieces):
    text = "".join(piece or f"wörd{n}x" for n, piece in enumerate(pieces))
    assert re.findall(r"wörd\d+x", shown(text)) == re.findall(r"wörd\d+x", text)


@pytest.mark.parametrize(
    "text",
    [
        "".join(f"{'  ' * n}- level\n" for n in range(12)) + "\nThe end ✓",
        "> " * 30 + "The end ✓",
        "| a | b |\n|---|---|\n| 1 | 2 | The end ✓ |",
        "| The | b |\n|---|---|\n| end | 2 | ✓ |",
        "``` The end ✓\ncode\n```",
    ],
)
def test_what_markdown_would_drop_is_shown(text):
    assert all(word in shown(text) for word in ("The", "end", "✓"))


def test_a_list_keeps_its_own_numbers():
    assert '<li value="2005">' in markdown("1990. The port opened\n2005. It closed")


@pytest.mark.parametrize(
    "text",
    [("|a" * 250 + "|\n" + "|-" * 250 + "|\n" + "b\n" * 250 + "\n") * 6, "*a* " * 20_000, "- a\n" * 20_000],
    ids=["sparse tables", "emphasis", "items"],
)
def test_the_elements_of_a_text_are_bounded(text):
    assert len(re.findall("<(td|em|li)", markdown(text))) <= 5000
    assert shown(text).count("a") == text.count("a")


def test_plain_text_is_escaped_and_keeps_its_lines():
    page = markdown("> " * 30 + "<script>\nnext")
    assert "&lt;script&gt;<br>next" in page


def test_an_ordinary_text_keeps_its_formatting():
    page = markdown("# Évora &amp; *more*\n\n1) one\n2) two\n\n| a | b |\n|:-|-:|\n| `1\\|` | ~~2~~ |\n\n***\n\\*")
    assert all(f"<{tag}" in page for tag in ("h1", "em", "ol", "table", "code", "s", "hr"))
