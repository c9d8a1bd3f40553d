"""Stored ratings, model labels and adjudications as frames, and which of them count."""

import json
from array import array
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from django.db.models import BigIntegerField, Case, When
from django.db.models.functions import Coalesce

from labeling.codebook import Codebook, Column, Values
from labeling.codebook.columns import ScaleColumn
from labeling.models import Adjudication, Labeller, ModelLabel, Rating, Round, Study
from labeling.tables.local_ratings import is_by_local, ratings_needed, ratings_to_read
from labeling.tables.reading import raw_rows
from labeling.tables.wide import with_columns


class Rated(NamedTuple):
    """What people said. The frames have `id`; the rest is by the texts' primary keys."""

    ratings: pd.DataFrame
    adjudications: pd.DataFrame
    raters: pd.Series  # how many ratings complete each rated text
    picked: pd.Index  # texts that a file rated, with no word that they were drawn at random
    not_random: pd.Index  # those of them whose result the queue had no part in
    declared: pd.Index  # texts that a file rated, and said were drawn at random
    rounds: pd.Series  # the number of the round that each text's ratings come from
    pks: np.ndarray  # of the stored ratings that went into `ratings`


class Labelled(NamedTuple):
    """What a model said."""

    labels: pd.DataFrame  # a row per text, holding each column's newest value
    left_out: list[str]  # the columns in which it gave answers that the codebook no longer has


def load_rated(study: Study, rounds: Sequence[Round], codebook: Codebook, texts: pd.DataFrame, rated_by: str) -> Rated:
    ids, needed = texts["id"], {round.pk: ratings_needed(round, rated_by) for round in rounds}
    keys, answers = _read_ratings(study, rounds, codebook, texts, rated_by)
    undeclared = list(study.batches.filter(random_sample=False).values_list("pk", flat=True))
    picked = pd.Index(keys["text"][keys["batch"].isin(undeclared)].unique())
    declared = pd.Index(keys["text"][~keys["batch"].isin([0, *undeclared])].unique())
    if several := keys["round"].nunique() > 1:
        keys, answers = _one_round_per_label(keys, answers, needed, codebook)
    pks = keys.pop("pk").to_numpy(copy=True)
    not_random = _rated_only_by(undeclared, keys)
    raters = keys["round"].map(needed).astype("int64").groupby(keys["text"]).min()
    numbers = keys["round"].groupby(keys["text"]).max().map({round.pk: round.number for round in rounds})
    adjudications = _adjudications(study, codebook, keys, answers, ids, raters)
    # Locals come on top, or else the places that they know would be finished first, and the sample no longer random.
    raters += keys["is_extra"].groupby(keys["text"]).sum()
    if rated_by != "usual":  # A decision settled the usual raters' dispute, and must not overrule the locals.
        adjudications = adjudications[:0]
    if several:  # One rater may have answered some labels in one round and the rest in another.
        answers = answers.groupby([keys["text"], keys["member"]]).last()
        keys, answers = answers.index.to_frame(index=False), answers.reset_index(drop=True)

    names = dict(study.members.order_by("name").values_list("pk", "name"))
    rater, text = pd.Index(list(names), dtype="int64").get_indexer(keys["member"]), ids.index.get_indexer(keys["text"])
    order = np.lexsort([rater, text])
    for key in answers.columns:  # A column at a time, so that the table is never held twice.
        answers[key] = answers[key].array.take(order)
    by_whom = pd.Categorical.from_codes(rater[order], list(names.values())).remove_unused_categories()
    ratings = pd.DataFrame({"id": ids.array.take(text[order]), "rater": by_whom, **answers}, copy=False)
    return Rated(ratings, adjudications, raters, picked, not_random, declared, numbers, pks)


def _rated_only_by(batches: list[int], keys: pd.DataFrame) -> pd.Index:
    """The texts that these files rated in a round in which the queue did not."""
    turn = keys["text"] * (keys["round"].to_numpy().max(initial=0) + 1) + keys["round"]
    by_file = keys["batch"].isin(batches) & ~turn.isin(turn[keys["batch"] == 0])
    return pd.Index(keys["text"][by_file].unique())


def _read_ratings(
    study: Study, rounds: Sequence[Round], codebook: Codebook, texts: pd.DataFrame, rated_by: str
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The keys include `is_extra`, which is 1 for a rating that brings its text no nearer to being finished."""
    batch = Coalesce("batch", 0, output_field=BigIntegerField())
    in_local_seat = Case(When(state=Rating.State.LOCAL, then=1), default=0)
    stored = ratings_to_read(rated_by).filter(round__in=[round.pk for round in rounds])
    rows = raw_rows(stored.values_list("pk", "text", "round", "member", batch, in_local_seat, "values"))
    keys, answers = answers_frame(rows, ["pk", "text", "round", "member", "batch", "is_extra"], codebook)
    if rated_by != "local":
        return keys, answers
    kept = (keys["is_extra"] == 1) | is_by_local(study, keys, texts)
    return keys[kept].assign(is_extra=0).reset_index(drop=True), answers[kept].reset_index(drop=True)


def load_model_labels(labeller: Labeller, codebook: Codebook, ids: pd.Series) -> Labelled:
    stored = ModelLabel.objects.filter(labeller=labeller).order_by("pk").values_list("text", "values")
    keys, answers, forms = _read_rows(raw_rows(stored), ["text"], codebook)
    given = {pair for form in forms for pair in form.items()}
    columns = codebook.columns
    unread = {key for key, value in given if key not in columns or value not in columns[key].stored_values}
    labels = _last_by_text(keys, answers, ids)
    for key, column in columns.items():
        if condition := column.question.condition:  # A newer file may have taken back the label before it.
            opener, value = condition
            labels[key] = labels[key].where(labels[opener] == columns[opener].to_frame_value(value))
    return Labelled(labels, sorted(unread))


def answers_frame(
    rows: Iterable[tuple[Any, ...]], keys: Sequence[str], codebook: Codebook
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Split rows of whole-number keys and a last cell of JSON values into a frame of keys and a frame of answers."""
    return _read_rows(rows, keys, codebook)[:2]


def _read_rows(
    rows: Iterable[tuple[Any, ...]], keys: Sequence[str], codebook: Codebook
) -> tuple[pd.DataFrame, pd.DataFrame, list[Values]]:
    """The two frames of `answers_frame`, and the distinct forms."""
    numbers, forms = array("q"), dict[str, int]()
    for row in rows:
        numbers.extend(row[:-1])
        numbers.append(forms.setdefault(row[-1], len(forms)))
    table = np.asarray(numbers).reshape(-1, len(keys) + 1)
    # Raters send far fewer distinct forms than ratings, so each is parsed once.
    parsed = [json.loads(form) for form in forms]
    answers = {
        key: _cells(column, [form.get(key) for form in parsed])[table[:, -1]]
        for key, column in codebook.columns.items()
    }
    return pd.DataFrame(table[:, :-1], columns=list(keys), copy=False), pd.DataFrame(answers, copy=False), parsed


def _cells(column: Column, stored: list[Any]) -> Any:
    values = [column.to_frame_value(value) for value in stored]
    if column.is_choice:
        return pd.Categorical(values, categories=column.frame_values)
    return np.array(values, dtype="float32" if column.is_tick else "float64")


def _one_round_per_label(
    keys: pd.DataFrame, answers: pd.DataFrame, needed: dict[int, int], codebook: Codebook
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A text's ratings come from the newest round that completed it, else from the newest that rated it.

    A label that they leave out, as a file of just one new label does, comes from the newest round that completed it.
    """
    text, turn, seats = keys["text"], [keys["text"], keys["round"]], keys["round"].map(needed)
    rank = keys["round"] + ((1 - keys["is_extra"]).groupby(turn).transform("sum") >= seats) * (max(needed) + 1)
    main = rank == rank.groupby(text).transform("max")
    for key, column in codebook.columns.items():
        if condition := column.question.condition:  # A follow-up comes from the same round as the label before it.
            answers[key] = answers[key].where(answers[condition[0]].notna())
            continue
        given = answers[key].notna()
        left_out = ~(given & main).groupby(text).transform("any")
        spare = keys["round"].where(left_out & (given.groupby(turn).transform("sum") >= seats))
        answers[key] = answers[key].where(main | (spare == spare.groupby(text).transform("max")))
    kept = main | answers.notna().any(axis=1)
    return keys[kept].reset_index(drop=True), answers[kept].reset_index(drop=True)


def _adjudications(
    study: Study, codebook: Codebook, keys: pd.DataFrame, answers: pd.DataFrame, ids: pd.Series, raters: pd.Series
) -> pd.DataFrame:
    """The decisions that stand. One lapses once the ratings that count are too few, agree, or are a later round's.

    One that only accepted the majority also lapses with that majority.
    """
    stored = Adjudication.objects.filter(round__study=study).order_by("pk")
    rows = list(raw_rows(stored.values_list("text", "round", "values", "accepted")))
    turns, decided = answers_frame((row[:-1] for row in rows), ["text", "round"], codebook)
    accepted = [json.loads(row[-1]) for row in rows]
    # Each rating that a decision concerns, and the row of that decision.
    near = keys.loc[keys["text"].isin(turns["text"]), ["text", "round"]]
    decision = pd.MultiIndex.from_frame(turns).get_indexer(pd.MultiIndex.from_frame(near))
    concerned, decision = answers.loc[near.index[decision >= 0]], decision[decision >= 0]
    needed = raters.reindex(turns["text"]).to_numpy()
    for key, column in codebook.columns.items():
        votes = concerned[key].groupby(decision).agg(["count", "nunique"]).reindex(turns.index, fill_value=0)
        agrees = concerned[key].array == decided[key].array.take(decision)
        is_majority = 2 * np.bincount(decision[agrees], minlength=len(turns)) > votes["count"]
        is_own = np.array([key not in columns for columns in accepted], dtype=bool)
        is_disputed = (votes["count"] >= column.answers_needed(needed)) & (votes["nunique"] > 1)
        decided[key] = decided[key].where(is_disputed & (is_own | is_majority))
    standing = decided.notna().any(axis=1)
    return _last_by_text(turns[standing], decided[standing], ids)


def _last_by_text(keys: pd.DataFrame, answers: pd.DataFrame, ids: pd.Series) -> pd.DataFrame:
    answers = answers.groupby(keys["text"]).last()
    return pd.DataFrame({"id": ids.reindex(answers.index), **answers}, copy=False).reset_index(drop=True)


def as_written(frame: pd.DataFrame, codebook: Codebook) -> pd.DataFrame:
    """Answers as a labels file holds them: 1 or 0, or a choice's key."""
    changed: dict[str, Any] = {}
    for key, column in codebook.columns.items():
        for name in [name for name in (key, f"{key}_raters") if name in frame]:
            if column.is_tick:
                changed[name] = frame[name].astype("Int8")
            elif isinstance(column, ScaleColumn):
                steps = {points: step for step, points in column.points.items()}
                changed[name] = frame[name].astype("float64").map(steps).astype("str")
    return with_columns(frame, changed)
