"""A study as DataFrames, in the form that the statistics take."""

from array import array
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice

import numpy as np
import pandas as pd

from labeling import geo
from labeling.codebook import Codebook
from labeling.db import read_snapshot
from labeling.models import Place, Slot, Study
from labeling.tables.answers import load_model_labels, load_rated
from labeling.tables.reading import raw_rows
from labeling.tables.texts import PLACE_COLUMNS, check_column, extra_columns, place_names, text_rows

# The column of `StudyData.texts` that says which texts count as related. No file's column can start with a space.
CLUSTER = " cluster"


@dataclass(frozen=True)
class StudyData:
    """Frames of answers have `id` and a column per codebook column: 0/1 for a tick-all label, a Categorical
    for a pick-one question, points for a scale. NaN means that the question was not asked.
    """

    codebook: Codebook
    # Indexed by primary key. Has id, the place columns, model, task, and the columns asked for; "" where missing.
    # `place` is the city, else the country, else NaN. `CLUSTER` is the same, until `clustered_by` changes it.
    texts: pd.DataFrame
    # The human sample, with the same index and `id`. It is apart because a file's own columns may have these names.
    #   raters    how many ratings complete the text
    #   stratum   texts had equal chances of being rated only if they share this
    #   random    False if a rating came from a file that was not declared a random sample
    design: pd.DataFrame
    ratings: pd.DataFrame  # those that count, with `rater`
    model_labels: dict[str, pd.DataFrame]
    adjudications: pd.DataFrame
    simulated_raters: frozenset[str]
    fingerprint: str
    cluster: str = ""  # the column that `CLUSTER` was taken from, if not `place`
    left_out: dict[str, list[str]] = field(default_factory=dict)  # by model: see `answers.Labelled`

    @property
    def simulated(self) -> bool:
        return bool(self.simulated_raters)

    @property
    def raters(self) -> pd.Series:
        """By text id, how many ratings complete it."""
        return self.design.set_index("id")["raters"]

    def only(self, kept: pd.Series | np.ndarray) -> "StudyData":
        """The texts for which `kept` is true, with their answers."""
        texts = self.texts[kept]

        def cut(frame: pd.DataFrame) -> pd.DataFrame:
            return frame[frame["id"].isin(texts["id"])].reset_index(drop=True)

        by_model = {name: cut(labels) for name, labels in self.model_labels.items()}
        return replace(
            self,
            texts=texts,
            design=self.design[kept],
            ratings=cut(self.ratings),
            model_labels=by_model,
            adjudications=cut(self.adjudications),
        )

    def clustered_by(self, column: str) -> "StudyData":
        """With each value of this column counting as one place. With no column, the texts decide."""
        texts = self.texts
        # Towns that were drawn within countries resemble each other, and a design says so in its texts' `cluster`.
        if not column and "cluster" in texts and (texts["cluster"] == "country").any():
            column = "country"
        if column in ("", "place"):
            return self
        if column == "city":
            names = texts["place"]  # Namesakes in two countries are two cities.
        elif column == "country":
            names = texts["country"].map({code: country.name for code, country in geo.countries().items()})
        else:
            names = texts[column]
        clusters = names.astype("str").where(texts[column] != "")
        return replace(self, texts=texts.assign(**{CLUSTER: clusters}), cluster=column)


def load_study(study: Study, columns: Sequence[str] = (), *, model_labels: bool = True) -> StudyData:
    """Everything but the texts' bodies, as it stood at one moment. `columns` names further columns of the texts."""
    with read_snapshot():
        codebook = study.codebook
        if "cluster" in extra_columns(study):
            columns = [*columns, "cluster"]
        texts = texts_frame(study, columns)
        texts[CLUSTER] = texts["place"]
        ids = texts["id"]
        rated = load_rated(study, codebook, ids)
        design = texts[["id"]].copy()
        design["raters"] = rated.raters.reindex(texts.index, fill_value=study.round.raters)
        # Texts that somebody chose may be unlike the rest, and had another chance of being finished.
        design["stratum"] = _strata(study, texts.index)
        design.loc[rated.picked, "stratum"] += "chosen by hand;"
        design["random"] = ~texts.index.isin(rated.not_random)
        labellers = study.labellers.order_by("name") if model_labels else []
        by_model = {labeller.name: load_model_labels(labeller, codebook, ids) for labeller in labellers}
        simulated = frozenset(study.members.filter(simulated=True).values_list("name", flat=True))
        if simulated:
            simulated &= frozenset(rated.ratings["rater"].unique())
        return StudyData(
            codebook=codebook,
            texts=texts,
            design=design,
            ratings=rated.ratings,
            model_labels={name: found.labels for name, found in by_model.items() if len(found.labels)},
            adjudications=rated.adjudications,
            simulated_raters=simulated,
            fingerprint=study.fingerprint(),
            left_out={name: found.left_out for name, found in by_model.items() if found.left_out},
        )


def texts_frame(study: Study, columns: Sequence[str] = ()) -> pd.DataFrame:
    """`StudyData.texts`."""
    for name in columns:
        check_column(study, name)
    names = list(dict.fromkeys(["id", *PLACE_COLUMNS, "model", "task", *columns]))
    rows, pieces = text_rows(study, names), list[pd.DataFrame]()
    # A piece at a time, since the frame holds strings far more tightly than lists do.
    while (chunk := dict(islice(rows, 10_000))) or not pieces:
        keys = pd.Index(list(chunk), dtype="int64", name="pk")
        pieces.append(pd.DataFrame(list(chunk.values()), columns=names, index=keys, dtype="str"))
    frame = pd.concat(pieces)
    places = place_names(Place.objects.filter(study=study))
    frame["place"] = _by_text((pk, places.get(place)) for pk, place in raw_rows(study.texts.values_list("pk", "place")))
    return frame


def _by_text(pairs: Iterable[tuple[int, str | None]]) -> pd.Series:
    """Strings that repeat a great deal, indexed by each text's primary key."""
    keys, codes, words = array("q"), array("q"), dict[str | None, int]()
    for key, word in pairs:
        keys.append(key)
        codes.append(words.setdefault(word, len(words)))
    return pd.Series(pd.array(list(words), dtype="str").take(np.asarray(codes)), index=np.asarray(keys))


def _strata(study: Study, index: pd.Index) -> pd.Series:
    strata = pd.Series("", index=index, dtype="str")
    for round in study.rounds.order_by("number"):
        if round.n_filled or round.draws.exists():
            slots = raw_rows(Slot.objects.filter(round=round).values_list("text", "wave", "stratum"))
            names = _by_text((text, f"{stratum} batch {wave + 1};".replace("\n", " ")) for text, wave, stratum in slots)
            strata += names.str.lstrip().reindex(index, fill_value="later;")
    return strata
