"""From texts, ratings and a model's labels to the `prevalence` and `tests` tables."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.stats.differences import ADJUSTMENTS
from analysis.stats.estimates import Estimates, estimate_scopes
from analysis.stats.layout import Layout, read_layout
from analysis.stats.merging import SampleDesign, merged_scopes, read_design
from analysis.stats.tables import LabelEstimates, prevalence_table, tests_table
from labeling.codebook import Codebook
from labeling.errors import UserError
from labeling.reliability.labels import answers_of, codes_by_id, compared_labels, infer_codebook, require, score_codes
from labeling.reliability.votes import Ratings
from labeling.reliability.voting import outcomes


@dataclass(frozen=True)
class Comparison:
    """An undefined figure is NaN, and `note` says why. A row with nothing to say has the note "".

    `prevalence`: label, source, scope, group, n_texts, n_places, n_human, estimate, low, high, note, se, df, n_ties,
    model_weight (the lambda of source `merged`).

    `tests`: label, source, scope, group_a, group_b, difference (a - b), se, t, df, p, p_adjusted, low, high,
    significant (True, False, or NA for no verdict), note, adjustment, family_size. Its words are Categorical.
    A family is every test of one source and scope. `low` and `high` are not adjusted.

    `n_ungrouped` counts the texts that were left out for having no group.
    """

    prevalence: pd.DataFrame
    tests: pd.DataFrame
    n_ungrouped: int


def compare(
    texts: pd.DataFrame,
    ratings: pd.DataFrame | None = None,
    model_labels: pd.DataFrame | None = None,
    *,
    codebook: Codebook | None = None,
    by: str = "region",
    cluster: str | None = "place",
    raters: int | pd.Series = 3,
    adjudications: pd.DataFrame | None = None,
    consensus: str = "majority",
    design: pd.DataFrame | None = None,
    random_sample: bool = False,
    adjust: str = "holm",
    student: bool = False,
) -> Comparison:
    """Estimate each label in each group of `texts[by]`, and test every two groups against each other.

    Source `human` appears if there are ratings, `model` if there are model labels, and `merged` if there are both.
    Scopes `these_places` and `general` appear if any text has a place in `texts[cluster]`. Labels are named as in
    `labeling.reliability.compared_labels`. To study some texts only, filter `texts`: other ids are passed over.

    `raters`, `adjudications` and `consensus` ("majority" or "dawid-skene") go to `labeling.reliability.consensus`.
    `design` has a row per text: `id`, `stratum` (strata are the groups split by it) and `random` (whether the text, if
    rated, is known to have been drawn at random). `random_sample` stands for `random` wherever the design is silent.
    `adjust` is "holm" or "bh". `student` pools the variances in scope `texts`, in place of Welch's test.
    """
    _check(adjust)
    layout = read_layout(texts, by, cluster)
    codebook = codebook or infer_codebook(ratings, model_labels, adjudications)
    sample = read_design(design, random_sample, layout)
    blocks = []
    for name, step, human, tied, model in label_values(
        layout, codebook, ratings, model_labels, raters, adjudications, consensus
    ):
        if human is not None:
            blocks.append(LabelEstimates(name, "human", _human_scopes(human, layout, sample), step is None, tied))
        if model is not None:
            scopes = estimate_scopes(model, layout, "The model has labelled none of these texts.")
            blocks.append(LabelEstimates(name, "model", scopes, step is None))
        if human is not None and model is not None:
            blocks.append(
                LabelEstimates(name, "merged", merged_scopes(human, model, layout, sample, step), step is None, tied)
            )
    return _comparison(blocks, texts, layout, adjust, student)


def compare_means(
    texts: pd.DataFrame,
    columns: Sequence[str],
    *,
    by: str = "region",
    cluster: str | None = "place",
    adjust: str = "holm",
    student: bool = False,
) -> Comparison:
    """`compare` for numeric columns of `texts`, such as length. Source is `measure`; a boolean column is a share."""
    _check(adjust)
    require(texts, "texts", *columns)
    layout = read_layout(texts, by, cluster)
    blocks = []
    for name in columns:
        if not pd.api.types.is_numeric_dtype(texts[name]) and texts[name].notna().any():
            raise UserError(f"The column {name!r} does not hold numbers, so it has no mean.")
        values = texts[name].astype("Float64").to_numpy(dtype=float, na_value=np.nan)[layout.rows]
        if np.isinf(values).any():
            raise UserError(f"The column {name!r} is infinite for text {layout.ids[np.isinf(values).argmax()]!r}.")
        scopes = estimate_scopes(values, layout, "None of these texts has a value.")
        blocks.append(LabelEstimates(name, "measure", scopes, pd.api.types.is_bool_dtype(texts[name])))
    return _comparison(blocks, texts, layout, adjust, student)


def label_values(
    layout: Layout,
    codebook: Codebook,
    ratings: pd.DataFrame | None,
    model_labels: pd.DataFrame | None,
    raters: int | pd.Series,
    adjudications: pd.DataFrame | None,
    consensus: str,
) -> Iterator[tuple[str, float | None, np.ndarray | None, np.ndarray | None, np.ndarray | None]]:
    """Per compared label: its name, a scale's smallest step, and each text's human score, tie and model score."""
    settled = codes = None
    if ratings is not None and len(ratings):
        table = Ratings(ratings)
        rows = table.ids.get_indexer(layout.ids)
        settled = outcomes(table, codebook, raters, adjudications, consensus)
    if model_labels is not None and len(model_labels):
        codes = codes_by_id(model_labels, "model's labels", codebook, layout.ids)
    labels = compared_labels(codebook)
    for key, column in codebook.columns.items():
        outcome = next(settled) if settled else None
        step = float(min(np.diff(answers_of(column)), default=1)) if column.is_scale else None
        tied = np.append(outcome.tied, False)[rows] if outcome else None
        for name, label in labels.items():
            if label.column is column:
                human = np.append(outcome.scores(label), np.nan)[rows] if outcome else None
                yield name, step, human, tied, score_codes(codes[key], label) if codes else None


def _human_scopes(human: np.ndarray, layout: Layout, design: SampleDesign) -> dict[str, Estimates]:
    scopes = estimate_scopes(human, layout, "No text has all its ratings yet.")
    rated = ~np.isnan(human)
    partly = layout.count(~rated) > 0
    chosen = partly & (layout.count(rated & ~design.random) > 0)
    # Rounding a stratum's quota leaves it within a text or two of its group's rate; more than that is a design.
    size, n_rated = np.bincount(design.stratum), np.bincount(design.stratum, rated)
    rate = layout.count(rated) / np.bincount(layout.group)
    uneven = layout.count(np.abs(n_rated[design.stratum] - size[design.stratum] * rate[layout.group]) > 2) > 0
    for estimates in scopes.values():
        estimates.n_human = estimates.n_texts
        given = estimates.n_texts > 0
        estimates.add_note(given & chosen, "Describes the rated texts only: they are not known to be a random sample.")
        estimates.add_note(
            given & uneven & ~chosen, "Strata were rated at different rates, which only the merged estimate allows for."
        )
    return scopes


def _check(adjust: str) -> None:
    if adjust not in ADJUSTMENTS:
        raise UserError(f"There is no adjustment {adjust!r}. Choose {' or '.join(ADJUSTMENTS)}.")


def _comparison(
    blocks: list[LabelEstimates], texts: pd.DataFrame, layout: Layout, adjust: str, student: bool
) -> Comparison:
    tests = tests_table(blocks, layout, adjust, student)
    return Comparison(prevalence_table(blocks, layout), tests, len(texts) - len(layout.ids))
