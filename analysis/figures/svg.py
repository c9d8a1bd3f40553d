"""The pieces of every figure: text, marks, colours, axes and the frame."""

import math
import re
import textwrap
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, is_dataclass
from html import escape

from analysis.figures.fonts import with_fonts

INK, SOFT, GRID, PAPER, LAND = "#1b2528", "#55646a", "#dde2e3", "#ffffff", "#e9ecec"
FONT = "Helvetica, Arial, 'Liberation Sans', sans-serif"
FORMATS = {"svg": "image/svg+xml", "png": "image/png", "pdf": "application/pdf"}
PRINT_FORMATS = ("png", "pdf")
MARGIN = 10
_NOT_IN_XML = re.compile("[\x00-\x1f\ud800-\udfff\ufffe\uffff]")
_RIGHT_TO_LEFT = "\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc"
# The end of such a name, where a comma or a bracket and then a figure follow.
_BEFORE_A_FIGURE = re.compile(rf"(?<=[{_RIGHT_TO_LEFT}])(?=[”)]?(?:[,:;.] | \()[^{_RIGHT_TO_LEFT}]*$)")


@dataclass(frozen=True)
class Figure:
    name: str  # of its files
    svg: str
    caption: str
    narrow: str = ""  # the same figure laid out for a phone

    @property
    def must_pan(self) -> bool:
        """It would be unreadable if shrunk to a phone's width."""
        return not self.narrow and int(re.findall(r'width="(\d+)"', self.svg[:200])[0]) > 580

    def file(self, format: str) -> bytes:
        return self.svg.encode() if format == "svg" else converted(self.svg, format)


def converted(svg: str, format: str) -> bytes:
    """To one of `PRINT_FORMATS`."""
    import vl_convert

    svg = with_fonts(svg)
    return vl_convert.svg_to_png(svg, ppi=192) if format == "png" else vl_convert.svg_to_pdf(svg)


@dataclass(frozen=True)
class Heading:
    """What is written on a figure, so that it can be understood apart from its page."""

    title: str
    notes: Sequence[str] = ()


def tag(name: str, content: str = "", /, **attributes: object) -> str:
    values = (f"{round(value, 1):g}" if isinstance(value, float) else safe(str(value)) for value in attributes.values())
    written = "".join(f' {key.replace("_", "-")}="{value}"' for key, value in zip(attributes, values, strict=True))
    return f"<{name}{written}>{content}</{name}>" if content else f"<{name}{written}/>"


def safe(words: str) -> str:
    return escape(_NOT_IN_XML.sub(" ", words))


def text(
    x: float, y: float, words: str, size: float = 12, anchor: str = "start", fill: str = INK, **more: object
) -> str:
    """`y` is the middle of the line."""
    words = _BEFORE_A_FIGURE.sub("\u200e", words)  # Without this mark, ", 95%" would be torn apart and half reversed.
    return tag("text", safe(words), x=x, y=y + 0.35 * size, font_size=size, text_anchor=anchor, fill=fill, **more)


def line(x1: float, y1: float, x2: float, y2: float, stroke: str = GRID, width: float = 1) -> str:
    return tag("line", x1=x1, y1=y1, x2=x2, y2=y2, stroke=stroke, stroke_width=width)


def linked(content: str, tip: str, href: str = "") -> str:
    """Tables beside the figures hold the same links for the keyboard."""
    content = tag("title", safe(tip)) + content
    return tag("a", content, href=href, tabindex=-1) if href else tag("g", content)


def width_of(words: str, size: float = 12) -> float:
    """A little over the width in Helvetica."""

    def em(letter: str) -> float:
        if unicodedata.east_asian_width(letter) in "WF":
            return 1
        if letter in "mwMW%…@":
            return 0.95
        if letter in " iljtfrI.,:;'()-":
            return 0.3
        return 0.72 if letter.isupper() else 0.57

    return size * sum(map(em, words))


def fit(words: str, room: float, size: float = 12) -> str:
    """Shorten in the middle, since prompts and model names often differ only at the end."""
    words, keep = " ".join(words.split()), min(len(words), 200)
    short = words
    while width_of(short, size) > room and keep > 4:
        keep -= 1
        short = f"{words[: keep - keep // 3]}…{words[-(keep // 3) :]}"
    return short


def ticks(low: float, high: float, most: int = 5) -> list[float]:
    """Round numbers that reach from `low` to `high` in at most `most` steps."""
    high = high if high > low else low + 1
    power = 10 ** math.floor(math.log10((high - low) / most))
    for step in (power * factor for factor in (1, 2, 2.5, 5, 10, 20, 25, 50)):
        first, last = math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9)
        if last - first <= most:
            break
    return [round(n * step, 10) for n in range(first, last + 1)]


def tick_label(value: float, is_share: bool) -> str:
    return (f"{100 * value:g}%" if is_share else f"{value:g}").replace("-", "−")


def _wrapped(words: str, letters: int) -> list[str]:
    """A Chinese character takes the room of two letters, so each is padded while the lines are cut."""
    padded = "".join(f"{c}\0" if unicodedata.east_asian_width(c) in "WF" else c for c in words)
    return [part for line in textwrap.wrap(padded, letters) if (part := line.replace("\0", ""))]


def frame(body: str, width: float, height: float, heading: Heading) -> str:
    """Put the title above `body` and the notes below it."""
    titles = _wrapped(heading.title, int(width / 7.6))
    notes = [part for note in heading.notes for part in _wrapped(note, int(width / 5.3))]
    top = MARGIN + 18 * len(titles) + 6
    full_width, full_height = round(width + 2 * MARGIN), round(top + height + 8 + 14 * len(notes) + MARGIN)
    content = [tag("rect", width=full_width, height=full_height, fill=PAPER)]
    content += [text(MARGIN, MARGIN + 8 + 18 * n, part, 14, font_weight="bold") for n, part in enumerate(titles)]
    content.append(tag("g", body, transform=f"translate({MARGIN} {top})"))
    content += [text(MARGIN, top + height + 15 + 14 * n, part, 10.5, fill=SOFT) for n, part in enumerate(notes)]
    return tag(
        "svg",
        "".join(content),
        xmlns="http://www.w3.org/2000/svg",
        width=full_width,
        height=full_height,
        viewBox=f"0 0 {full_width} {full_height}",
        font_family=FONT,
        role="group",
        aria_label=heading.title,
    )


def blend(stops: Sequence[str], share: float) -> str:
    """The colour that lies `share` of the way along `stops`."""
    position = min(max(share, 0), 1) * (len(stops) - 1)
    first = min(int(position), len(stops) - 2)
    pairs = zip(bytes.fromhex(stops[first][1:]), bytes.fromhex(stops[first + 1][1:]), strict=True)
    return "#" + bytes(round(a + (b - a) * (position - first)) for a, b in pairs).hex()


def colour_bar(x: float, y: float, width: float, stops: Sequence[str], labels: Sequence[str], size: float = 11) -> str:
    """In steps, since a gradient needs an id, and ids clash when figures share a page."""
    step = width / 40
    bars = [
        tag("rect", x=x + n * step, y=y, width=step + 0.6, height=9, fill=blend(stops, (n + 0.5) / 40))
        for n in range(40)
    ]
    places = [x + width * n / (len(labels) - 1) for n in range(len(labels))]
    return "".join(
        bars + [text(at, y + 10 + size, label, size, "middle", SOFT) for at, label in zip(places, labels, strict=True)]
    )


def figures_in(block: object) -> Iterator[Figure]:
    """The figures anywhere in a block."""
    if isinstance(block, Figure):
        yield block
    elif isinstance(block, dict | list):
        for item in block.values() if isinstance(block, dict) else block:
            yield from figures_in(item)
    elif is_dataclass(block):
        yield from figures_in(vars(block))
