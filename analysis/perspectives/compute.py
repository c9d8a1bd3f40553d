"""From a study's ratings and its raters' backgrounds to its `PerspectiveResults`."""

from dataclasses import replace

import numpy as np
import pandas as pd

from analysis.findings import facts
from analysis.findings.compute import group_names, label_infos
from analysis.perspectives.results import DifferingText, Perspective, PerspectiveResults, Side
from analysis.stats.perspective_table import COLUMNS, Perspectives, by_text
from analysis.stats.side_gap import MIN_RATERS, Answers
from analysis.stats.sides import LOCAL_TO, background_meant, local_to, offered_backgrounds
from labeling.geo.languages import language_name
from labeling.models.backgrounds import COUNTRY, LANGUAGE, REGION
from labeling.tables.backgrounds import background_columns, backgrounds_frame, is_identifier, regions_by_country
from labeling.tables.frames import CLUSTER, StudyData
from labeling.tables.local_ratings import local_level
from labeling.tables.records import records
from labeling.tables.subsets import Subset, once
from labeling.tables.units import lacks_geography

MOST_TEXTS = 10


@once
def every_rating(subset: Subset) -> StudyData:
    """The usual seats' and the locals', whichever the findings use."""
    if subset.options.rated_by == "all":
        return subset.data
    return Subset(subset.study, replace(subset.options, rated_by="all")).data


@once
def _columns(subset: Subset) -> list[str]:
    return background_columns(subset.study)


def _choices(subset: Subset) -> list[str]:
    columns = [name for name in _columns(subset) if not is_identifier(name)]
    return columns if lacks_geography(subset.study, subset.options.cluster) else offered_backgrounds(columns)


@once
def chosen_background(subset: Subset) -> str:
    """By default, locals against others, in the sense in which the study's queue looks for locals."""
    if subset.options.raters_by:
        return background_meant(subset.options.raters_by, _columns(subset))
    choices = _choices(subset)
    if "local_region" in choices and local_level(subset.study) == REGION:
        return "local_region"
    return next(iter(choices), "local")


@once
def _compared(subset: Subset) -> Perspectives | None:
    """None if locals are asked for and no rater has said where they are at home."""
    raters_by, options = chosen_background(subset), subset.options
    if raters_by in LOCAL_TO and raters_by not in offered_backgrounds(_columns(subset)):
        return None
    data = every_rating(subset)
    return Perspectives(
        data.texts,
        data.ratings,
        backgrounds_frame(subset.study),
        raters_by,
        by=options.by,
        cluster=CLUSTER if options.cluster or data.cluster else "place",
        codebook=data.codebook,
        adjust=options.adjust,
        regions=regions_by_country(subset.study),
        unit=subset.unit,
    )


@once
def perspectives_frame(subset: Subset) -> pd.DataFrame:
    compared = _compared(subset)
    return compared.table() if compared else pd.DataFrame(columns=COLUMNS)


def with_enough_raters(table: pd.DataFrame) -> pd.DataFrame:
    return table[(table["n_raters_a"] >= MIN_RATERS) & (table["n_raters_b"] >= MIN_RATERS)]


def warnings_of(subset: Subset) -> list[str]:
    """Why there is nothing to show, if so."""
    table = perspectives_frame(subset)
    if not _columns(subset):
        return ["No rater has a background yet, so there are no perspectives to compare."]
    if _compared(subset) is None:
        return [f"No rater has named a {LOCAL_TO[chosen_background(subset)]}, so nobody counts as local."]
    if not table["n_texts"].any():
        return ["No text has been rated by raters of two different backgrounds yet."]
    if with_enough_raters(table).empty:
        return [
            f"Too few raters so far. It takes {MIN_RATERS} of each background, rating the same texts, "
            "to tell a background's view from one person's."
        ]
    return []


def compute(subset: Subset) -> PerspectiveResults:
    raters_by, compared = chosen_background(subset), _compared(subset)
    rows = records(with_enough_raters(perspectives_frame(subset)), Perspective)
    level, values = local_to(raters_by, _columns(subset)), list({value for row in rows for value in row.pair})
    labels = label_infos(subset.study.codebook, {})
    return PerspectiveResults(
        options=subset.options,
        unit=subset.unit,
        raters_by=raters_by,
        local_to=level,
        choices=_choices(subset),
        sides={value: _side(raters_by, name, bool(level)) for value, name in group_names(raters_by, values).items()},
        groups=group_names(subset.options.by, compared.groups if compared else []),
        labels={row.label: labels[row.label] for row in rows},
        rows=rows,
        differing=_differing(compared, rows) if compared else {},
        distances=_distances(compared, every_rating(subset)) if compared and rows else {},
        simulated=bool(rows) and every_rating(subset).simulated,
        warnings=warnings_of(subset) + subset.warnings,
        columns=facts.columns_to_group_by(subset),
    )


def _side(raters_by: str, name: str, is_about_locals: bool) -> Side:
    if is_about_locals:
        return Side(f"{name.capitalize()} raters", f"{name} raters")
    if raters_by == COUNTRY:
        return Side(name, f"raters who know {name}")
    if raters_by == LANGUAGE:
        return Side(language_name(name), f"raters who read {language_name(name)}")
    return Side(name, f"raters whose {raters_by.replace('_', ' ')} is “{name}”")


def _distances(compared: Perspectives, data: StudyData) -> dict[str, list[Perspective]]:
    tables = {name: with_enough_raters(compared.against_model(labels)) for name, labels in data.model_labels.items()}
    return {name: records(table, Perspective) for name, table in tables.items() if len(table)}


def _differing(compared: Perspectives, rows: list[Perspective]) -> dict[tuple[str, str, str], list[DifferingText]]:
    wanted = {(row.label, row.a, row.b) for row in rows}
    return {
        (label, a, b): _widest_differences(answers, compared.texts.index)
        for label, a, b, answers in compared.shared()
        if (label, a, b) in wanted
    }


def _widest_differences(answers: Answers, pks: pd.Index) -> list[DifferingText]:
    """Among equals, those with more ratings come first, and then those that lean the way that most do."""
    texts = by_text(answers)
    order = np.lexsort([-texts.d * np.sign(texts.d.sum()), -texts.counts.min(axis=1), -np.abs(texts.d).round(9)])
    return [
        DifferingText(int(pks[texts.texts[n]]), *texts.means[n].tolist(), *texts.counts[n].tolist())
        for n in order[:MOST_TEXTS]
        if not np.isclose(texts.d[n], 0)
    ]
