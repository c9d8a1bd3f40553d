"""The measures as further things to compare, beside a study's labels."""

import pandas as pd

from analysis.findings.compute import label_infos
from analysis.findings.results import LabelInfo
from analysis.measures.frames import measured_texts
from analysis.text import catalogue
from labeling.tables.subsets import Subset

MEASURE = "measure"


def measure_columns(subset: Subset) -> dict[str, pd.Series]:
    """Those that were taken, indexed like the texts. A text that was left out for its language has no values."""
    if not subset.study.measures.exists():
        return {}
    measured, taken = measured_texts(subset), {*subset.options.columns, *subset.options.control}
    values = measured.frame[measured.measures].where(measured.frame["kept"], axis="index")
    return {
        name: column.astype("boolean" if catalogue.MEASURES[name].is_share else float)
        for name, column in values.items()
        if name not in taken
    }


def quoted_rows(
    subset: Subset, table: pd.DataFrame, known: str = "difference"
) -> tuple[pd.DataFrame, dict[str, LabelInfo]]:
    """A table's measures, and its labels from the source to quote; with how each is written.

    Only rows with a figure in `known` are kept. A measure's key gains a prefix, since a label may have the same.
    """
    source = _source_to_quote(subset, table)
    rows = keyed(table[table["source"].isin([source, MEASURE]) & table[known].notna()])
    infos = label_infos(subset.data.codebook, {}) | {f"{MEASURE}:{name}": _info(name) for name in catalogue.numbers()}
    present = set(rows["label"])
    return rows, {key: info for key, info in infos.items() if key in present}


def keyed(rows: pd.DataFrame) -> pd.DataFrame:
    labels = rows["label"].astype(str)
    return rows.assign(label=labels.mask(rows["source"] == MEASURE, f"{MEASURE}:" + labels))


def _source_to_quote(subset: Subset, table: pd.DataFrame) -> str:
    n_tests = table.groupby("source")["p"].count()
    human, merged = n_tests.get("human", 0), n_tests.get("merged", 0)
    is_all_rated = (subset.data.count_ratings() >= subset.data.raters).all()
    if merged and merged >= human and not is_all_rated:
        return "merged"
    return "human" if human or not n_tests.get("model", 0) else "model"


def _info(name: str) -> LabelInfo:
    measure = catalogue.MEASURES[name]
    key, scale = f"{MEASURE}:{name}", None if measure.is_share else (0, 0)
    return LabelInfo(key, measure.title, measure.hint, name, measure.title, scale, [MEASURE])
