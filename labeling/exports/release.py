"""A study as a dataset to publish: one zip in the Hugging Face layout."""

import hmac
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from labeling.codebook.toml_file import write_codebook
from labeling.errors import UserError
from labeling.exports.explanations import highlights_in_results
from labeling.exports.labels import majority, model_labels, ratings_frame, texts
from labeling.exports.release_card import card_without_raters, dataset_card
from labeling.files.writers import write_zip
from labeling.imports.label_layout import names_raters
from labeling.jobs import rearranging
from labeling.models import Rating, Study
from labeling.models.backgrounds import LANGUAGE
from labeling.rating.agreement import agreement_frame
from labeling.studies.backgrounds import key_of
from labeling.tables.backgrounds import background_columns, backgrounds_frame, is_identifier
from labeling.tables.explanations import free_questions, with_highlights
from labeling.tables.subsets import Subset, model_names
from labeling.tables.table import Table, from_frame
from labeling.tables.texts import extra_columns
from labeling.tables.units import default_options

if TYPE_CHECKING:
    import pandas as pd


def release_zip(study: Study, *, backgrounds: bool = False) -> Iterator[bytes]:
    """Yield the zip's bytes. A study with no texts raises `UserError` here, before anything is sent."""
    rearranging.finish(study)
    # Loaded once, so that all the files describe the same ratings while raters go on working.
    subset = Subset(study)
    data = subset.human_data
    if data.texts.empty:
        raise UserError("The study has no texts yet, so there is no dataset to release.")
    private = [*filter(names_raters, extra_columns(study)), *columns_from_raters(study)]
    # Each is made when its file is due, so that only one large table is held at a time.
    tables: dict[str, Callable[[], Table]]
    if data.ratings.empty:
        tables = {"texts": lambda: _without(texts(subset), private)}
        if labellers := model_names(study):
            tables["model_labels"] = lambda: model_labels(subset)
        card = card_without_raters(study, data, labellers, list(tables))
    else:
        agreement = agreement_frame(subset)
        tables = {
            "majority": lambda: _without(majority(subset), private),
            "ratings": lambda: from_frame(_under_pseudonyms(study, ratings_frame(subset))),
            "agreement": lambda: from_frame(agreement, simulated=data.simulated),
        }
        if with_highlights(study).exists():
            tables["highlights"] = lambda: _highlights(subset)
        if backgrounds:
            tables |= _about_raters(study)
        card = dataset_card(study, data, agreement, list(tables))

    def files() -> Iterator[tuple[str, Iterable[bytes]]]:
        yield "README.md", [card.encode()]
        yield "codebook.toml", [write_codebook(data.codebook).encode()]
        for name, table in tables.items():
            yield f"data/{name}.parquet", table().write("parquet")
            yield f"csv/{name}.csv", table().write("csv", excel=True)

    return write_zip(files())


def columns_from_raters(study: Study) -> list[str]:
    """A file of ratings that was also imported as texts leaves one rater's background and free answers on each text."""
    columns = extra_columns(study)
    if not any(map(names_raters, columns)):
        return []
    questions = free_questions(study)
    personal = {*background_columns(study), *map(key_of, [*questions, *questions.values()])}
    return [name for name in columns if key_of(name) in personal and name.casefold() != LANGUAGE]


def pseudonyms_of(study: Study) -> dict[str, str]:
    """By name. A rater keeps theirs from one release to the next, and it cannot be worked out from their name."""
    secret = study.rounds.earliest("number").secret.encode()
    pseudonyms = {}
    for pk, name, simulated in study.members.values_list("pk", "name", "simulated"):
        code = hmac.digest(secret, b"pseudonym %d" % pk, "sha256").hex()[:10]
        pseudonyms[name] = f"simulated-{code}" if simulated else f"rater-{code}"
    return pseudonyms


def _under_pseudonyms(study: Study, frame: "pd.DataFrame") -> "pd.DataFrame":
    raters = frame["rater"].cat.rename_categories(pseudonyms_of(study))
    frame["rater"] = raters.cat.reorder_categories(sorted(raters.cat.categories))
    # As loaded, a text's ratings are in the order of the real names.
    return frame.sort_values(["id", "rater"])


def _about_raters(study: Study) -> dict[str, Callable[[], Table]]:
    """Ratings in the extra seats for locals come only with the backgrounds, since they give those away."""
    everyone = Subset(study, replace(default_options(study), rated_by="all"))
    frame = backgrounds_frame(study)
    frame = frame.drop(columns=list(filter(is_identifier, frame.columns)))
    frame = frame[frame["rater"].isin(set(everyone.human_data.ratings["rater"]))]
    frame = frame.assign(rater=frame["rater"].map(pseudonyms_of(study))).sort_values("rater")
    tables = {"raters": lambda: from_frame(frame)}
    if Rating.objects.filter(round__study=study, state=Rating.State.LOCAL).exists():
        tables["all_ratings"] = lambda: from_frame(_under_pseudonyms(study, ratings_frame(everyone)))
    return tables


def _highlights(subset: Subset) -> Table:
    """Those of the released ratings. A comment, like a free answer, may say who wrote it, and is left out."""
    table, pseudonyms = _without(highlights_in_results(subset), ["comment"]), pseudonyms_of(subset.study)
    return replace(table, rows=sorted([text, pseudonyms[str(rater)], *rest] for text, rater, *rest in table.rows))


def _without(table: Table, columns: list[str]) -> Table:
    kept = [position for position, name in enumerate(table.columns) if name not in columns]
    if len(kept) == len(table.columns):
        return table
    return replace(table, columns=[table.columns[p] for p in kept], rows=([row[p] for p in kept] for row in table.rows))
