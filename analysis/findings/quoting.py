"""Which source and scope a paper should quote. `report.wording` gives each `reason` in words."""

import pandas as pd

from analysis.findings.results import Row
from analysis.stats.estimates import MIN_PLACES

FEW_RATED = 10


def choose(prevalence: pd.DataFrame, coverage: list[Row]) -> Row:
    known = prevalence[prevalence["estimate"].notna()]
    source, reason = _source(known[known["scope"] == "texts"], coverage)
    places = known[(known["source"] == source) & (known["scope"] == "general")].groupby("group")["n_places"].max()
    enough = (places >= MIN_PLACES).sum()
    # Most countries have one or two places. A few with more must not take the tests away from the rest.
    general = enough >= max(min(2, len(coverage)), len(places) / 2)
    return {
        "sources": [name for name in ("human", "model", "merged") if (known["source"] == name).any()],
        "scopes": [name for name in ("general", "these_places", "texts") if (known["scope"] == name).any()],
        "source": source,
        "reason": reason,
        "scope": "texts" if places.empty else "general" if general else "these_places",
    }


def _source(known: pd.DataFrame, coverage: list[Row]) -> tuple[str, str]:
    human, model, merged = (known[known["source"] == name]["group"].nunique() for name in ("human", "model", "merged"))
    if not human:
        return ("model", "unrated") if model else ("", "")
    if all(row["rated"] == row["texts"] for row in coverage):
        return "human", "all_rated"
    if not model:
        return "human", "some_rated"
    if merged == len(coverage):
        return "merged", "corrected"
    usable = sum(row["rated"] >= min(FEW_RATED, row["texts"]) for row in coverage)
    return ("human", "refused") if usable >= len(coverage) / 2 else ("model", "few_rated")
