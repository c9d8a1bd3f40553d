"""The tables of texts and labels. Each function's first line describes it to users."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from labeling.codebook import Codebook
from labeling.errors import Conflict
from labeling.models import Rating, Skip, Study
from labeling.tables.options import Options
from labeling.tables.table import Table, from_frame
from labeling.tables.texts import check_column, text_columns, text_rows

if TYPE_CHECKING:
    import pandas as pd

    from labeling.tables.frames import StudyData


def texts(study: Study, options: Options) -> Table:
    """Every text, with its place and all the columns of its file."""
    columns = text_columns(study)
    for name in options.where:
        check_column(study, name)
    read = list(dict.fromkeys([*columns, *options.where]))
    wanted = [(read.index(name), value) for name, value in options.where.items()]
    rows = (row for _, row in text_rows(study, read) if all(row[n] == value for n, value in wanted))
    return Table(columns, (row[: len(columns)] for row in rows))


def ratings(study: Study, options: Options) -> Table:
    """Each rating that counts, with a column per label."""
    data = _load(study, options)
    frame = as_written(data.ratings, data.codebook)
    if data.simulated:
        frame["simulated"] = frame["rater"].isin(data.simulated_raters)
    return from_frame(frame)


def majority(study: Study, options: Options) -> Table:
    """Each rated text, with the raters' majority and the votes for every label."""
    data = _load(study, options)
    return beside_texts(study, data, as_written(majority_frame(data, options), data.codebook))


def merged(study: Study, options: Options) -> Table:
    """Every text, with the raters' majority where they have finished it and otherwise the model's label."""
    import numpy as np
    import pandas as pd

    data = _load(study, options, model_labels=True)
    name = options.with_model_from(list(data.model_labels)).model
    ids, codebook = data.texts["id"], data.codebook
    human = as_written(majority_frame(data, options), codebook).set_index("id").reindex(ids)
    model = as_written(data.model_labels.get(name, data.ratings[:0]), codebook).set_index("id").reindex(ids)
    text, needed = pd.Index(ids).get_indexer(data.ratings["id"]), data.raters
    columns = {}
    for key in codebook.columns:
        # A tie is the raters' answer too: the model does not get to break it.
        given = np.bincount(text[data.ratings[key].notna()], minlength=len(ids))
        by_raters = (needed <= given) | human[key].notna()
        columns[key] = human[key].where(by_raters, model[key])
        source = np.select([by_raters, model[key].notna()], [1, 2], 0)
        columns[f"{key}_source"] = pd.Categorical.from_codes(source, ["", "human", "model"])
    return beside_texts(study, data, pd.DataFrame(columns, index=human.index, copy=False).reset_index())


def agreement(study: Study, options: Options) -> Table:
    """How well the raters agree on each label, with intervals."""
    import pandas as pd

    from labeling.rating.agreement import latest, measure

    snapshot = None if options.where or options.cluster else latest(study)
    if snapshot is None or snapshot.fingerprint != study.fingerprint():
        data = _load(study, options)
        return from_frame(measure(data), simulated=data.simulated)
    frame = pd.DataFrame(snapshot.rows, columns=snapshot.columns)
    return from_frame(
        frame.astype({name: float for name in frame if frame[name].isna().all()}), simulated=snapshot.simulated
    )


def model_labels(study: Study, options: Options) -> Table:
    """The labels that each model gave."""
    import pandas as pd

    data = _load(study, options, model_labels=True)
    names = [options.with_model_from(list(data.model_labels)).model] if options.model else list(data.model_labels)
    frames = [data.model_labels[name].assign(labelled_by=name) for name in names]
    frame = pd.concat(frames or [data.ratings[:0].assign(labelled_by="")])
    return from_frame(as_written(frame[["id", "labelled_by", *data.codebook.columns]], data.codebook))


def rating_history(study: Study, options: Options) -> Table:
    """Every rating ever stored, with its time: also corrected, late and excluded ones."""
    keys = list(
        dict.fromkeys(key for version in study.codebooks.order_by("version") for key in version.content.columns)
    )
    stored = Rating.objects.filter(round__study=study).order_by("pk")
    fields = ["text__key", "member__name", "round__number", "state", "member__status", "member__simulated", "batch"]

    def rows() -> Iterator[list[object]]:
        for row in stored.values_list(*fields, "created_at", "seconds", "values").iterator():
            key, rater, round, state, status, simulated, batch, at, seconds, values = row
            state = "excluded" if status == "excluded" and state != Rating.State.SUPERSEDED else state
            origin = "simulated" if simulated else "imported" if batch else "queue"
            answers = [str(values.get(name, "")) for name in keys]
            yield [key, rater, round, state, origin, at.isoformat(timespec="seconds"), seconds, *answers]

    about = ["rating_round", "rating_state", "rating_origin", "rating_time", "rating_seconds"]
    return Table(
        ["id", "rater", *about, *keys],
        _filtered(study, options, rows()),
        {"rating_round": int, "rating_seconds": float},
    )


def skips(study: Study, options: Options) -> Table:
    """The texts that raters skipped or flagged, and why."""
    stored = Skip.objects.filter(round__study=study).order_by("pk")
    rows = stored.values_list("text__key", "member__name", "round__number", "reason", "note").iterator()
    return Table(["id", "rater", "round", "reason", "note"], _filtered(study, options, rows), {"round": int})


TABLES: dict[str, Callable[[Study, Options], Table]] = {
    table.__name__: table
    for table in (texts, ratings, majority, merged, agreement, model_labels, rating_history, skips)
}


def _load(study: Study, options: Options, *, model_labels: bool = False) -> "StudyData":
    from labeling.tables.frames import load_selection

    return load_selection(study, options, model_labels=model_labels)


def _filtered(study: Study, options: Options, rows: Iterable[Sequence[object]]) -> Iterable[Sequence[object]]:
    """The rows whose first cell is the id of a text that `options.where` keeps."""
    if not options.where:
        return rows
    ids = {row[0] for row in texts(study, options).rows}
    return (row for row in rows if row[0] in ids)


def majority_frame(data: "StudyData", options: Options) -> "pd.DataFrame":
    from labeling import reliability

    return reliability.majority(
        data.ratings, data.codebook, data.raters, adjudications=data.adjudications, method=options.consensus
    )


def as_written(frame: "pd.DataFrame", codebook: Codebook) -> "pd.DataFrame":
    """Answers as a labels file holds them: 1 or 0, or a choice's key."""
    changed: dict[str, Any] = {}
    for key, column in codebook.columns.items():
        for name in {key, f"{key}_raters"} & set(frame.columns):
            if column.kind == "many":
                changed[name] = frame[name].astype("Int8")
            elif column.kind == "scale":
                steps = {points: step for step, points in column.question.points.items()}
                changed[name] = frame[name].astype("float64").map(steps).astype("str")
    return frame.assign(**changed)


def beside_texts(study: Study, data: "StudyData", labels: "pd.DataFrame") -> Table:
    """Stream the texts that `labels` has a row for, each followed by that row."""
    import pandas as pd

    keys = data.texts.index[pd.Index(data.texts["id"]).get_indexer(labels["id"])]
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

    # A file's own column may share its name with a label.
    names = list(columns)
    for position, name in enumerate(columns):
        while name in right.columns or name in names[:position] + names[position + 1 :]:
            name = names[position] = f"{name}_in_file"
    return Table(names + right.columns, rows(), right.types)
