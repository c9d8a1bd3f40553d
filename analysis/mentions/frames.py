"""The cities that a study's texts name, as the representation of each subregion."""

from dataclasses import dataclass

import pandas as pd

from analysis.measures import measuring
from analysis.models.measures import Mention
from analysis.stats.representation import representation
from labeling.models import Study
from labeling.tables.frames import StudyData, texts_frame
from labeling.tables.options import Options
from labeling.tables.reading import raw_rows
from labeling.tables.texts import extra_columns
from labeling.wording import counted

OMISSION = "omission"
MAX_VALUES = 14


@dataclass
class Named:
    texts: pd.DataFrame  # those that were searched, with the columns to split by
    mentions: pd.DataFrame  # those that count. `id` is the text's primary key.
    columns: list[str]
    only_omission: bool
    warnings: list[str]

    def overall(self) -> pd.DataFrame:
        return representation(self.mentions, len(self.texts))

    def splits(self) -> pd.DataFrame:
        parts = [
            representation(self.mentions[self.mentions["id"].isin(own.index)], len(own)).assign(split=name, value=value)
            for name in self.columns
            for value, own in self.texts.groupby(name)
            if value
        ]
        columns = ["split", "value", *representation(self.mentions[:0], 0).columns]
        return pd.concat(parts, ignore_index=True)[columns] if parts else pd.DataFrame(columns=columns)


def load_named(study: Study, data: StudyData, options: Options) -> Named:
    texts, warnings = data.texts, []
    asked = texts["task"] == OMISSION
    if only_omission := bool(asked.any() and not asked.all()):
        texts = texts[asked]
        warnings.append(f"Only the texts of the task {OMISSION} count here, since the others were given their place.")
    searched = texts.index.isin([pk for (pk,) in raw_rows(study.measures.filter(searched=True).values_list("text"))])
    if not searched.any():
        warnings.append("No text has been searched for cities yet. Use the page, or `trigpoint measure`.")
    elif not searched.all():
        why = "The job has not finished." if measuring.unfinished(study).exists() else "Search again to add them."
        warnings.append(f"{(~searched).sum():,} of the {len(texts):,} texts have not been searched. {why}")
    texts = texts[searched]
    if placed := int((texts["country"] != "").sum()):
        warnings.append(
            f"The prompt gave the place for {counted(placed, 'text')}. For those, a share reflects which places were "
            "asked about, not which ones the model leaves out."
        )
    foreign = study.measures.exclude(language__in=["en", ""]).values_list("text")
    if count := int(texts.index.isin([pk for (pk,) in raw_rows(foreign)]).sum()):
        warnings.append(f"Not in English, so the search is less reliable there: {counted(count, 'text')}.")

    fields = ["geonames_id", "city", "country", "subregion", "status"]
    rows = raw_rows(study.mentions.exclude(status=Mention.Status.REMOVED).values_list("text", *fields))
    seen: dict[object, object] = {}
    cells = ([pk, *(seen.setdefault(cell, cell) for cell in rest)] for pk, *rest in rows)  # one copy of each name
    mentions = pd.DataFrame(cells, columns=["id", *fields])
    mentions = mentions[mentions["id"].isin(texts.index)]

    names: list[str] = [name for name in ("interest", "context") if name in extra_columns(study)]
    names = [*(names or ["prompt"]), "model"]
    texts = texts_frame(study, names).loc[texts.index] if len(texts) else texts.reindex(columns=names)
    columns = [name for name in names if 1 < texts[name].replace("", None).nunique() <= MAX_VALUES]
    return Named(texts, mentions, columns, only_omission, warnings)
