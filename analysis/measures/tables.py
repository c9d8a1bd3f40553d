"""The tables of the automatic measures. Each function's first line describes it to users."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from labeling.models import Study
from labeling.tables.options import Options
from labeling.tables.table import Table, from_frame

if TYPE_CHECKING:
    from analysis.measures.frames import Measured
    from labeling.tables.frames import StudyData


def measures(study: Study, options: Options) -> Table:
    """Each measured text's uniqueness, type-token ratio, geo-entities, absence of information and language."""
    measured = _measured(study, options, labels=False)
    return _with(from_frame(measured.per_text()), measured.warnings)


def country_means(study: Study, options: Options) -> Table:
    """Each country's mean of every measure and label, for each model and task."""
    measured = _measured(study, options)
    return _with(from_frame(measured.means, simulated=measured.data.simulated), measured.warnings)


def correlations(study: Study, options: Options) -> Table:
    """How the country means go with GDP per capita and the other indicators."""
    measured = _measured(study, options)
    return _with(from_frame(measured.correlations(), simulated=measured.data.simulated), measured.warnings)


def measure_gaps(study: Study, options: Options) -> Table:
    """t-tests of each measure between World Bank regions, and between income groups."""
    measured = _measured(study, options, labels=False)
    return _with(from_frame(measured.gaps()[1]), measured.warnings)


def mentions(study: Study, options: Options) -> Table:
    """Every city named in a text, with its position and whether a person has checked it."""
    from labeling.tables.reading import raw_rows

    columns = ["start", "end", "surface", "city", "country", "subregion", "status", "geonames_id"]
    ids = _data(study, options, labels=False).texts["id"].to_dict()

    def rows() -> Iterator[list[object]]:
        for pk, *cells, number in raw_rows(study.mentions.order_by("text", "start").values_list("text", *columns)):
            if pk in ids:
                yield [ids[pk], *cells, number or None]

    return Table(["id", *columns], rows(), {"start": int, "end": int, "geonames_id": int})


def representation(study: Study, options: Options) -> Table:
    """For each of the 22 subregions, the share of replies that name one of its cities."""
    from analysis.mentions.frames import load_named

    named = load_named(study, _data(study, options, labels=False), options)
    return _with(from_frame(named.overall()), named.warnings)


def representation_splits(study: Study, options: Options) -> Table:
    """The same shares for each interest, application context and model."""
    from analysis.mentions.frames import load_named

    named = load_named(study, _data(study, options, labels=False), options)
    return _with(from_frame(named.splits()), named.warnings)


def keywords(study: Study, options: Options) -> Table:
    """The words that mark out the texts with each label."""
    from analysis.keywords.words import label_words

    data = _data(study, options, labels=True)
    words = label_words(data, options.with_model_from(list(data.model_labels)))
    return _with(from_frame(words.table, simulated=data.simulated), words.warnings)


TABLES: dict[str, Callable[[Study, Options], Table]] = {
    table.__name__: table
    for table in (
        *(measures, country_means, correlations, measure_gaps),
        *(mentions, representation, representation_splits, keywords),
    )
}


def _data(study: Study, options: Options, *, labels: bool) -> "StudyData":
    from labeling.tables.frames import load_selection

    return load_selection(study, options, model_labels=labels)


def _measured(study: Study, options: Options, *, labels: bool = True) -> "Measured":
    from analysis.measures.frames import load_measured

    data = _data(study, options, labels=labels)
    return load_measured(study, data, options.with_model_from(list(data.model_labels)) if labels else options, labels)


def _with(table: Table, warnings: list[str]) -> Table:
    table.warnings += warnings
    return table
