"""From a study's frames to its `Findings`."""

from dataclasses import replace

import pandas as pd

from analysis import stats
from analysis.findings import facts, pairs, places, quoting
from analysis.findings.accounting import accounts, places_as_tested
from analysis.findings.comparing import checked_comparison, compare_groups, comparison, every_model_checked
from analysis.findings.planned import tested_hypotheses
from analysis.findings.quotations import quotations
from analysis.findings.results import (
    MAX_SPLITS,
    Coverage,
    Estimate,
    Findings,
    Key,
    LabelInfo,
    ModelCheck,
    Pilot,
    PlannedTest,
    Threat,
)
from analysis.findings.text_index import PackedColumn, PackedNumbers, TextIndex
from analysis.findings.warnings import outdated_labels, warnings_of
from analysis.hypotheses import history
from analysis.stats.estimates import SCOPES
from analysis.stats.layout import read_layout
from labeling import geo, reliability
from labeling.codebook import Codebook
from labeling.errors import UserError
from labeling.rating.agreement import LabelAgreement, agreement_frame
from labeling.reliability.labels import answers_of
from labeling.tables.frames import CLUSTER
from labeling.tables.records import records
from labeling.tables.scores import label_scores, raters_speak_for
from labeling.tables.subsets import Subset
from labeling.tables.texts import TEMPLATE


def compute(subset: Subset) -> Findings:
    data, options = subset.data, replace(subset.options, model=subset.model)
    is_rated = not data.ratings.empty
    # By country, a comparison's tests take hundreds of megabytes. This one keeps none, so it goes before the main one.
    other_consensus = _verdicts_by_other_consensus(subset) if is_rated else None
    compared = comparison(subset)
    coverage = records(accounts(subset), Coverage)
    coordinates = places.cities_to_map(subset)
    return Findings(
        options=options,
        unit=subset.unit,
        usual_cluster=subset.study.unit_column,
        facts=facts.facts_of(subset),
        to_quote=quoting.choose(compared.prevalence, accounts(subset)),
        warnings=warnings_of(subset),
        outdated=outdated_labels(subset),
        labels=_labels(subset),
        groups=group_names(options.by, compared.groups),
        coverage=[row for row in coverage if row.group],
        ungrouped=next((row for row in coverage if not row.group), None),
        hypotheses=records(tested_hypotheses(subset), PlannedTest),
        withdrawn=history.withdrawals(subset.study),
        checks=records(compared.checks, Threat),
        compared=pairs.by_label(compared, student=options.t_test == "student", unit=subset.unit),
        splits=_splits(subset) if options.split else {},
        sensitivity=pairs.sensitivity(compared, other_consensus) if other_consensus else {},
        agreement=records(agreement_frame(subset), LabelAgreement) if is_rated else [],
        model_checks=records(every_model_checked(subset).rows, ModelCheck),
        pilots=_pilots(subset),
        places=places.by_label(subset, coordinates),
        coordinates=coordinates,
        texts_by_country={code: int(n) for code, n in data.texts["country"].value_counts().items() if code},
        columns=facts.columns_to_group_by(subset),
        texts=_text_index(subset),
        quotations=quotations(subset),
    )


def _verdicts_by_other_consensus(subset: Subset) -> pairs.Verdicts:
    other = "majority" if subset.options.consensus == "dawid-skene" else "dawid-skene"
    return pairs.Verdicts.of(checked_comparison(subset, replace(subset.options, consensus=other)))


def _splits(subset: Subset) -> dict[Key, dict[str, list[Estimate]]]:
    """Each value's estimates are those that filtering by it gives."""
    data, column = subset.data, subset.options.split
    cells = data.texts[column].fillna("")
    values = sorted(set(cells.unique()) - {""})
    if not 1 <= len(values) <= MAX_SPLITS:
        remedy = f"Try {TEMPLATE}, which leaves out the place's name."
        raise UserError(
            f"These texts have {len(values):,} values of {column}, and a split takes from 1 to {MAX_SPLITS}. "
            + (remedy if column == "prompt" and subset.unit.is_place else "Group or filter by it instead.")
        )
    splits: dict[Key, dict[str, list[Estimate]]] = {}
    for value in values:
        part = data.only(cells == value)
        labels = {name: part.model_labels[name] for name in subset.correcting_labels}
        prevalence = compare_groups(part, subset.options, labels, pairs=False, unit=subset.unit).prevalence
        for key, estimates in pairs.estimates_by_label(prevalence).items():
            splits.setdefault(key, {})[value] = estimates
    return splits


def _labels(subset: Subset) -> dict[str, LabelInfo]:
    prevalence = comparison(subset).prevalence
    sources = prevalence[prevalence["estimate"].notna()].groupby("label")["source"].unique()
    return label_infos(subset.data.codebook, {key: list(names) for key, names in sources.items()})


def label_infos(codebook: Codebook, sources: dict[str, list[str]]) -> dict[str, LabelInfo]:
    labels = {}
    for key, label in reliability.compared_labels(codebook).items():
        column, points = label.column, answers_of(label.column)
        # A choice needs its question's name only where its key does.
        name = label.name if key == label.choice else label.name_in_question
        opener = codebook.boxes.get(column.question.only_if)
        labels[key] = LabelInfo(
            key=key,
            name=f"{name} (if {opener.label.name})" if opener else name,
            help=label.help,
            column=column.key,
            column_name=column.name,
            scale=(points[0], points[-1]) if column.is_scale else None,
            sources=sources.get(key, []),
            only_if=opener.label.name if opener else "",
        )
    return labels


def group_names(by: str, cells: list[str]) -> dict[str, str]:
    countries = geo.countries() if by == "country" else {}
    names = {cell: countries[cell].name if cell in countries else cell for cell in cells}
    return dict(sorted(names.items(), key=lambda item: geo.fold(item[1])))


def _pilots(subset: Subset) -> list[Pilot]:
    data = subset.data
    inputs = stats.pilot_inputs(
        data.texts.assign(**{CLUSTER: places_as_tested(subset)}),
        data.ratings,
        subset.correcting_labels,
        codebook=data.codebook,
        by=subset.options.by,
        cluster=CLUSTER,
        raters=data.raters,
        adjudications=data.adjudications,
        consensus=subset.options.consensus,
    )
    return records(inputs, Pilot)


def _text_index(subset: Subset) -> TextIndex:
    texts, options = subset.data.texts, subset.options
    columns = {"group": options.by, "place": CLUSTER, "country": "country", "part": options.split}
    as_one_group = read_layout(texts[["id", CLUSTER]].assign(group="all"), "group", CLUSTER)
    return TextIndex(
        keys=PackedNumbers.of(texts.index.to_numpy()),
        cells={name: PackedColumn.of(texts[column].fillna("")) for name, column in columns.items() if column},
        in_scope={scope: PackedColumn.of(pd.Series(as_one_group.counts_in(scope))) for scope in SCOPES},
        scores=_packed_scores(subset),
        errors={
            key: {kind: PackedNumbers.of(rows) for kind, rows in kinds.items()}
            for key, kinds in every_model_checked(subset).errors.items()
        },
    )


def _packed_scores(subset: Subset) -> dict[tuple[str, str], PackedColumn[float]]:
    data, scores = subset.data, label_scores(subset)
    packed: dict[tuple[str, str], PackedColumn[float]] = {}
    for key, label in reliability.compared_labels(data.codebook).items():
        for source, frame in scores.items():
            packed[key, source] = PackedColumn.of(frame[key])
        if "model" in scores and label.can_be_corrected:
            merged = scores["human"][key].where(raters_speak_for(data, label.column.key), scores["model"][key])
            packed[key, "merged"] = PackedColumn.of(merged)
    return packed
