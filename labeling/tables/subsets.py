"""The part of a study that some options choose, which every table and result is computed from."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, wraps
from typing import TYPE_CHECKING, Any, TypeVar

from django.db.models import Exists, OuterRef

from labeling.db import read_snapshot
from labeling.errors import Conflict
from labeling.models import ModelLabel, Study
from labeling.tables.matching import Matches, texts_matching
from labeling.tables.measured import all_measurers
from labeling.tables.memory import keep_large_arrays_off_the_heap
from labeling.tables.options import Options
from labeling.tables.texts import measures_behind
from labeling.tables.units import default_options, unit_of
from labeling.wording import Unit

if TYPE_CHECKING:
    import pandas as pd

    from labeling.tables.frames import StudyData

Outcome = TypeVar("Outcome")


class Subset:
    """It loads each thing when it is first wanted, and keeps it. So a report's parts all rest on the same ratings."""

    def __init__(self, study: Study, options: Options | None = None) -> None:
        self.study, self.options = study, options or default_options(study)
        self.computed: dict[object, Any] = {}  # see `once`

    @property
    def chosen(self) -> dict[int, str] | None:
        """The ids of the texts that the filter keeps, by primary key. None if there is no filter."""
        return self._matches.ids if self.options.where else None

    @cached_property
    def warnings(self) -> list[str]:
        """Ways in which the options may not choose or group the texts as the user thinks."""
        unknown = self._matches.unknown if self.options.where else []
        warnings = [f"The filter names a value that no text has: {rule}." for rule in unknown]
        behind = measures_behind(self.study)
        for name in dict.fromkeys([*self.options.columns, *self.options.control]):
            for measurer in all_measurers():
                if behind.get(name) in measurer.names and (warning := measurer.warning(self.study)):
                    warnings.append(f"The column {name} comes from measuring the texts. {warning}")
        return warnings

    @cached_property
    def unit(self) -> Unit:
        return unit_of(self.study, self.options.cluster)

    @cached_property
    def _matches(self) -> Matches:
        return texts_matching(self.study, self.options.filter)

    @cached_property
    def data(self) -> "StudyData":
        return self._load(model_labels=True)

    @cached_property
    def human_data(self) -> "StudyData":
        """`data` without the cost of loading the models' labels."""
        return self.data if "data" in vars(self) else self._load(model_labels=False)

    @property
    def correcting_labels(self) -> dict[str, "pd.DataFrame"]:
        """The chosen models' labels by name, as the statistics take `model_labels`. Empty if the study has none."""
        labels = self.data.model_labels
        return {name: labels[name] for name in self.options.models_among(list(labels))}

    @property
    def model(self) -> str | list[str]:
        """Whose labels those are, in the form of `Options.model`."""
        return replace(self.options, model=list(self.correcting_labels)).model

    @property
    def models(self) -> list[str]:
        """For tables that can hold several: every model, unless the options name some."""
        return list(self.correcting_labels if self.options.model else self.data.model_labels)

    def _load(self, *, model_labels: bool) -> "StudyData":
        import pyarrow

        from labeling.tables.frames import load_study

        keep_large_arrays_off_the_heap()
        with read_snapshot():
            if self.study.rearrangements.exists():  # Callers wait for one to end, but another may have begun since.
                raise Conflict("A change to the study is still being carried out. Try again in a moment.")
            data = load_study(self.study, self.options, model_labels=model_labels)
            if self.chosen is not None:
                data = data.only(data.texts.index.isin(list(self.chosen)))
        # Loading leaves tens of megabytes of gaps in the heap, and this is the one portable way to give them back.
        pyarrow.default_memory_pool().release_unused()
        if "city" in (self.options.by, self.options.split):
            data = data.with_namesakes_apart()
        return data.clustered_by(self.options.cluster)


def once(compute: Callable[[Subset], Outcome]) -> Callable[[Subset], Outcome]:
    """Have a function of a subset run once for it, however many tables and sections use the outcome."""

    @wraps(compute)
    def remembered(subset: Subset) -> Outcome:
        if compute not in subset.computed:
            subset.computed[compute] = compute(subset)
        return subset.computed[compute]

    return remembered


def model_names(study: Study) -> list[str]:
    """The models whose labels the study holds."""
    labellers = study.labellers.filter(Exists(ModelLabel.objects.filter(labeller=OuterRef("pk"))))
    return list(labellers.order_by("name").values_list("name", flat=True))


def with_first_model(study: Study, options: Options) -> Options:
    """With several models and none chosen, a page shows the first and offers the others. A command must be told."""
    if not options.model and (names := model_names(study)):
        return replace(options, model=names[0])
    return options
