"""What the figures leave out, which someone who takes only the numbers must still be told."""

from itertools import islice

import pandas as pd

from analysis.findings.comparing import comparison
from labeling.tables.subsets import Subset
from labeling.wording import joined, listed

MOST_OF_A_CHECK = 2
MOST_REFUSALS = 3


def warnings_of(subset: Subset) -> list[str]:
    data, options, compared = subset.data, subset.options, comparison(subset)
    if data.texts.empty:
        return ["No text matches the filter." if options.where else "The study has no texts."]
    warnings, failed_checks = [], set(compared.checks["check"])
    if count := compared.n_ungrouped:
        warnings.append(f"Left out for having no {options.by}: {count:,} of the {len(data.texts):,} texts.")
    if data.ratings.empty and not data.model_labels and options.rated_by != "local":
        warnings.append("There are no ratings or model labels yet, so there is nothing to compare.")
    warnings += subset.warnings + outdated_labels(subset) + _uneven_labellers(subset)
    if options.rated_by != "usual":
        warnings.append(_about_locals(subset))
    if (
        options.rated_by != "local"
        and not data.design["random"].all()
        and data.ratings["id"].nunique() < len(data.texts)
    ):
        warnings.append(
            "Some ratings were imported without being declared a random sample, so the raters' figures describe "
            "the rated texts only."
        )
    if count := int((data.count_ratings() < data.raters).sum()):
        lack = (
            "lacking a usual rating" if options.rated_by == "all" else f"having fewer than {data.raters.max()} ratings"
        )
        warnings.append(f"Rated texts that are left out for {lack}: {count:,}.")
        # That check has its own remedy, and this one could invent a gap.
        if "uneven_ratings" not in failed_checks and options.rated_by != "local":
            warnings[-1] += " If no more are coming, lower the raters per text."
    is_refuted = not compared.checks.query("check == 'not_random' and source == ''").empty  # It says why itself.
    return warnings if is_refuted or options.rated_by == "local" else warnings + _refused_corrections(subset)


def _about_locals(subset: Subset) -> str:
    caution = "Local raters differ from place to place, so a gap between groups may come from the raters."
    if subset.options.rated_by == "all":
        return f"These figures pool the usual raters with the local ones. {caution}"
    if subset.data.ratings.empty:
        return "No text has been rated by someone who is local to it. Choose the usual raters."
    reach = "The figures describe only the texts that they rated"
    return f"These are the local raters' figures. {caution} {reach}" + (
        ", and cannot correct a model's labels." if subset.data.model_labels else "."
    )


def with_checks(subset: Subset) -> list[str]:
    """For a table, whose reader sees no page."""
    checks = comparison(subset).checks
    messages = checks.drop_duplicates("message").groupby("check", sort=False).head(MOST_OF_A_CHECK)["message"].tolist()
    if more := checks["message"].nunique() - len(messages):
        messages.append(f"The table `checks` has {more:,} more like these.")
    return warnings_of(subset) + messages


def _refused_corrections(subset: Subset) -> list[str]:
    table, warnings = comparison(subset).prevalence, []
    refused = table[(table["source"] == "merged") & (table["scope"] == "texts") & table["estimate"].isna()]
    for note, rows in islice(refused.groupby("note", sort=False), MOST_REFUSALS):
        groups, labels = rows["group"].unique(), rows["label"].unique()
        which = f", for {listed(labels, 6)}" if len(labels) < table["label"].nunique() else ""
        warnings.append(f"{listed(groups, 6)}{which}: {note}")
    if refused["note"].nunique() > MOST_REFUSALS:
        warnings.append(f"Groups that lack a corrected estimate, in all: {refused['group'].nunique():,}.")
    return warnings


def outdated_labels(subset: Subset) -> list[str]:
    """A label that was simply removed needs no warning, so there is none unless the model also lacks answers."""
    data, warnings = subset.data, []
    for model, labels in subset.correcting_labels.items():
        asked = [key for key, column in data.codebook.columns.items() if not column.question.only_if]
        if model in data.left_out and (lacking := [key for key in asked if labels[key].isna().any()]):
            warnings.append(
                f"The labels that {model} gave for {listed(data.left_out[model], 6)} are left out, because the "
                f"codebook has changed since. It lacks answers for {listed(lacking, 6)}. Have it label the texts again."
            )
    return warnings


def _uneven_labellers(subset: Subset) -> list[str]:
    by_model = subset.correcting_labels
    if len(by_model) < 2:
        return []
    n_labelled = pd.concat([labels["id"] for labels in by_model.values()]).nunique()
    short = [f"{model} labelled {len(labels):,}" for model, labels in by_model.items() if len(labels) < n_labelled]
    if not short:
        return []
    return [
        f"Of the {n_labelled:,} texts with a model's labels, {joined(short)}. Each text has the mean of the models "
        "that labelled it. The corrected figures allow for that, and the uncorrected ones do not."
    ]
