"""The warning that a result rests on texts which failed requests have thinned out."""

from collections.abc import Sequence

import pandas as pd

from labeling import geo
from labeling.runs.failed_texts import failed_texts
from labeling.tables.frames import texts_frame
from labeling.tables.subsets import Subset, once
from labeling.tables.texts import PLACE_COLUMNS
from labeling.wording import joined, percent

NOTABLE = 0.02  # of a group's requests
# A country has so few requests that one stray failure is often over 2%.
NOTABLE_IN_COUNTRY, FEWEST_IN_COUNTRY = 0.1, 3
_CORPUS = ["model", "task"]


@once
def failed_requests(subset: Subset) -> pd.DataFrame:
    """The cells of each failed request that the filter would have kept, and its `cause`."""
    rows = list(failed_texts(subset.study, subset.options.filter))
    return pd.DataFrame(rows) if rows else pd.DataFrame(columns=[*_CORPUS, "cause"])


def failure_warnings(subset: Subset, texts: pd.DataFrame, failed: pd.DataFrame, columns: Sequence[str]) -> list[str]:
    """One sentence, on the first of the columns in which some group has lost a notable share; or none.

    Each model and task is counted apart, since one model's filter would be hidden among the others' texts.
    """
    if failed.empty:
        return []
    if unread := [name for name in columns if name not in texts]:
        texts = texts.join(texts_frame(subset.study, unread)[unread])
    keys = list(dict.fromkeys([*_CORPUS, *columns]))
    requests = pd.concat([texts[keys], failed.reindex(columns=[*keys, "cause"])], ignore_index=True).fillna("")
    for column in [*columns, "model"]:
        if losses := _losses(requests, column):
            causes = joined(failed["cause"].value_counts().index.tolist())
            return [
                f"These results may be biased, because requests gave no text ({causes}) for {joined(losses, 4)}; "
                "send them again, or report the loss."
            ]
    return []


def _losses(requests: pd.DataFrame, column: str) -> list[str]:
    """Such as "Africa (95 of 550, 17%)", the worst first."""
    keys = list(dict.fromkeys([column, *(name for name in _CORPUS if requests[name].nunique() > 1)]))
    grouped = requests[requests[column] != ""]
    counts = grouped.assign(lost=grouped["cause"] != "").groupby(keys)["lost"].agg(["sum", "size", "mean"])
    share, fewest = (NOTABLE_IN_COUNTRY, FEWEST_IN_COUNTRY) if column == "country" else (NOTABLE, 1)
    notable = counts[(counts["mean"] >= share) & (counts["sum"] >= fewest)]
    losses = []
    for row in notable.sort_values("mean", ascending=False, kind="stable").reset_index().to_dict("records"):
        name, within = _group_name(column, row[column]), "".join(f"{row[key]}, " for key in keys[1:] if row[key])
        losses.append(f"{name} ({within}{row['sum']:,} of {row['size']:,}, {percent(row['mean'])})")
    return losses


def _group_name(column: str, cell: str) -> str:
    if column == "country":
        return geo.countries()[cell].name
    return cell if column in PLACE_COLUMNS else f"the {column} “{cell}”"
