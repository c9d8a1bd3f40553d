"""The analysis options as a request's address holds them. Each link carries them on."""

from dataclasses import asdict, dataclass
from functools import cache
from typing import Any
from urllib.parse import urlencode

from django.http import QueryDict
from django.urls import reverse

from analysis.display.words import Link
from analysis.findings.results import MAX_SPLITS
from analysis.findings.selection import SCOPES, SOURCES
from analysis.hypotheses.controls import check_controls
from labeling.errors import UserError
from labeling.models import Study
from labeling.tables.options import DEFAULTS, Options, read_filters
from labeling.tables.subsets import model_names
from labeling.tables.texts import check_column, group_columns


@dataclass(frozen=True)
class OptionsForm:
    """For analysis/options.html."""

    options: Options
    is_default: bool
    columns: list[str]
    splits: list[str]
    filters: list[tuple[str, list[str]]]  # each column that is not yet filtered by, with its values
    models: list[str]
    has_rounds: bool
    has_imported_sample: bool


def read_options(study: Study, query: QueryDict) -> Options:
    given: dict[str, Any] = {name: query[name] for name in asdict(DEFAULTS) if name != "where" and query.get(name)}
    given["control"] = list(dict.fromkeys(filter(None, query.getlist("control"))))
    try:
        given["epsilon"] = float(given.get("epsilon", DEFAULTS.epsilon))
    except ValueError:
        raise UserError(f"epsilon must be a number, not {given['epsilon']!r}.") from None
    # A browser sends every line break of a form as CRLF.
    where = read_filters(pair.replace("\r\n", "\n") for pair in query.getlist("where") if pair)
    options = Options(**given, where=where)
    for name in options.columns:
        check_column(study, name)
    if options.control:
        check_controls(study, options.control)
    return options


def read_selection(query: QueryDict) -> dict[str, str]:
    """The `source` and `scope`, where they are given. They choose what is shown, and change no number."""
    chosen = {name: query.get(name, "") for name in ("source", "scope")}
    for name, allowed in (("source", SOURCES), ("scope", SCOPES)):
        if chosen[name] not in ("", *allowed):
            raise UserError(f"{name} must be one of {', '.join(allowed)}, not {chosen[name]!r}.")
    return {name: value for name, value in chosen.items() if value}


def query_pairs(options: Options) -> list[tuple[str, str]]:
    """The options that are not the default."""
    usual = asdict(DEFAULTS)
    chosen = {name: value for name, value in asdict(options).items() if name != "where" and value != usual[name]}
    pairs = [
        (name, str(one)) for name, value in chosen.items() for one in (value if isinstance(value, list) else [value])
    ]
    return pairs + [("where", f"{column}={value}") for column, value in options.where.items()]


def linker(study: Study, options: Options) -> Link:
    pairs = query_pairs(options)

    @cache  # A page by country has thousands of links, to a few routes.
    def path_of(route: str) -> str:
        return reverse(route, args=[study.slug])

    def link(route: str, **query: str) -> str:
        return f"{path_of(route)}?{urlencode([*pairs, *query.items()])}".removesuffix("?")

    return link


def options_form(study: Study, options: Options, columns: dict[str, list[str]] | None) -> OptionsForm:
    """`columns` have their values, which only a stored result knows."""
    if columns is None:
        columns = {name: [] for name in group_columns(study) if name not in ("id", "place")}
    chosen = [options.by, options.cluster, options.split, options.strata]
    return OptionsForm(
        options=options,
        is_default=options == DEFAULTS,
        columns=list(dict.fromkeys(filter(None, [*columns, "place", *chosen]))),
        splits=[name for name, values in columns.items() if 1 < len(values) <= MAX_SPLITS or name == options.split],
        filters=[(name, values) for name, values in columns.items() if len(values) > 1 and name not in options.where],
        models=model_names(study),
        has_rounds=study.round.number > 1,
        has_imported_sample=bool(options.strata) or study.batches.filter(published=True, random_sample=True).exists(),
    )
