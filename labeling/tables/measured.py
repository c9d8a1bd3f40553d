"""Columns that another app works out from the texts. It adds a `Measurer` here from its own `text_columns` module."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cache
from typing import Any

from django.db.models.expressions import Combinable
from django.utils.module_loading import autodiscover_modules

from labeling.models import Study


@dataclass(frozen=True)
class MeasuredColumn:
    value: Combinable  # in a query of `Text`; null where a text has none
    cell: Callable[[Any], str]  # writes a value that is not null
    is_continuous: bool = False  # Hardly two texts share a value, so forms do not offer it for grouping.


@dataclass(frozen=True)
class Measurer:
    """Whatever changes its values must call `mark_results_stale`."""

    names: Collection[str]  # of every column that it can give
    columns: Callable[[Study], dict[str, MeasuredColumn]]  # those that the study has
    warning: Callable[[Study], str]  # about texts that it has not reached, or ""


MEASURERS: list[Measurer] = []


@cache
def all_measurers() -> list[Measurer]:
    autodiscover_modules("text_columns")
    return MEASURERS


def measurable_names() -> list[str]:
    return [name for measurer in all_measurers() for name in measurer.names]
