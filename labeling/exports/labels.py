"""The tables of texts and labels."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING

from labeling.errors import Conflict
from labeling.models import Member, Rating, Skip
from labeling.rating.agreement import AGREEMENT, agreement_frame
from labeling.tables import explanations
from labeling.tables.subsets import Subset
from labeling.tables.table import Table, from_frame
from labeling.tables.texts import text_columns, text_rows
from labeling.tables.wide import with_columns

if TYPE_CHECKING:
    import pandas as pd

UNCORRECTED = "uncorrected model labels: do not test"
NOT_FOR_TESTING = (
    "The table `merged` holds a model's labels as they are, so a test on it can find gaps that the model invented. "
    "The corrected estimates are the rows of `prevalence` and `contrasts` whose source is `merged`."
)
BY_MAJORITY = "A cell holds one answer, so here the models' label is their majority, and is empty where they tie."


def texts(subset: Subset) -> Table:
    """Every text, with its place and all the columns of its file."""
    columns, chosen = text_columns(subset.study), subset.chosen
    return Table(columns, (row for pk, row in text_rows(subset.study, columns) if chosen is None or pk in chosen))


def ratings(subset: Subset) -> Table:
    """Each rating that counts, with a column per label."""
    frame = ratings_frame(subset)
    if keys := [question.key for question in subset.human_data.codebook.free_questions]:
        stored = explanations.with_free_answers(subset.study)
        rows = explanations.in_results(subset, stored, "text__key", "member__name", "free_answers")
        written = {(text, rater): answers for text, rater, answers in rows}
        forms = [written.get(form) or {} for form in zip(frame["id"], frame["rater"], strict=True)]
        frame = with_columns(frame, {key: [form.get(key, "") for form in forms] for key in keys})
    return from_frame(frame)


def ratings_for_report(subset: Subset) -> Table:
    """A report is passed around, and a free answer may say who wrote it."""
    return from_frame(ratings_frame(subset))


def majority(subset: Subset) -> Table:
    """Each rated text, with the raters' majority and the votes for every label."""
    return _beside_texts(subset, _majority_frame(subset))


def merged(subset: Subset) -> Table:
    """Not for testing: the raters' majority where there is one, else the model's label, with its errors uncorrected."""
    import numpy as np
    import pandas as pd

    from labeling.reliability.labels import is_among, look_up
    from labeling.tables.answers import as_written
    from labeling.tables.scores import raters_speak_for

    data = subset.data
    ids, codebook = pd.Index(data.texts["id"]), data.codebook
    by_models = subset.correcting_labels
    model = look_up(as_written(_models_majority(subset), codebook).set_index("id"), ids)
    human = look_up(_majority_frame(subset).set_index("id"), ids)
    columns, by_model = {}, np.full(len(ids), False)
    for key in codebook.columns:
        by_raters = raters_speak_for(data, key)
        columns[key] = human[key].where(by_raters, model[key])
        is_labelled = np.full(len(ids), False)
        for labels in by_models.values():
            is_labelled |= is_among(ids, labels["id"][labels[key].notna()])
        source = np.select([by_raters, is_labelled], [1, 2], 0)
        columns[f"{key}_source"] = pd.Categorical.from_codes(source, ["", "human", "model"])
        if len(by_models) > 1 and codebook.columns[key].is_scale:
            columns[f"{key}_model_mean"] = model[f"{key}_mean"]
        by_model |= source == 2
    columns["merged_caution"] = pd.Categorical.from_codes(by_model.astype(int), ["", UNCORRECTED])
    table = _beside_texts(subset, pd.DataFrame({"id": ids, **columns}, index=ids, copy=False))
    if by_model.any():
        table.warnings.append(NOT_FOR_TESTING)
        if len(by_models) > 1:
            table.warnings.append(BY_MAJORITY)
    return table


def agreement(subset: Subset) -> Table:
    """How well the raters agree on each label, with intervals."""
    import pandas as pd

    has_usual_unit = subset.options.cluster == subset.study.unit_column
    has_usual_ratings = (subset.options.rounds, subset.options.rated_by) == ("all", "usual")
    is_whole_study = not subset.options.where and has_usual_unit and has_usual_ratings
    stored = AGREEMENT.latest(subset.study) if is_whole_study else None
    if stored is None or not stored.is_current:
        return from_frame(agreement_frame(subset), simulated=subset.human_data.simulated)
    frame = pd.DataFrame(map(asdict, stored.content.rows))
    undefined = [name for name in frame if frame[name].isna().all()]
    return from_frame(frame.astype(dict.fromkeys(undefined, float)), simulated=stored.content.simulated)


def model_labels(subset: Subset) -> Table:
    """The labels that each model gave."""
    import pandas as pd

    from labeling.tables.answers import as_written

    data = subset.data
    frames = [with_columns(data.model_labels[name], {"labelled_by": name}) for name in subset.models]
    frame = pd.concat(frames or [with_columns(data.ratings[:0], {"labelled_by": ""})])
    return from_frame(as_written(frame[["id", "labelled_by", *data.codebook.columns]], data.codebook))


def rating_history(subset: Subset) -> Table:
    """Every rating ever stored, with its time: also corrected, late and excluded ones."""
    versions = subset.study.codebooks.order_by("version")
    keys = list(dict.fromkeys(key for version in versions for key in version.content.columns))
    keys += [key for key in explanations.free_questions(subset.study) if key not in keys]
    stored = Rating.objects.filter(round__study=subset.study).order_by("pk")
    fields = ["text__key", "member__name", "round__number", "state", "member__status", "member__simulated", "batch"]

    def rows() -> Iterator[list[object]]:
        for row in stored.values_list(*fields, "created_at", "seconds", "values", "free_answers").iterator():
            key, rater, round, state, status, simulated, batch, at, seconds, values, free_answers = row
            values |= free_answers or {}
            if status == Member.Status.EXCLUDED and state != Rating.State.SUPERSEDED:
                state = "excluded"
            origin = "imported" if batch else "queue"
            if simulated:
                origin = "simulated"
            answers = [str(values.get(name, "")) for name in keys]
            yield [key, rater, round, state, origin, at.isoformat(timespec="seconds"), seconds, *answers]

    about = ["rating_round", "rating_state", "rating_origin", "rating_time", "rating_seconds"]
    types: dict[str, type] = {"rating_round": int, "rating_seconds": float}
    return Table(["id", "rater", *about, *keys], only_chosen(subset, rows()), types)


def skips(subset: Subset) -> Table:
    """The texts that raters skipped or flagged, and why."""
    stored = Skip.objects.filter(round__study=subset.study).order_by("pk")
    rows = stored.values_list("text__key", "member__name", "round__number", "reason", "note").iterator()
    return Table(["id", "rater", "round", "reason", "note"], only_chosen(subset, rows), {"round": int})


def only_chosen(subset: Subset, rows: Iterable[Sequence[object]], id_at: int = 0) -> Iterable[Sequence[object]]:
    """The rows about texts that the filter keeps. `id_at` is the position of the cell that names the text."""
    if subset.chosen is None:
        return rows
    ids = set(subset.chosen.values())
    return (row for row in rows if row[id_at] in ids)


def ratings_frame(subset: Subset) -> "pd.DataFrame":
    from labeling.tables.answers import as_written

    data = subset.human_data
    frame = as_written(data.ratings, data.codebook)
    if data.simulated:
        frame = with_columns(frame, {"simulated": frame["rater"].isin(data.simulated_raters)})
    return frame


def _majority_frame(subset: Subset) -> "pd.DataFrame":
    from labeling import reliability
    from labeling.tables.answers import as_written

    data, method = subset.human_data, subset.options.consensus
    frame = reliability.majority(
        data.ratings, data.codebook, data.raters, adjudications=data.adjudications, method=method
    )
    return as_written(frame, data.codebook)


def _models_majority(subset: Subset) -> "pd.DataFrame":
    import pandas as pd

    from labeling import reliability

    data, frames = subset.data, subset.correcting_labels
    if len(frames) < 2:
        return next(iter(frames.values()), data.ratings[:0])
    votes = pd.concat([with_columns(labels, {"rater": name}) for name, labels in frames.items()], ignore_index=True)
    return reliability.majority(votes, data.codebook, 1)


def _beside_texts(subset: Subset, labels: "pd.DataFrame") -> Table:
    """Stream the texts that `labels` has a row for, each followed by that row."""
    import pandas as pd

    from labeling.reliability.labels import positions_in

    study, data = subset.study, subset.human_data
    keys = data.texts.index[positions_in(pd.Index(data.texts["id"]), pd.Index(labels["id"]))]
    order = keys.argsort()
    right = from_frame(labels.drop(columns="id").take(order), simulated=data.simulated)
    columns = text_columns(study)

    def rows() -> Iterator[list[object]]:
        stream = text_rows(study, columns)
        for key, cells in zip(keys[order].tolist(), right.rows, strict=True):
            # Both sides are in the order of the primary key. A text is gone only if its import was just undone.
            row = next((row for pk, row in stream if pk == key), None)
            if row is None:
                raise Conflict("Texts were removed during the export. Export the table again.")
            yield [*row, *cells]

    return Table(_apart_from(columns, right.columns) + right.columns, rows(), right.types)


def _apart_from(columns: list[str], labels: list[str]) -> list[str]:
    """A file's own column may share its name with a label, and is then renamed."""
    taken, names = {*columns, *labels}, []
    for name in columns:
        if name in labels:
            while name in taken:
                name = f"{name}_in_file"
            taken.add(name)
        names.append(name)
    return names
