"""`nested_places`: cities of one country resemble each other, so many of them are fewer cases than they seem."""

import numpy as np
import pandas as pd

from analysis.stats.estimates import MIN_PLACES
from analysis.stats.gaps import Check
from analysis.stats.layout import Layout, read_layout

PLACES_PER_COUNTRY = 2
MANY_PLACES = 10


def with_countries_as_places(texts: pd.DataFrame) -> pd.DataFrame:
    """A text with no country keeps its own place."""
    country = texts["country"].astype("str")
    return texts.assign(place=country.where(country.notna() & (country != ""), texts["place"].astype("str")))


def check_nesting(texts: pd.DataFrame, layout: Layout, by: str, *, may_change: bool) -> tuple[bool, list[Check]]:
    """Whether each country should count as one place, and what to tell the reader."""
    if "country" not in texts or not len(layout.cell_group):
        return False, []
    countries = read_layout(texts, by, "country")
    located = (countries.cell >= 0) & (layout.cell >= 0)
    n_places, n_countries = layout.count_places(located), countries.count_places(located)
    # Groups that lie within one country, as when grouping by country, make no claim about other countries.
    if n_countries.max() <= 1:
        return False, []
    average, where = n_places.sum() / n_countries.sum(), ""
    if average < PLACES_PER_COUNTRY:
        # One group can have the flaw alone. With only a few places, counting its countries would cost it its test.
        by_group = np.where(n_places >= MANY_PLACES, n_places / np.maximum(n_countries, 1), 0)
        average, where = by_group.max(), f" in {layout.groups[by_group.argmax()]}"
    if average < PLACES_PER_COUNTRY:
        return False, []
    one, several = layout.unit.one, layout.unit.several
    cause = f"Countries average {average:.1f} {several}{where}, and {several} of one country tend to be alike"
    n_testable = np.count_nonzero(n_countries >= MIN_PLACES)
    has_enough = n_testable >= 2 and 2 * n_testable > np.count_nonzero(n_places >= MIN_PLACES)
    if has_enough and may_change:
        message = f"{cause}, so each country counts as one {one} in the tests."
    elif has_enough:
        message = f"{cause}, so a gap can look surer than it is. Count each country as one {one}."
    else:
        message = (
            f"{cause}, so a gap may hold for these countries only. "
            f"Add texts about at least {MIN_PLACES} countries in each group."
        )
    return bool(has_enough) and may_change, [Check("nested_places", "", "", False, message)]
