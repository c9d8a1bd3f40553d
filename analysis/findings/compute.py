"""From a study's frames to its `Results`."""

from collections.abc import Iterator
from dataclasses import asdict, replace
from typing import Any

import pandas as pd

from analysis import stats
from analysis.findings import facts, pairs, places, quoting
from analysis.findings.records import cells, records
from analysis.findings.results import Results, Row
from analysis.findings.tables import check_models, compare_groups, shared_arguments, warnings_of
from labeling import geo, reliability
from labeling.db import read_snapshot
from labeling.errors import UserError
from labeling.geo.names import fold
from labeling.models import Study
from labeling.rating.agreement import measure
from labeling.reliability.labels import ComparedLabel, answers_of
from labeling.tables.frames import StudyData, load_selection, texts_frame
from labeling.tables.options import Options
from labeling.tables.texts import TEMPLATE

MAX_SPLITS = 12
ESTIMATE = ["group", "n_texts", "n_places", "n_human", "estimate", "low", "high", "note"]


def compute(study: Study, options: Options, split: str = "") -> tuple[Results, StudyData]:
    """With several models and none chosen, the first is compared. All are always checked, to stand side by side."""
    with read_snapshot():
        data = load_selection(study, options)
        splits = texts_frame(study, [split])[split].fillna("").loc[data.texts.index] if split else None
        about = facts.about_study(study, data, options) | {"split": split, "cluster": data.cluster}
    return Results.pack(parts(data, options, splits, about)), data


def parts(data: StudyData, asked: Options, splits: pd.Series | None, about: Row) -> Iterator[tuple[str, Any]]:
    """Each part's name and content. `about` is added to along the way, and comes last."""
    names = list(data.model_labels)
    options = replace(asked, model=asked.model or "".join(names[:1])).with_model_from(names)
    if splits is not None:
        yield from _splits(data, options, splits)

    comparison = compare_groups(data, options)
    prevalence, verdicts = comparison.prevalence, pairs.verdicts(comparison)
    about |= {"warnings": warnings_of(data, options, comparison), "n_ungrouped": comparison.n_ungrouped}
    yield from _compared(comparison)
    del comparison  # By country, its tests take hundreds of megabytes.
    if not data.ratings.empty:
        other = "majority" if options.consensus == "dawid-skene" else "dawid-skene"
        yield (
            "sensitivity",
            pairs.changes(prevalence, verdicts, compare_groups(data, replace(options, consensus=other))),
        )
        yield "agreement", records(measure(data))
    yield "model_check", records(check_models(data, replace(options, model="")))
    labels = data.model_labels.get(options.model)
    yield "pilot", records(stats.pilot_inputs(data.texts, data.ratings, labels, **shared_arguments(data, options)))

    human, by_model = _scores(data, options)
    scores = {"human": human} | ({"model": by_model[options.model]} if options.model else {})
    yield from _behind_numbers(data, options, splits, scores)
    yield "differences", {name: _differences(data, human, theirs) for name, theirs in by_model.items()}
    yield from places.parts(data, options.by, scores, about["coordinates"])

    coverage = facts.coverage(data, options.by, scores)
    countries = geo.countries() if options.by == "country" else {}
    groups = {
        row["group"]: countries[row["group"]].name if row["group"] in countries else row["group"] for row in coverage
    }
    about |= facts.counts(data, scores, prevalence) | quoting.choose(prevalence, coverage)
    about |= {"options": asdict(options), "models": names, "coverage": coverage}
    about["groups"] = dict(sorted(groups.items(), key=lambda item: fold(item[1])))
    about["labels"] = {
        name: _about_label(name, label, prevalence)
        for name, label in reliability.compared_labels(data.codebook).items()
    }
    del about["coordinates"]
    yield "about", about


def _about_label(name: str, label: ComparedLabel, prevalence: pd.DataFrame) -> Row:
    column = label.column
    entry = next((each for each in column.question.labels if each.key == (label.choice or column.key)), None)
    known = prevalence[(prevalence["label"] == name) & prevalence["estimate"].notna()]
    is_scale = column.kind == "scale"
    title = entry.name if entry and not is_scale else column.name
    return {
        "key": name,
        "name": f"{column.name}: {title}" if label.choice and name != label.choice else title,
        "help": column.question.text if is_scale or entry is None else entry.help,
        "column": column.key,
        "column_name": column.name,
        "kind": column.kind,
        "range": [answers_of(column)[0], answers_of(column)[-1]] if is_scale else [0, 1],
        "sources": known["source"].unique().tolist(),
    }


def _compared(comparison: stats.Comparison) -> Iterator[tuple[str, Row]]:
    tests = pairs.kept(comparison)
    for (source, scope), by_label in _estimates(comparison.prevalence).items():
        none = {"tests": [], "n_tests": 0, "n_significant": 0, "family_size": 0}
        part = {
            label: {"estimates": rows} | tests.get((label, source, scope), none) for label, rows in by_label.items()
        }
        yield f"compared/{source}/{scope}", part


def _estimates(prevalence: pd.DataFrame) -> dict[tuple[str, str], dict[str, list[Row]]]:
    found: dict[tuple[str, str], dict[str, list[Row]]] = {}
    for row in records(prevalence[["label", "source", "scope", *ESTIMATE]]):
        found.setdefault((row.pop("source"), row.pop("scope")), {}).setdefault(row.pop("label"), []).append(row)
    return found


def _splits(data: StudyData, options: Options, splits: pd.Series) -> Iterator[tuple[str, Row]]:
    """Each value's estimates are those that filtering by it gives."""
    values = sorted(set(splits.unique()) - {""})
    if not 1 <= len(values) <= MAX_SPLITS:
        raise UserError(
            f"These texts have {len(values):,} values of {splits.name}, and a split takes from 1 to {MAX_SPLITS}. "
            + (
                f"Try {TEMPLATE}, which leaves out the place's name."
                if splits.name == "prompt"
                else "Group or filter by it instead."
            )
        )
    found: dict[str, Row] = {}
    for value in values:
        prevalence = compare_groups(data.only(splits == value), options).prevalence
        for (source, scope), by_label in _estimates(prevalence).items():
            for label, rows in by_label.items():
                found.setdefault(f"split/{source}/{scope}", {}).setdefault(label, {})[value] = rows
    yield from found.items()


def _scores(data: StudyData, options: Options) -> tuple[pd.DataFrame, dict[str, pd.DataFrame]]:
    """What each text is worth for each label, by the raters and by each model, in the order of `data.texts`."""
    ids, codebook = data.texts["id"], data.codebook
    human = reliability.consensus(
        data.ratings, codebook, data.raters, adjudications=data.adjudications, method=options.consensus
    )
    return human.reindex(ids), {
        name: reliability.consensus(labels.assign(rater=name), codebook, 1).reindex(ids)
        for name, labels in data.model_labels.items()
    }


def _behind_numbers(
    data: StudyData, options: Options, splits: pd.Series | None, scores: dict[str, pd.DataFrame]
) -> Iterator[tuple[str, Any]]:
    """Lists with an entry per text, from which a page finds the texts behind any number."""
    texts = data.texts
    yield "texts/pk", texts.index.tolist()
    columns = {"group": texts[options.by], "place": texts["place"], "country": texts["country"], "part": splits}
    for name, column in columns.items():
        if column is not None:
            codes, values = pd.factorize(column.fillna(""))
            yield f"texts/{name}", {"values": values.tolist(), "codes": codes.tolist()}
    for source, frame in scores.items():
        for label, column in frame.items():
            codes, values = pd.factorize(column, use_na_sentinel=False)
            yield f"texts/{source}/{label}", {"values": cells(pd.Series(values)), "codes": codes.tolist()}


def _differences(data: StudyData, human: pd.DataFrame, model: pd.DataFrame) -> Row:
    """Per column, the positions of the texts that `model_check` counts as errors: `added`, `missed` or `other`."""
    found: Row = {}
    for name, label in reliability.compared_labels(data.codebook).items():
        column, ours, theirs = label.column, human[name].to_numpy(), model[name].to_numpy()
        if column.kind == "scale":
            nearest = pd.DataFrame({point: abs(point - ours) for point in answers_of(column)}).min(axis=1).to_numpy()
            kinds = {"other": abs(theirs - ours) > nearest + 1e-9}
        elif column.kind == "one":
            kinds = {"other": (ours == 1) & (theirs == 0)}
        else:
            kinds = {"added": (ours == 0) & (theirs == 1), "missed": (ours == 1) & (theirs == 0)}
        for kind, differs in kinds.items():
            found.setdefault(column.key, {}).setdefault(kind, []).extend(differs.nonzero()[0].tolist())
    return found
