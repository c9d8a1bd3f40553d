"""The tables that compare groups, and the calls into `analysis.stats` that pages and reports share with them."""

from itertools import islice
from math import isqrt
from typing import TYPE_CHECKING, Any

from labeling.errors import UserError
from labeling.models import Study
from labeling.tables.options import Options
from labeling.tables.table import Table, from_frame
from labeling.wording import listed

if TYPE_CHECKING:
    import pandas as pd

    from analysis.stats import Comparison
    from labeling.tables.frames import StudyData

MAX_TESTS = 5_000_000  # about 600 MB; every country against every other, on twelve labels, is 3.4 million


def prevalence(study: Study, options: Options) -> Table:
    """How common each label is in each group, with intervals: by raters, by the model, and corrected."""
    return _compared(study, options, "prevalence")


def tests(study: Study, options: Options) -> Table:
    """A t-test between every two groups, for each label, source and scope."""
    return _compared(study, options, "tests")


def model_check(study: Study, options: Options) -> Table:
    """How well each model's labels match the raters', overall and in each group."""
    data = _load(study, options)
    table = from_frame(check_models(data, options), simulated=data.simulated)
    if not data.model_labels or data.ratings.empty:
        table.warnings.append("Checking a model takes both ratings and model labels, and the study lacks one of them.")
    return table


def compare_groups(data: "StudyData", options: Options) -> "Comparison":
    from analysis import stats
    from labeling.reliability import compared_labels

    labels = data.model_labels.get(options.with_model_from(list(data.model_labels)).model)
    sources = [0, 1, 3][(not data.ratings.empty) + (labels is not None)]
    most = isqrt(2 * MAX_TESTS // (3 * max(sources, 1) * len(compared_labels(data.codebook))))
    if (n_groups := data.texts[options.by].replace("", None).nunique()) > most:
        raise UserError(
            f"Grouping by {options.by} makes {n_groups:,} groups, too many to test each against every other. "
            f"Choose a column with at most {most:,} values, or filter the texts first."
        )
    return stats.compare(
        data.texts,
        data.ratings,
        labels,
        design=data.design,
        adjust=options.adjust,
        student=options.t_test == "student",
        **shared_arguments(data, options),
    )


def check_models(data: "StudyData", options: Options) -> "pd.DataFrame":
    """Every model, unless the options name one."""
    from analysis import stats

    names = [options.with_model_from(list(data.model_labels)).model] if options.model else list(data.model_labels)
    models = {name: data.model_labels[name] for name in names if not data.ratings.empty}
    return stats.model_check(
        data.texts, data.ratings, models, epsilon=options.epsilon, **shared_arguments(data, options)
    )


def shared_arguments(data: "StudyData", options: Options) -> dict[str, Any]:
    return {
        "codebook": data.codebook,
        "by": options.by,
        "raters": data.raters,
        "adjudications": data.adjudications,
        "consensus": options.consensus,
    }


def warnings_of(data: "StudyData", options: Options, comparison: "Comparison") -> list[str]:
    """What someone who takes only the numbers must still be told."""
    table = comparison.prevalence
    if data.texts.empty:
        return ["No text matches the filter." if options.where else "The study has no texts."]
    warnings = []
    if count := comparison.n_ungrouped:
        warnings.append(f"Left out for having no {options.by}: {count:,} of the {len(data.texts):,} texts.")
    if data.ratings.empty and not data.model_labels:
        warnings.append("There are no ratings or model labels yet, so there is nothing to compare.")
    if not data.design["random"].all() and data.ratings["id"].nunique() < len(data.texts):
        warnings.append(
            "Some ratings were imported without being declared a random sample, so the raters' figures describe "
            "the rated texts only."
        )
    if count := int((data.ratings["id"].value_counts().reindex(data.raters.index) < data.raters).sum()):
        warnings.append(
            f"Rated texts that are left out for having fewer than {data.raters.max()} ratings: {count:,}. If no more "
            "are coming, lower the raters per text in the study's settings, or with --raters."
        )
    refused = table[(table["source"] == "merged") & (table["scope"] == "texts") & table["estimate"].isna()]
    for note, rows in islice(refused.groupby("note", sort=False), 10):
        groups, labels = rows["group"].unique(), rows["label"].unique()
        which = f", for {listed(labels, 6)}" if len(labels) < table["label"].nunique() else ""
        warnings.append(f"{listed(groups, 6)}{which}: {note}")
    return warnings


def _compared(study: Study, options: Options, name: str) -> Table:
    data = _load(study, options)
    comparison = compare_groups(data, options)
    table = from_frame(getattr(comparison, name), simulated=data.simulated)
    table.warnings += warnings_of(data, options, comparison)
    return table


def _load(study: Study, options: Options) -> "StudyData":
    from labeling.tables.frames import load_selection

    return load_selection(study, options)
