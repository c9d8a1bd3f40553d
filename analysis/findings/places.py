"""Each label place by place: the highest and lowest, and the marks of its map."""

from collections.abc import Iterator

import pandas as pd

from analysis.findings.records import records
from analysis.findings.results import Row
from analysis.stats.estimates import estimate_scopes, interval
from analysis.stats.layout import Layout, read_layout
from labeling import reliability
from labeling.tables.frames import StudyData

EXTREMES = 10
MAX_DOTS = 150


def parts(
    data: StudyData, by: str, scores: dict[str, pd.DataFrame], coordinates: dict[str, tuple[float, float]]
) -> Iterator[tuple[str, Row]]:
    """Places are never corrected: each has too few rated texts for that."""
    texts = data.texts
    places, countries = read_layout(texts, "place", None), read_layout(texts, "country", "place")
    groups = texts.groupby("place")[by].agg(["first", "nunique"])
    group_of = groups["first"].where(groups["nunique"] == 1).fillna("")
    # Shading a whole country by one or two of its cities would claim too much.
    dots = (
        0 < len(coordinates) <= MAX_DOTS and len(coordinates) >= 0.9 * texts[texts["country"] != ""]["place"].nunique()
    )
    yield "texts_by_country", {code: int(n) for code, n in texts["country"].value_counts().items() if code}
    for name, label in reliability.compared_labels(data.codebook).items():
        part = {}
        for source, frame in scores.items():
            is_share = label.column.kind != "scale"
            table = _means(frame[name], places, "texts", is_share).rename(columns={"name": "place"})
            if table.empty:
                continue
            table["group"] = table["place"].map(group_of)
            if dots:
                marks = [
                    row | {"at": coordinates[row["place"]]} for row in records(table) if row["place"] in coordinates
                ]
            else:
                marks = records(
                    _means(frame[name], countries, "these_places", is_share).rename(columns={"name": "country"})
                )
            part[source] = _extremes(table) | {"marks": marks, "n_texts": int(table["n_texts"].sum())}
        yield f"places/{name}", part


def _means(scores: pd.Series, layout: Layout, scope: str, is_share: bool) -> pd.DataFrame:
    scopes = estimate_scopes(scores.to_numpy(float)[layout.rows], layout, "")
    found = scopes.get(scope, scopes["texts"])
    low, high = interval(found, is_share)
    columns = {"name": layout.groups, "n_texts": found.n_texts, "estimate": found.estimate, "low": low, "high": high}
    return pd.DataFrame(columns).dropna(subset="estimate")


def _extremes(table: pd.DataFrame) -> Row:
    """Among equal places, those with more texts are the surer extremes."""
    count = min(EXTREMES, len(table) // 2)
    table = table.assign(level=table["estimate"].round(12))
    highest = table.sort_values(["level", "n_texts"], ascending=False, kind="stable").head(count)
    rest = table.drop(highest.index).sort_values(["level", "n_texts"], ascending=[True, False], kind="stable")
    lowest, unlisted = rest.head(count), rest.iloc[count:]
    ties = int(unlisted["level"].isin([highest["level"].min(), lowest["level"].max()]).sum())
    return {"highest": records(highest), "lowest": records(lowest), "n_places": len(table), "n_tied": ties}
