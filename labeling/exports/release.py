"""A study as a dataset to publish: one zip in the Hugging Face layout."""

import hmac
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from labeling.codebook.toml_file import write_codebook
from labeling.errors import UserError
from labeling.exports.labels import majority, ratings_frame
from labeling.exports.release_card import dataset_card
from labeling.files.writers import write_zip
from labeling.imports.label_layout import names_raters
from labeling.models import Study
from labeling.rating.agreement import agreement_frame
from labeling.tables.subsets import Subset
from labeling.tables.table import Table, from_frame
from labeling.tables.texts import extra_columns

if TYPE_CHECKING:
    import pandas as pd


def release_zip(study: Study) -> Iterator[bytes]:
    """Yield the zip's bytes. A study with no ratings raises `UserError` here, before anything is sent."""
    # Loaded once, so that all the files describe the same ratings while raters go on working.
    subset = Subset(study)
    data = subset.human_data
    if data.ratings.empty:
        raise UserError("The study has no ratings yet, so there is no dataset to release.")
    agreement = agreement_frame(subset)
    private = [name for name in extra_columns(study) if names_raters(name)]
    # Each is made when its file is due, so that only one large table is held at a time.
    tables: dict[str, Callable[[], Table]] = {
        "majority": lambda: _without(majority(subset), private),
        "ratings": lambda: from_frame(_under_pseudonyms(study, ratings_frame(subset))),
        "agreement": lambda: from_frame(agreement, simulated=data.simulated),
    }

    def files() -> Iterator[tuple[str, Iterable[bytes]]]:
        yield "README.md", [dataset_card(study, data, agreement, list(tables)).encode()]
        yield "codebook.toml", [write_codebook(data.codebook).encode()]
        for name, table in tables.items():
            yield f"data/{name}.parquet", table().write("parquet")
            yield f"csv/{name}.csv", table().write("csv", excel=True)

    return write_zip(files())


def _under_pseudonyms(study: Study, frame: "pd.DataFrame") -> "pd.DataFrame":
    """A rater keeps their pseudonym from one release to the next, and it cannot be worked out from their name."""
    secret = study.rounds.earliest("number").secret.encode()
    pseudonyms = {}
    for pk, name, simulated in study.members.values_list("pk", "name", "simulated"):
        code = hmac.digest(secret, b"pseudonym %d" % pk, "sha256").hex()[:10]
        pseudonyms[name] = f"simulated-{code}" if simulated else f"rater-{code}"
    raters = frame["rater"].cat.rename_categories(pseudonyms)
    frame["rater"] = raters.cat.reorder_categories(sorted(raters.cat.categories))
    # As loaded, a text's ratings are in the order of the real names.
    return frame.sort_values(["id", "rater"])


def _without(table: Table, columns: list[str]) -> Table:
    kept = [position for position, name in enumerate(table.columns) if name not in columns]
    if len(kept) == len(table.columns):
        return table
    return replace(table, columns=[table.columns[p] for p in kept], rows=([row[p] for p in kept] for row in table.rows))
