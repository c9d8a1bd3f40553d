"""The texts that a study lacks because their requests failed."""

from collections.abc import Iterator

from labeling import geo
from labeling.llm.plans import Site
from labeling.llm.replies import OUTCOMES
from labeling.models import Batch, Place, Run, Study
from labeling.runs.run_requests import failures, plan_of
from labeling.studies import places
from labeling.tables.texts import PLACE_COLUMNS, TEMPLATE, name_pattern, place_names


def failed_texts(study: Study) -> Iterator[dict[str, str]]:
    """The cells that each would have had, and its `cause`. A run that has no text in the study is no part of it."""
    in_study = study.batches.filter(published=True, kind=Batch.Kind.TEXTS).values_list("summary", flat=True)
    numbers = {summary["run"] for summary in in_study if "run" in summary}
    for run in study.runs.filter(kind=Run.Kind.GENERATE, number__in=numbers).order_by("number"):
        if not (failed := list(failures(run).order_by("number").values_list("number", "outcome"))):
            continue
        plan = plan_of(run)
        about = _Places(study, {plan.request(number).site for number, _ in failed})
        for number, outcome in failed:
            request = plan.request(number)
            cells = {"id": run.request_id(number), "run": str(run.number), "model": run.model, "task": request.task}
            cells |= request.columns | about.cells(request.site, request.messages[-1]["content"])
            yield cells | {"cause": OUTCOMES[outcome].lower()}


class _Places:
    """A place whose every request failed has no row, so it is looked up without being stored."""

    def __init__(self, study: Study, sites: set[Site]) -> None:
        self.groupings, stored = list(study.groupings.all()), list(study.places.all())
        towns = {place.given_place: place for place in stored}
        listed = places.preview(study, (("", "", site.place) for site in sites if not site.geonames_id))
        self.by_site: dict[Site, Place | None] = {}
        for site in sites:
            if site.geonames_id:
                town = places.town(study, geo.Resolution("resolved", site.city, site.geonames_id, site.country))
                self.by_site[site] = towns.setdefault(town.given_place, town)
            else:
                self.by_site[site] = listed["", "", site.place]
        unstored = {id(place): place for place in self.by_site.values() if place and not place.pk}
        for number, place in enumerate(unstored.values(), start=1):
            place.pk = -number
        self.names = place_names([*stored, *unstored.values()])

    def cells(self, site: Site, prompt: str) -> dict[str, str]:
        cells = {"prompt": prompt, TEMPLATE: prompt}
        if place := self.by_site[site]:
            cells |= {name: getattr(place, name) for name in PLACE_COLUMNS} | {"place": self.names.get(place.pk, "")}
            cells |= {grouping.name: grouping.group_of(place) for grouping in self.groupings}
            if pattern := name_pattern(place):
                cells[TEMPLATE] = pattern.sub("[place]", prompt)
        return cells
