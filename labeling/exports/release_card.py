"""The dataset card of a release: Hugging Face's metadata, then what a reader needs to know."""

import json
import re
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from django.utils import timezone

from labeling import geo
from labeling.codebook import Codebook, Question
from labeling.models import Study
from labeling.wording import figure

if TYPE_CHECKING:
    import pandas as pd

    from labeling.tables.frames import StudyData

_SIZES = {10**3: "n<1K", 10**4: "1K<n<10K", 10**5: "10K<n<100K", 10**6: "100K<n<1M"}
_MODELS_NAMED = 20
_FORMATS = """\
Each table is in `data/` as Parquet, which is exact, and in `csv/` for spreadsheets, where a cell that would be read as
a formula is guarded. Read the CSV files as text: Namibia's code is `NA`."""
_LIMITS = (
    "The labels describe the texts, not the places. The texts may be false or stereotyped. Regions may have been "
    "sampled at different rates, and texts about one place resemble each other, so raw shares and tests over texts "
    "can mislead."
)
_CREDIT = f"{geo.CREDIT} Subregions follow UN M49; `wb_region` and `income_group` follow the World Bank."
_HIGHLIGHTS = (
    "`highlights` has the passages that raters marked for a label. `start` and `end` count Unicode code points, so "
    "`text[start:end]` in Python is the `quote`. Raters' comments and free answers are not released."
)
_FILES = """\
| Table | A row is | Columns |
| --- | --- | --- |
| `majority` | a rated text | The text, its place and its other columns, `n_raters`, and each label with its votes |
| `ratings` | one rater's answers for one text | `id`, `rater` (a pseudonym), and a column per label |
| `agreement` | a label | Krippendorff's alpha with its 95% interval, Fleiss' kappa, Gwet's AC1 and raw agreement |

A majority is more than half of a text's ratings. It is empty where raters tied or have not finished the text.
A label that a rater was never shown is empty, not 0. `codebook.toml` holds the questions and guidelines."""


def dataset_card(study: Study, data: "StudyData", agreement: "pd.DataFrame", tables: Sequence[str]) -> str:
    from labeling.reliability.labels import is_among

    rated = data.texts.loc[is_among(data.texts["id"], data.ratings["id"]), ["model", "region"]]
    parts = [
        _metadata(study.name, len(rated), data.simulated, tables),
        f"# {_plain(study.name)}",
        _simulated(data),
        _summary(data, len(rated)),
        _written_by(rated),
        "## Files",
        _FORMATS,
        _FILES,
        _HIGHLIGHTS if "highlights" in tables else "",
        "`raters` has each rater's background, under the same pseudonyms." if "raters" in tables else "",
        "`all_ratings` adds those of extra raters who know each text's place." if "all_ratings" in tables else "",
        _adjudicated(data),
        "## Texts by region",
        _regions_table(rated, "Rated texts"),
        "## Labels",
        _labels_table(data.codebook),
        "## Agreement",
        _agreement_table(agreement),
        "## Limits",
        _LIMITS,
        "## Licence and credit",
        "The publisher has yet to choose a licence, and to say who the raters were and how they were paid.",
        _CREDIT,
    ]
    return "\n\n".join(filter(None, parts)) + "\n"


def card_without_raters(study: Study, data: "StudyData", labellers: Sequence[str], tables: Sequence[str]) -> str:
    parts = [
        _metadata(study.name, len(data.texts), False, tables),
        f"# {_plain(study.name)}",
        f"{len(data.texts):,} texts, which no person has rated. Released from Trigpoint on {timezone.now():%Y-%m-%d}.",
        _written_by(data.texts),
        "## Files",
        _FORMATS,
        "`texts` has a row for each text, with its place and its other columns.",
        "## Texts by region",
        _regions_table(data.texts, "Texts"),
    ]
    if labellers:
        parts += [
            "## Labels",
            f"`model_labels` is **model-labelled**, by {_plain(', '.join(labellers))}. Nobody has checked them, "
            "and a model may err more for some regions than for others. `codebook.toml` holds what it was asked.",
            _labels_table(data.codebook),
        ]
    parts += ["## Limits", _LIMITS, "## Licence and credit", "The publisher has yet to choose a licence.", _CREDIT]
    return "\n\n".join(filter(None, parts)) + "\n"


def _metadata(name: str, n_texts: int, simulated: bool, tables: Sequence[str]) -> str:
    size = next((size for limit, size in _SIZES.items() if n_texts < limit), "1M<n<10M")
    tags = ["geography", "trigpoint"]
    if simulated:
        tags.append("simulated-ratings")
    lines = [
        # JSON's strings are YAML's too, as long as they hold nothing unprintable.
        f"pretty_name: {json.dumps(''.join(c if c.isprintable() else ' ' for c in name), ensure_ascii=False)}",
        "license: unknown",
        "task_categories: [text-classification]",
        f"size_categories: [{size}]",
        f"tags: [{', '.join(tags)}]",
        "configs:",
    ]
    for table in tables:
        lines += [f"- config_name: {table}", f"  data_files: data/{table}.parquet"]
        if table == tables[0]:
            lines.append("  default: true")
    return "\n".join(["---", *lines, "---"])


def _simulated(data: "StudyData") -> str:
    if not data.simulated:
        return ""
    count = int(data.ratings["rater"].isin(data.simulated_raters).sum())
    return (
        f"> **{count:,} of these {len(data.ratings):,} ratings are simulated.** No person gave them, and the "
        "majorities and agreement that rest on them are no finding. The column `simulated` marks them."
    )


def _summary(data: "StudyData", n_rated: int) -> str:
    n_complete = int(data.count_ratings().ge(data.raters).sum())
    return (
        f"Texts about places, with {len(data.ratings):,} ratings by {data.ratings['rater'].nunique():,} raters. "
        f"Of the study's {len(data.texts):,} texts, this holds the {n_rated:,} that were rated; {n_complete:,} have "
        f"all their ratings. Released from Trigpoint on {timezone.now():%Y-%m-%d}."
    )


def _written_by(rated: "pd.DataFrame") -> str:
    models = sorted(set(rated["model"]) - {""})
    if not models:
        return ""
    named = _plain(", ".join(models[:_MODELS_NAMED]))
    if len(models) > _MODELS_NAMED:
        named += ", and others"
    return f"The texts were written by: {named}."


def _adjudicated(data: "StudyData") -> str:
    if not len(data.adjudications):
        return ""
    return f"An adjudicator's decision stands in place of the vote in {len(data.adjudications):,} of the texts."


def _regions_table(texts: "pd.DataFrame", heading: str) -> str:
    regions = texts["region"].replace("", "No region").value_counts().sort_index()
    return _table(["Region", heading], ((region, f"{count:,}") for region, count in regions.items()))


def _labels_table(codebook: Codebook) -> str:
    rows = [
        (label.key, f"{question.text} ({_kind_and_condition(question)})", label.help or label.name)
        for question in codebook.questions
        for label in question.labels
    ]
    return _table(["Key", "Question", "Meaning"], rows)


def _kind_and_condition(question: Question) -> str:
    return f"{question.kind}, asked only if {question.only_if}" if question.only_if else question.kind


def _agreement_table(agreement: "pd.DataFrame") -> str:
    rows = [
        (row.label, f"{row.n_texts:,}", figure(row.alpha), figure(row.alpha_low), figure(row.alpha_high))
        for row in agreement.itertuples()
    ]
    return _table(["Label", "Texts", "Alpha", "95% from", "to"], rows)


def _table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *([_plain(str(cell)) for cell in row] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _plain(text: str) -> str:
    """Users' words must not become Markdown or HTML."""
    return re.sub(r"[\\`*\[\]<>|#&~]|\b_|_\b", r"\\\g<0>", " ".join(text.split()))
