"""From texts, ratings and a model's labels to estimates, tests and checks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from analysis.stats.contrast_table import contrasts_table
from analysis.stats.differences import ADJUSTMENTS
from analysis.stats.estimates import Estimates, estimate_scopes
from analysis.stats.gaps import Check, LabelEstimates
from analysis.stats.layout import Layout, read_layout
from analysis.stats.merging import SampleDesign, merged_scopes, read_design
from analysis.stats.tables import prevalence_table, tests_table
from analysis.stats.threats.nesting import check_nesting, with_countries_as_places
from analysis.stats.threats.screening import Screening
from labeling.codebook import Codebook
from labeling.errors import UserError
from labeling.reliability.labels import (
    ComparedLabel,
    answers_of,
    codes_by_id,
    compared_labels,
    infer_codebook,
    require,
    score_codes,
)
from labeling.reliability.votes import Ratings
from labeling.reliability.voting import outcomes

NO_MODEL_LABELS = "The model has labelled none of these texts."


@dataclass(frozen=True)
class Comparison:
    """An undefined figure is NaN, and `note` says why. A row with nothing to say has the note "".

    `prevalence`: label, source, scope, group, n_texts, n_places, n_human, estimate, low, high, note, se, df, n_ties,
    model_weight (the lambda of source `merged`), bound_low and bound_high (with lost texts filled in each way).

    `tests`: label, source, scope, group_a, group_b, difference (a - b), se, t, df, p, p_adjusted, low, high,
    significant (True, False, or NA for no verdict), note, adjustment, family_size, withheld_by (a check's name). Its
    words are Categorical. A family is every test of one source and scope. `low` and `high` are not adjusted.

    `contrasts`: label, source, group, n_places, estimate, rest, the test's columns, p_any, ruled_out (the largest gap
    that a result which is not significant leaves possible), bound_low, bound_high, withheld_by.

    `checks`: check, label, group, withholds, message, source, column. It is empty for a sound study.

    `n_ungrouped` counts the texts that were left out for having no group. `by_country` says whether each country was
    counted as one place.
    """

    prevalence: pd.DataFrame
    tests: pd.DataFrame
    n_ungrouped: int
    contrasts: pd.DataFrame = field(default_factory=pd.DataFrame)
    checks: pd.DataFrame = field(default_factory=pd.DataFrame)
    by_country: bool = False
    blocks: list[LabelEstimates] = field(default_factory=list, repr=False)  # for testing hypotheses
    groups: list[str] = field(default_factory=list, repr=False)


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
    failed: pd.DataFrame | None = None,
    pairs: bool = True,
) -> Comparison:
    """Estimate each label in each group of `texts[by]`, and test each group against the rest and against each other.

    Source `human` appears if there are ratings, `model` if there are model labels, and `merged` if there are both.
    Scopes `these_places` and `general` appear if any text has a place in `texts[cluster]`. Labels are named as in
    `labeling.reliability.compared_labels`. To study some texts only, filter `texts`: other ids are passed over.

    `raters`, `adjudications` and `consensus` ("majority" or "dawid-skene") go to `labeling.reliability.consensus`.
    `design` has a row per text: `id`, `stratum` (strata are the groups split by it) and `random` (whether the text, if
    rated, is known to have been drawn at random). `random_sample` stands for `random` wherever the design is silent.
    `adjust` is "holm" or "bh". `student` pools the variances in scope `texts`, in place of Welch's test.
    Without `pairs`, `tests` is left empty, which saves much time and memory when there are many groups.

    The checks use whichever of these columns there are. Of `texts`: country, words, model, task, context, template and
    prompt_template. Of `design`: `skipped` (why a rater did), `round`, `declared` (False where `random` is certain).
    `failed` has a row for each request that gave no text, with its group, place and `cause`.
    """
    _check(adjust)
    layout = read_layout(texts, by, cluster)
    by_country, checks = check_nesting(texts, layout, by, may_change=cluster == "place")
    if by_country:
        texts, failed = with_countries_as_places(texts), None if failed is None else with_countries_as_places(failed)
        layout = read_layout(texts, by, cluster)
    codebook = codebook or infer_codebook(ratings, model_labels, adjudications)
    labels, sample = compared_labels(codebook), read_design(design, random_sample, layout)
    screening = Screening(texts, layout, codebook, by=by, cluster=cluster, design=design, failed=failed)
    if ratings is None or ratings.empty:
        screening.check_without_ratings()
    elif layout.groups:
        table = Ratings(ratings)
        screening.check_ratings(table, raters)
        by_model = label_values(layout, codebook, None, model_labels, raters, None, consensus)
        scores = ((labels[key].full_name, model) for key, *_, model in by_model if model is not None)
        sample = screening.check_design(sample, table, scores)
    blocks: list[LabelEstimates] = []
    for values in label_values(layout, codebook, ratings, model_labels, raters, adjudications, consensus):
        blocks += _blocks_of_label(labels[values.key], values, sample, screening)
    found = _comparison(blocks, len(texts), layout, adjust, student, checks + screening.checks, pairs)
    return replace(found, by_country=by_country)


def contrasts(
    texts: pd.DataFrame, ratings: pd.DataFrame | None = None, model_labels: pd.DataFrame | None = None, **options: Any
) -> pd.DataFrame:
    """Each group against all other places: `Comparison.contrasts`, from the arguments of `compare`."""
    options["pairs"] = False
    return compare(texts, ratings, model_labels, **options).contrasts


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
    return _comparison(blocks, len(texts), layout, adjust, student, [], pairs=True)


class LabelValues(NamedTuple):
    """One compared label. The arrays have an entry per text, and are None where the study lacks that source."""

    key: str
    step: float | None  # a scale's smallest
    human: np.ndarray | None
    tied: np.ndarray | None
    model: np.ndarray | None


def label_values(
    layout: Layout,
    codebook: Codebook,
    ratings: pd.DataFrame | None,
    model_labels: pd.DataFrame | None,
    raters: int | pd.Series,
    adjudications: pd.DataFrame | None,
    consensus: str,
) -> Iterator[LabelValues]:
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
                yield LabelValues(name, step, human, tied, score_codes(codes[key], label) if codes else None)


def _blocks_of_label(
    label: ComparedLabel, values: LabelValues, design: SampleDesign, screening: Screening
) -> Iterator[LabelEstimates]:
    key, step, human, tied, model = values
    layout, points = screening.layout, answers_of(label.column)
    ends = (min(points), max(points)) if step else (0, 1)
    if human is not None:
        block = LabelEstimates(key, "human", _human_scopes(human, layout, design), not step, tied, label.full_name)
        yield screening.lost.with_bounds(screening.screened(block, human), human, None, design, ends, step)
    if model is not None:
        yield LabelEstimates(key, "model", estimate_scopes(model, layout, NO_MODEL_LABELS), not step)
    if human is not None and model is not None:
        scopes, corrected = merged_scopes(human, model, layout, design, step)
        block = LabelEstimates(key, "merged", scopes, not step, tied, label.full_name)
        yield screening.lost.with_bounds(screening.screened(block, corrected), human, model, design, ends, step)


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
    blocks: list[LabelEstimates],
    n_texts: int,
    layout: Layout,
    adjust: str,
    student: bool,
    checks: list[Check],
    pairs: bool,
) -> Comparison:
    against_rest, doubts = contrasts_table(blocks, layout, adjust, student)
    return Comparison(
        prevalence=prevalence_table(blocks, layout),
        tests=tests_table(blocks if pairs else [], layout, adjust, student),
        n_ungrouped=n_texts - len(layout.ids),
        contrasts=against_rest,
        checks=pd.DataFrame(checks + doubts, columns=Check._fields).astype({"withholds": bool}),
        blocks=blocks,
        groups=layout.groups,
    )
