"""A study as DataFrames, in the form that the statistics take."""

from array import array
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from labeling import geo
from labeling.codebook import Codebook
from labeling.db import read_snapshot
from labeling.models import Member, Round, Skip, Slot, Study
from labeling.reliability.labels import is_among, look_up
from labeling.tables.answers import Rated, load_model_labels, load_rated
from labeling.tables.local_ratings import ratings_needed, ratings_to_read
from labeling.tables.options import DEFAULTS, Options
from labeling.tables.reading import raw_rows
from labeling.tables.texts import PLACE_COLUMNS, check_column, extra_columns, source_column, text_rows

# The column of `StudyData.texts` that says which texts count as related. No file's column can start with a space.
CLUSTER = " cluster"
STRATUM = "stratum"  # a column of this name gives the strata of an imported random sample
_SELDOM_READ = ("subregion", "wb_region", "income_group")  # Categoricals unless asked for, to save memory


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
    #   random    False if a rating came from a file that was not declared a random sample, or only locals' count
    #   declared  True if a rating came from a file that was
    #   round     the number of the round that rated it, or 0
    #   by_locals True if only raters who know its place count
    #   skipped   why a rater passed over it, or ""
    design: pd.DataFrame
    ratings: pd.DataFrame  # those that count, with `rater`
    model_labels: dict[str, pd.DataFrame]
    adjudications: pd.DataFrame
    simulated_raters: frozenset[str]
    fingerprint: str
    cluster: str = ""  # the column that `CLUSTER` was taken from, if not `place`
    left_out: dict[str, list[str]] = field(default_factory=dict)  # by model: see `answers.Labelled`
    rating_pks: np.ndarray = field(default_factory=lambda: np.empty(0, "int64"))  # of the whole study, in any filter

    @property
    def simulated(self) -> bool:
        return bool(self.simulated_raters)

    @property
    def raters(self) -> pd.Series:
        """By text id, how many ratings complete it."""
        return self.design.set_index("id")["raters"]

    def count_ratings(self) -> pd.Series:
        """Like `raters`, how many ratings each text has. NaN if it has none."""
        return look_up(self.ratings["id"].value_counts(), self.raters.index)

    def only(self, kept: pd.Series | np.ndarray) -> "StudyData":
        """The texts for which `kept` is true, with their answers."""
        texts = self.texts[kept]

        def cut(frame: pd.DataFrame) -> pd.DataFrame:
            return frame[is_among(frame["id"], texts["id"])].reset_index(drop=True)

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
        return replace(self, texts=texts.assign(**{CLUSTER: clusters_of(texts, column)}), cluster=column)

    def with_namesakes_apart(self) -> "StudyData":
        """For grouping by city: Córdoba in Spain and Córdoba in Argentina each go by their full name."""
        city, place = self.texts["city"], self.texts["place"]
        is_shared = (city != "") & (place.groupby(city).transform("nunique") > 1)
        return replace(self, texts=self.texts.assign(city=city.mask(is_shared, place)))


def clusters_of(texts: pd.DataFrame, column: str) -> pd.Series:
    if column == "city":
        names = texts["place"]  # Namesakes in two countries are two cities.
    elif column == "country":
        names = texts["country"].map({code: country.name for code, country in geo.countries().items()})
    else:
        names = texts[column]
    return names.astype("str").where(texts[column] != "")


def load_study(study: Study, options: Options = DEFAULTS, *, model_labels: bool = True) -> StudyData:
    """Everything but the texts' bodies, as it stood at one moment. It is neither filtered nor clustered yet."""
    with read_snapshot():
        codebook, rounds = study.codebook, rounds_in_use(study, options)
        columns = [*options.columns, *(name for name in ("cluster", STRATUM) if name in extra_columns(study))]
        texts = texts_frame(study, columns)
        texts = texts.astype({name: "category" for name in _SELDOM_READ if name not in columns})
        texts[CLUSTER] = texts["place"]
        ids = texts["id"]
        rated = load_rated(study, rounds, codebook, texts, options.rated_by)
        labellers = study.labellers.order_by("name") if model_labels else []
        by_model = {labeller.name: load_model_labels(labeller, codebook, ids) for labeller in labellers}
        simulated = frozenset(study.members.filter(simulated=True).values_list("name", flat=True))
        if simulated:
            simulated &= frozenset(rated.ratings["rater"].unique())
        return StudyData(
            codebook=codebook,
            texts=texts,
            design=_design(study, rounds, texts, rated, options),
            ratings=rated.ratings,
            model_labels={name: found.labels for name, found in by_model.items() if len(found.labels)},
            adjudications=rated.adjudications,
            simulated_raters=simulated,
            fingerprint=study.fingerprint(),
            left_out={name: found.left_out for name, found in by_model.items() if found.left_out},
            rating_pks=rated.pks,
        )


def rounds_in_use(study: Study, options: Options) -> list[Round]:
    rounds = list(study.rounds.order_by("number"))
    if options.rounds == "all":
        return rounds
    rated = [round for round in rounds if ratings_to_read(options.rated_by).filter(round=round).exists()]
    return (rated or rounds)[-1:]


def _design(study: Study, rounds: list[Round], texts: pd.DataFrame, rated: Rated, options: Options) -> pd.DataFrame:
    design, index, strata, by_locals = texts[["id"]].copy(), texts.index, options.strata, options.rated_by == "local"
    design["raters"] = rated.raters.reindex(index, fill_value=ratings_needed(study.round, options.rated_by))
    design["stratum"] = _strata(rounds, index)
    # Texts that somebody chose may be unlike the rest, and had another chance of being finished.
    design.loc[rated.picked, "stratum"] += "chosen by hand;"
    if strata or (STRATUM in texts and len(rated.declared)):
        design["stratum"] += texts[strata or STRATUM]
    design["stratum"] = design["stratum"].astype("category")
    # Locals reach only the places that they know, so their texts cannot speak for the others.
    design["random"] = ~index.isin(rated.raters.index if by_locals else rated.not_random)
    design["declared"] = index.isin(rated.declared)
    design["round"] = rated.rounds.reindex(index, fill_value=0).astype("int32")
    design["by_locals"] = by_locals | design["round"].isin([round.number for round in rounds if round.locals_only])
    skips = Skip.objects.filter(round__in=rounds).exclude(member__status=Member.Status.EXCLUDED)
    last_reasons = dict(skips.order_by("pk").values_list("text", "reason"))
    design["skipped"] = by_text(last_reasons.items()).reindex(index, fill_value="")
    return design


def texts_frame(study: Study, columns: Sequence[str] = ()) -> pd.DataFrame:
    """`StudyData.texts`."""
    for name in columns:
        check_column(study, name)
    names = list(dict.fromkeys(["id", *PLACE_COLUMNS, "model", "task", *columns, "place"]))
    rows, pieces = text_rows(study, list(map(source_column, names))), list[pd.DataFrame]()
    # A piece at a time, since the frame holds strings far more tightly than lists do.
    while (chunk := dict(islice(rows, 10_000))) or not pieces:
        keys = pd.Index(list(chunk), dtype="int64", name="pk")
        pieces.append(pd.DataFrame(list(chunk.values()), columns=names, index=keys, dtype="str"))
    frame = pd.concat(pieces)
    frame["place"] = frame["place"].where(frame["place"] != "")
    return frame


def frame_of(rows: Iterator[Sequence[object]], types: dict[str, Any]) -> pd.DataFrame:
    """With a column for each of `types`. Only a piece of the rows is ever held as Python objects."""
    pieces = list[pd.DataFrame]()
    while (chunk := list(islice(rows, 10_000))) or not pieces:
        pieces.append(pd.DataFrame(chunk, columns=list(types)).astype(types))
    return pd.concat(pieces, ignore_index=True)


def by_text(pairs: Iterable[tuple[int, str | None]]) -> pd.Series:
    """Strings that repeat a great deal, indexed by each text's primary key."""
    keys, codes, words = array("q"), array("q"), dict[str | None, int]()
    for key, word in pairs:
        keys.append(key)
        codes.append(words.setdefault(word, len(words)))
    return pd.Series(pd.array(list(words), dtype="str").take(np.asarray(codes)), index=np.asarray(keys))


def numbers_by_text(pairs: Iterable[tuple[int, float]]) -> pd.Series:
    table = np.fromiter(pairs, dtype=[("text", "int64"), ("number", "float64")])
    return pd.Series(table["number"], index=table["text"].copy())


def _strata(rounds: list[Round], index: pd.Index) -> pd.Series:
    strata = pd.Series("", index=index, dtype="str")
    for round in rounds:
        if round.n_filled or round.draws.exists():
            slots = raw_rows(Slot.objects.filter(round=round).values_list("text", "wave", "stratum"))
            names = by_text((text, f"{stratum} batch {wave + 1};".replace("\n", " ")) for text, wave, stratum in slots)
            strata += names.str.lstrip().reindex(index, fill_value="later;")
    return strata
