"""Each label place by place: the highest and lowest, and the marks of its map."""

import pandas as pd

from analysis.findings.results import ByPlace, PlaceMean
from analysis.stats.estimates import estimate_scopes, interval
from analysis.stats.layout import Layout, read_layout
from labeling import geo, reliability
from labeling.tables.frames import CLUSTER
from labeling.tables.records import records
from labeling.tables.scores import label_scores
from labeling.tables.subsets import Subset
from labeling.tables.texts import place_names

EXTREMES = 10
MAX_DOTS = 150


def cities_to_map(subset: Subset) -> dict[str, tuple[float, float]]:
    """The longitude and latitude of each city. Empty if the maps should shade countries instead.

    Shading a whole country by one or two of its cities would claim too much, so a study of a few cities gets dots.
    """
    texts, places = subset.data.texts, list(subset.study.places.all())
    names, used = place_names(places), set(texts[CLUSTER].dropna().unique())
    ids = {names[place.pk]: place.geonames_id for place in places if place.geonames_id and names.get(place.pk) in used}
    if len(ids) > MAX_DOTS:
        return {}
    cities = {name: geo.city_by_id(number) for name, number in ids.items()}
    coordinates = {name: (city.longitude, city.latitude) for name, city in cities.items() if city}
    n_places = texts[CLUSTER][texts["country"] != ""].nunique()
    return coordinates if len(coordinates) >= 0.9 * n_places else {}


def by_label(subset: Subset, cities: dict[str, tuple[float, float]]) -> dict[str, dict[str, ByPlace]]:
    """Places are never corrected: each has too few rated texts for that."""
    texts = subset.data.texts
    places, countries = read_layout(texts, CLUSTER, None), read_layout(texts, "country", CLUSTER)
    groups = texts.groupby(CLUSTER)[subset.options.by].agg(["first", "nunique"])
    group_of = groups["first"].where(groups["nunique"] == 1).fillna("")
    found: dict[str, dict[str, ByPlace]] = {}
    for key, label in reliability.compared_labels(subset.data.codebook).items():
        found[key], is_share = {}, not label.column.is_scale
        for source, scores in label_scores(subset).items():
            means = _means(scores[key], places, "texts", is_share)
            if means.empty:
                continue
            means["group"] = means["name"].map(group_of)
            if cities:
                mapped = means[means["name"].isin(list(cities))]
            else:
                mapped = _means(scores[key], countries, "these_places", is_share).assign(group="")
            found[key][source] = _with_extremes(means, records(mapped, PlaceMean))
    return found


def _means(scores: pd.Series, layout: Layout, scope: str, is_share: bool) -> pd.DataFrame:
    scopes = estimate_scopes(scores.to_numpy(float)[layout.rows], layout, "")
    found = scopes.get(scope, scopes["texts"])
    low, high = interval(found, is_share)
    columns = {"name": layout.groups, "n_texts": found.n_texts, "estimate": found.estimate, "low": low, "high": high}
    return pd.DataFrame(columns).dropna(subset="estimate")


def _with_extremes(means: pd.DataFrame, mapped: list[PlaceMean]) -> ByPlace:
    """Among equal places, those with more texts are the surer extremes."""
    count = min(EXTREMES, len(means) // 2)
    means = means.assign(level=means["estimate"].round(12))
    highest = means.sort_values(["level", "n_texts"], ascending=False, kind="stable").head(count)
    rest = means.drop(highest.index).sort_values(["level", "n_texts"], ascending=[True, False], kind="stable")
    lowest, unlisted = rest.head(count), rest.iloc[count:]
    return ByPlace(
        n_texts=int(means["n_texts"].sum()),
        n_places=len(means),
        highest=records(highest, PlaceMean),
        lowest=records(lowest, PlaceMean),
        n_tied=int(unlisted["level"].isin([highest["level"].min(), lowest["level"].max()]).sum()),
        mapped=mapped,
    )
