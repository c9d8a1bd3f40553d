"""Estimate the planner's inputs from a pilot study."""

import numpy as np
import pandas as pd
from scipy import special

from analysis.stats.layout import Layout, moments, read_layout
from analysis.stats.merging import FEW_HUMAN, FEW_POSITIVES
from analysis.stats.prepared import label_values
from labeling.codebook import Codebook
from labeling.reliability.labellers import ModelLabels, labeller_frames
from labeling.reliability.labels import infer_codebook
from labeling.wording import counted

INPUTS = ["places", "texts_per_place", "groups", "prevalence", "correlation", "miss_rate", "false_alarm_rate"]
CONFIDENCE = 0.9  # of the correlation's upper bound


def pilot_inputs(
    texts: pd.DataFrame,
    ratings: pd.DataFrame | None = None,
    model_labels: ModelLabels | None = None,
    *,
    codebook: Codebook | None = None,
    by: str = "region",
    cluster: str | None = "place",
    raters: int | pd.Series = 3,
    adjudications: pd.DataFrame | None = None,
    consensus: str = "majority",
) -> pd.DataFrame:
    """A row per label that is a share, from the arguments of `compare`.

    Columns: `label`, `n_human`, `note`, and these inputs of `plan`: `places` (the median per group), `texts_per_place`
    (the median), `groups`, `prevalence`, `correlation`, `miss_rate` and `false_alarm_rate`. One that the pilot cannot
    supply is NaN. Prevalence and correlation come from the raters' consensus, or from the model if there is none.

    A small pilot often shows no correlation where there is one, so plan with `correlation_high`, its 90% upper bound.
    """
    layout = read_layout(texts, by, cluster)
    codebook = codebook or infer_codebook(ratings, *labeller_frames(model_labels).values(), adjudications)
    size = {"groups": len(layout.groups) if len(layout.groups) > 1 else np.nan}
    if len(layout.cell_group):
        size["places"] = round(np.median(np.unique(layout.cell_group, return_counts=True)[1]))
        size["texts_per_place"] = round(np.median(np.bincount(layout.cell[layout.cell >= 0])))
    nothing = np.full(len(layout.ids), np.nan)
    rows = [
        size
        | {"label": name}
        | _inputs(nothing if human is None else human, nothing if model is None else model, layout)
        for name, step, human, _, model in label_values(
            layout, codebook, ratings, model_labels, raters, adjudications, consensus
        )
        if step is None
    ]
    return pd.DataFrame(rows, columns=["label", "n_human", *INPUTS, "note", "correlation_high"])


def _inputs(human: np.ndarray, model: np.ndarray, layout: Layout) -> dict[str, float | str]:
    n_human = int(np.count_nonzero(~np.isnan(human)))
    values = human if n_human else model
    if np.isnan(values).all():
        return {"n_human": 0, "note": "No text has this label from raters or a model yet."}
    both = ~np.isnan(human + model)
    y, f = human[both], model[both]
    prevalence = float(np.nanmean(values))
    correlation, correlation_high = _correlation(values, layout)
    notes = {
        "From the model's labels alone, whose errors may understate the correlation.": not n_human,
        f"Rough: it rests on {counted(n_human, 'rated text')}.": 0 < n_human < FEW_HUMAN,
        "The label never varies in the pilot, so choose a prevalence.": not 0 < prevalence < 1,
        "The correlation needs two places in a group, a place with two labelled texts, and a label that varies.": (
            np.isnan(correlation)
        ),
        f"The model's error rates need {FEW_POSITIVES} rated texts with the label and as many without.": (
            min(y.sum(), (1 - y).sum()) < FEW_POSITIVES
        ),
        "The error rates are those of an average labeller. The mean of several does better, so the plan is cautious.": (
            ((f > 0) & (f < 1)).any()
        ),
    }
    return {
        "n_human": n_human,
        "prevalence": prevalence if 0 < prevalence < 1 else np.nan,
        "correlation": correlation,
        "correlation_high": correlation_high,
        "miss_rate": y @ (1 - f) / y.sum() if y.sum() >= FEW_POSITIVES else np.nan,
        "false_alarm_rate": (1 - y) @ f / (1 - y).sum() if (1 - y).sum() >= FEW_POSITIVES else np.nan,
        "note": " ".join(note for note, applies in notes.items() if applies),
    }


def _correlation(values: np.ndarray, layout: Layout) -> tuple[float, float]:
    """The intraclass correlation from an analysis of variance of places within groups, and its upper bound.

    Places that vary less than their texts do so by luck. They count as varying just as much, so the correlation is at
    least 0, and the bound is above 0.
    """
    known = ~np.isnan(values) & (layout.cell >= 0)
    y, cell, group = values[known], layout.cell[known], layout.group[known]
    size, place_mean, _ = moments(y, cell, 0)
    group_size, group_mean, _ = moments(y, group, 0)
    n_places, n_groups = np.count_nonzero(size), np.count_nonzero(group_size)
    if not n_groups < n_places < len(y):
        return np.nan, np.nan
    between = ((place_mean[cell] - group_mean[group]) ** 2).sum() / (n_places - n_groups)
    within = ((y - place_mean[cell]) ** 2).sum() / (len(y) - n_places)
    typical_size = (len(y) - (size[cell] / group_size[group]).sum()) / (n_places - n_groups)
    if between + (typical_size - 1) * within <= 1e-20:
        return np.nan, np.nan
    between = max(between, within)
    highest = between * special.fdtri(len(y) - n_places, n_places - n_groups, CONFIDENCE)
    estimate, bound = ((each - within) / (each + (typical_size - 1) * within) for each in (between, highest))
    return estimate, bound
