"""Which source and scope a paper should quote."""

import pandas as pd

from analysis.findings.results import ToQuote
from analysis.stats.estimates import MIN_PLACES

FEW_RATED = 10


def choose(prevalence: pd.DataFrame, accounts: pd.DataFrame) -> ToQuote:
    known = prevalence[prevalence["estimate"].notna()]
    groups = accounts[(accounts["group"] != "") & (accounts["texts"] > 0)]
    source, reason = _source(known[known["scope"] == "texts"], groups)
    scope = _scope(known[known["source"] == source], len(groups))
    return ToQuote(
        source=source,
        reason=reason,
        scope=scope,
        sources=[name for name in ("human", "model", "merged") if (known["source"] == name).any()],
        scopes=[name for name in ("general", "these_places", "texts") if (known["scope"] == name).any()],
        narrowing=_narrowing(known[known["scope"] == scope]),
        rating_worth=_rating_worth(known),
    )


def _source(known: pd.DataFrame, groups: pd.DataFrame) -> tuple[str, str]:
    human, model, merged = (known[known["source"] == name]["group"].nunique() for name in ("human", "model", "merged"))
    if not human:
        return ("model", "unrated") if model else ("", "")
    if (groups["finished"] == groups["texts"]).all():
        return "human", "all_rated"
    if not model:
        return "human", "some_rated"
    if merged == len(groups):
        return "merged", "corrected"
    usable = (groups["finished"] >= groups["texts"].clip(upper=FEW_RATED)).sum()
    return ("human", "refused") if usable >= len(groups) / 2 else ("model", "few_rated")


def _scope(known: pd.DataFrame, n_groups: int) -> str:
    places = known[known["scope"] == "general"].groupby("group")["n_places"].max()
    if places.empty:
        return "texts"
    # Most countries have one or two places. A few with more must not take the tests away from the rest.
    n_testable = (places >= MIN_PLACES).sum()
    return "general" if n_testable >= max(min(2, n_groups), len(places) / 2) else "these_places"


def _rating_worth(known: pd.DataFrame) -> float:
    """Over texts. Over places, the correction also evens out their weights, and so gains even from a useless model."""
    return float(known["rating_worth"][known["scope"] == "texts"].dropna().median())


def _narrowing(known: pd.DataFrame) -> float:
    """A label that no rater ticks has no `rating_worth`, and is left out here too."""
    known = known.set_index(["source", "label", "group"], drop=False)
    length = known["high"] - known["low"]
    if not {"human", "merged"} <= set(known["source"]):
        return 0.0
    ratios = (length["merged"].where(known["rating_worth"]["merged"].notna()) / length["human"]).dropna()
    return 1 - float(ratios.median()) if len(ratios) else 0.0
