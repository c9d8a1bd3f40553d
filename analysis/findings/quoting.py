"""Which source and scope a paper should quote."""

import pandas as pd

from analysis.findings.results import Coverage, ToQuote
from analysis.stats.estimates import MIN_PLACES

FEW_RATED = 10


def choose(prevalence: pd.DataFrame, coverage: list[Coverage]) -> ToQuote:
    known = prevalence[prevalence["estimate"].notna()]
    source, reason = _source(known[known["scope"] == "texts"], coverage)
    return ToQuote(
        source=source,
        reason=reason,
        scope=_scope(known[known["source"] == source], len(coverage)),
        sources=[name for name in ("human", "model", "merged") if (known["source"] == name).any()],
        scopes=[name for name in ("general", "these_places", "texts") if (known["scope"] == name).any()],
    )


def _source(known: pd.DataFrame, coverage: list[Coverage]) -> tuple[str, str]:
    human, model, merged = (known[known["source"] == name]["group"].nunique() for name in ("human", "model", "merged"))
    if not human:
        return ("model", "unrated") if model else ("", "")
    if all(row.rated == row.texts for row in coverage):
        return "human", "all_rated"
    if not model:
        return "human", "some_rated"
    if merged == len(coverage):
        return "merged", "corrected"
    usable = sum(row.rated >= min(FEW_RATED, row.texts) for row in coverage)
    return ("human", "refused") if usable >= len(coverage) / 2 else ("model", "few_rated")


def _scope(known: pd.DataFrame, n_groups: int) -> str:
    places = known[known["scope"] == "general"].groupby("group")["n_places"].max()
    if places.empty:
        return "texts"
    # Most countries have one or two places. A few with more must not take the tests away from the rest.
    n_testable = (places >= MIN_PLACES).sum()
    return "general" if n_testable >= max(min(2, n_groups), len(places) / 2) else "these_places"
