"""The tables that compare groups, and the calls into `analysis.stats` that the findings share with them."""

from itertools import islice
from math import isqrt
from typing import TYPE_CHECKING

from labeling.errors import UserError
from labeling.tables.options import Options
from labeling.tables.subsets import Subset, once
from labeling.tables.table import Table, from_frame
from labeling.wording import listed

if TYPE_CHECKING:
    from analysis.stats import Comparison
    from analysis.stats.checking import CheckDetail
    from labeling.tables.frames import StudyData

MAX_TESTS = 5_000_000  # about 600 MB; every country against every other, on twelve labels, is 3.4 million


def prevalence(subset: Subset) -> Table:
    """How common each label is in each group, with intervals: by raters, by the model, and corrected."""
    return from_frame(comparison(subset).prevalence, simulated=subset.data.simulated, warnings=warnings_of(subset))


def tests(subset: Subset) -> Table:
    """A t-test between every two groups, for each label, source and scope."""
    return from_frame(comparison(subset).tests, simulated=subset.data.simulated, warnings=warnings_of(subset))


def model_check(subset: Subset) -> Table:
    """How well each model's labels match the raters', overall and in each group."""
    data = subset.data
    table = from_frame(_check_models(subset, subset.models).table, simulated=data.simulated)
    if not data.model_labels or data.ratings.empty:
        table.warnings.append("Checking a model takes both ratings and model labels, and the study lacks one of them.")
    return table


@once
def comparison(subset: Subset) -> "Comparison":
    return compare_groups(subset.data, subset.options, subset.model)


@once
def every_model_checked(subset: Subset) -> "CheckDetail":
    """The pages and the report set all the models side by side, whichever one corrects the findings."""
    return _check_models(subset, list(subset.data.model_labels))


def compare_groups(data: "StudyData", options: Options, model: str) -> "Comparison":
    from analysis import stats
    from labeling.tables.frames import CLUSTER

    _refuse_too_many_groups(data, options.by, model)
    return stats.compare(
        data.texts,
        data.ratings,
        data.model_labels.get(model),
        codebook=data.codebook,
        by=options.by,
        cluster=CLUSTER,
        raters=data.raters,
        adjudications=data.adjudications,
        consensus=options.consensus,
        design=data.design,
        adjust=options.adjust,
        student=options.t_test == "student",
    )


def warnings_of(subset: Subset) -> list[str]:
    """What someone who takes only the numbers must still be told."""
    data, options, compared = subset.data, subset.options, comparison(subset)
    if data.texts.empty:
        return ["No text matches the filter." if options.where else "The study has no texts."]
    warnings = []
    if count := compared.n_ungrouped:
        warnings.append(f"Left out for having no {options.by}: {count:,} of the {len(data.texts):,} texts.")
    if data.ratings.empty and not data.model_labels:
        warnings.append("There are no ratings or model labels yet, so there is nothing to compare.")
    warnings += outdated_labels(subset)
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
    table = compared.prevalence
    refused = table[(table["source"] == "merged") & (table["scope"] == "texts") & table["estimate"].isna()]
    for note, rows in islice(refused.groupby("note", sort=False), 10):
        groups, labels = rows["group"].unique(), rows["label"].unique()
        which = f", for {listed(labels, 6)}" if len(labels) < table["label"].nunique() else ""
        warnings.append(f"{listed(groups, 6)}{which}: {note}")
    return warnings


def outdated_labels(subset: Subset) -> list[str]:
    """A label that was simply removed needs no warning, so there is none unless the model also lacks answers."""
    data, model = subset.data, subset.model
    if model not in data.left_out:
        return []
    lacking = [key for key in data.codebook.columns if data.model_labels[model][key].isna().any()]
    if not lacking:
        return []
    return [
        f"The labels that {model} gave for {listed(data.left_out[model], 6)} are left out, because the codebook has "
        f"changed since. It lacks answers for {listed(lacking, 6)}. Have it label the texts again."
    ]


def _refuse_too_many_groups(data: "StudyData", by: str, model: str) -> None:
    from analysis.stats.estimates import SCOPES
    from labeling.reliability import compared_labels

    n_sources = 3 if model and not data.ratings.empty else 1  # Raters and a model together also give `merged`.
    tests_per_pair = len(SCOPES) * n_sources * len(compared_labels(data.codebook))
    most = isqrt(2 * MAX_TESTS // tests_per_pair)
    n_groups = data.texts[by].replace("", None).nunique()
    if n_groups > most:
        raise UserError(
            f"Grouping by {by} makes {n_groups:,} groups, too many to test each against every other. "
            f"Choose a column with at most {most:,} values, or filter the texts first."
        )


def _check_models(subset: Subset, names: list[str]) -> "CheckDetail":
    from analysis.stats.checking import check_in_detail

    data, options = subset.data, subset.options
    return check_in_detail(
        data.texts,
        data.ratings,
        {} if data.ratings.empty else {name: data.model_labels[name] for name in names},
        codebook=data.codebook,
        by=options.by,
        raters=data.raters,
        adjudications=data.adjudications,
        consensus=options.consensus,
        epsilon=options.epsilon,
    )
