"""The cities that a study's texts name, as the representation of each subregion."""

from dataclasses import dataclass

import pandas as pd
from django.db.models import QuerySet

from analysis.mentions.results import OMISSION
from analysis.models import Mention, TextMeasures
from analysis.models.measures import moved_places_warnings, unfinished_measuring
from analysis.stats.representation import representation
from labeling.models import Study
from labeling.runs.failure_warnings import failed_requests, failure_warnings
from labeling.tables.frames import frame_of, texts_frame
from labeling.tables.reading import raw_rows
from labeling.tables.subsets import Subset, once
from labeling.tables.texts import extra_columns
from labeling.wording import counted

MAX_VALUES = 14  # of a column to split by


@dataclass(frozen=True)
class Searched:
    texts: pd.DataFrame  # those that count, and have been searched
    mentions: pd.DataFrame  # those that count. `id` is the text's primary key.
    warnings: list[str]


@once
def searched_texts(subset: Subset) -> Searched:
    study, texts, warnings = subset.study, subset.human_data.texts, []
    failed, is_omission = failed_requests(subset), texts["task"] == OMISSION
    if is_omission.any():
        failed = failed[failed["task"] == OMISSION]
    if is_omission.any() and not is_omission.all():
        texts = texts[is_omission]
        warnings.append(f"Only the texts of the task {OMISSION} count here, since the others were given their place.")
    searched = among(texts, study.measures.filter(searched=True))
    warnings += unsearched_warnings(study, texts, searched)
    if placed := int((searched["country"] != "").sum()):
        warnings.append(
            f"The prompt gave the place for {counted(placed, 'text')}. For those, a share reflects which places were "
            "asked about, not which ones the model leaves out."
        )
    if foreign := len(among(searched, study.measures.exclude(language__in=["en", ""]))):
        warnings.append(f"Not in English, so the search is less reliable there: {counted(foreign, 'text')}.")
    warnings += failure_warnings(subset, texts, failed, ["region", *_variables(study), "model"])
    mentions = _mentions(study)
    return Searched(searched, mentions[mentions["id"].isin(searched.index)], warnings)


@once
def by_subregion(subset: Subset) -> pd.DataFrame:
    searched = searched_texts(subset)
    return representation(searched.mentions, len(searched.texts), _prompts(subset))


@once
def by_subregion_and_split(subset: Subset) -> pd.DataFrame:
    mentions, parts = searched_texts(subset).mentions, []
    for name, cells in _columns_to_split_by(subset).items():
        for value, own in cells.groupby(cells):
            if value:
                shares = representation(mentions[mentions["id"].isin(own.index)], len(own), _prompts(subset)[own.index])
                parts.append(shares.assign(split=name, value=value))
    columns = ["split", "value", *by_subregion(subset).columns]
    return pd.concat(parts, ignore_index=True)[columns] if parts else pd.DataFrame(columns=columns)


def unsearched_warnings(study: Study, texts: pd.DataFrame, searched: pd.DataFrame) -> list[str]:
    if searched.empty:
        return ["No text has been searched for cities yet. Search them on the page “Cities named”."]
    if missing := len(texts) - len(searched):
        why = "The job has not finished." if unfinished_measuring(study).exists() else "Search again to add them."
        return [f"{missing:,} of the {len(texts):,} texts have not been searched. {why}"]
    return moved_places_warnings(study, "mentions")


def among(texts: pd.DataFrame, measures: QuerySet[TextMeasures]) -> pd.DataFrame:
    """The texts that have one of these rows."""
    return texts[texts.index.isin([pk for (pk,) in raw_rows(measures.values_list("text"))])]


@once
def _prompts(subset: Subset) -> pd.Series:
    """A number for each searched text's prompt. The texts whose prompt is unknown share one."""
    searched, numbers = searched_texts(subset).texts.index, dict[str, int]()
    rows = raw_rows(subset.study.texts.values_list("pk", "prompt"), size=500)
    by_text = {pk: numbers.setdefault(prompt, len(numbers)) for pk, prompt in rows}
    return pd.Series(by_text, dtype="int64")[searched]


def _mentions(study: Study) -> pd.DataFrame:
    fields = {"geonames_id": "int64"} | dict.fromkeys(["city", "country", "subregion", "status"], "str")
    rows = raw_rows(study.mentions.exclude(status=Mention.Status.REMOVED).values_list("text", *fields))
    return frame_of(rows, {"id": "int64"} | fields)


def _variables(study: Study) -> list[str]:
    return [name for name in ("interest", "context") if name in extra_columns(study)]


def _columns_to_split_by(subset: Subset) -> dict[str, pd.Series]:
    searched = searched_texts(subset).texts
    if searched.empty:
        return {}
    variables = _variables(subset.study)
    names = [*variables, "model"] if variables else ["prompt", "model"]
    texts = texts_frame(subset.study, names).loc[searched.index]
    return {name: texts[name] for name in names if 1 < texts[name].replace("", None).nunique() <= MAX_VALUES}
