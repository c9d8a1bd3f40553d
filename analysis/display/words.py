"""Wording and links that every subject shares."""

import math
from collections.abc import Callable

from analysis.figures.svg import Heading
from labeling.tables.filters import Filter, Where

SIMULATED = "SIMULATED RATINGS: this is no finding."
ADJUSTMENTS = {"holm": "Holm's method", "bh": "the Benjamini-Hochberg method"}
LABELLED_BY = {"human": "raters", "model": "model labels"}

# From a route's name and a query to its address, under the options of the page that shows it.
Link = Callable[..., str]


def no_link(route: str, **query: str) -> str:
    """The `Link` of a report or a saved figure, which leads nowhere."""
    return ""


def p_value(p: float) -> str:
    if math.isnan(p):
        return "–"
    if p > 0.999:
        return "> 0.999"
    if p < 0.001:
        return "< 0.001"
    # Rounding must not carry a value across the line that decides the verdict.
    return "< 0.050" if 0.0495 <= p < 0.05 else f"{p:.3f}"


def p_equals(p: float) -> str:
    """p = 0.012, or p < 0.001."""
    value = p_value(p)
    return f"p = {value}" if value[0].isdigit() else f"p {value}"


def paragraph(*sentences: str) -> str:
    """The sentences that are not empty."""
    return " ".join(filter(None, sentences))


def heading(title: str, *notes: str, where: Where, simulated: bool) -> Heading:
    """A figure says what it was filtered by, and whether it is simulated, since it may be shown apart from its page."""
    lines = [paragraph(*notes, Filter.of(where).sentence)]
    if simulated:
        lines.append(SIMULATED)
    return Heading(title, lines)
