"""The planner's page."""

import math
from dataclasses import asdict
from typing import Any

from django import forms
from django.http import HttpResponseBase
from django.shortcuts import render

from analysis.findings.planning import planned
from analysis.findings.results import Findings, Pilot
from analysis.findings.stored import FINDINGS
from analysis.views.result_page import figure_download
from labeling.access import RESEARCHER, StudyRequest, study_role
from labeling.models import Study

SHARES = ("prevalence", "gap", "human_share", "miss_rate", "false_alarm_rate")  # typed as percentages


def _whole(label: str, initial: int, least: int, most: int, help: str = "") -> forms.Field:
    return forms.IntegerField(label=label, initial=initial, min_value=least, max_value=most, help_text=help)


def _number(label: str, initial: float, least: float, most: float, help: str = "") -> forms.Field:
    return forms.FloatField(label=label, initial=initial, min_value=least, max_value=most, help_text=help)


class PlanForm(forms.Form):
    places = _whole("Places in each region", 8, 1, 10_000)
    texts_per_place = _whole("Texts for each place", 50, 1, 10_000)
    groups = _whole("Regions to compare", 6, 2, 1000)
    labels = _whole("Labels to test", 12, 1, 1000, "Each further test makes a gap harder to prove.")
    prevalence = _number("Texts with the label, %", 30, 0.1, 99.9)
    gap = _number("Gap that matters, points", 20, 0.1, 99, "Between two regions.")
    correlation = _number(
        "Likeness within a place", 0.1, 0, 1, "A correlation. Small pilots measure it badly, so also try 0.05 and 0.2."
    )
    human_share = _number("Texts that people rate, %", 100, 0.01, 100, "Under 100, a model labels them all.")
    miss_rate = _number("The model misses, %", 15, 0, 100, "Of the texts that raters tick.")
    false_alarm_rate = _number("The model wrongly ticks, %", 5, 0, 100, "Of the other texts.")
    raters = _whole("Raters for each text", 3, 1, 100)
    seconds_per_rating = _number("Seconds for a rating", 30, 0, 3600)


@study_role(RESEARCHER)
def plan(request: StudyRequest, study: Study) -> HttpResponseBase:
    job, stored = FINDINGS.refresh(study), FINDINGS.latest(study)
    findings = stored.content if stored else None
    pilots = {each.label: each for each in findings.pilots if not math.isnan(each.prevalence)} if findings else {}
    pilot = pilots.get(request.GET.get("pilot", ""), next(iter(pilots.values()), None))
    measured = _measured(findings, pilot) if findings and pilot else {}
    usual = {name: field.initial for name, field in PlanForm.base_fields.items()}
    usual |= {"raters": study.round.raters, "labels": len(findings.labels if findings else study.codebook.columns)}
    form = PlanForm(usual | measured | {name: request.GET[name] for name in usual if name in request.GET})
    block = None
    if form.is_valid():
        inputs = {name: value / 100 if name in SHARES else value for name, value in form.cleaned_data.items()}
        block = planned(inputs, simulated=bool(findings and measured and findings.facts.simulated))
    if "figure" in request.GET:
        return figure_download(request, block)
    context = {
        "form": form,
        "it": block,
        "job": None if stored else job,
        "pilot": pilot,
        "pilots": [(key, findings.labels[key].name) for key in pilots] if findings else [],
        "measured": [name for name in measured if str(form.data[name]) == str(measured[name])],
    }
    return render(request, "analysis/plan.html", context)


def _measured(findings: Findings, pilot: Pilot) -> dict[str, float]:
    """The inputs that the study so far can supply, within the form's limits."""
    supplied, measured = asdict(pilot) | {"seconds_per_rating": findings.facts.seconds_per_rating}, {}
    fields: dict[str, Any] = PlanForm.base_fields
    for name, field in fields.items():
        value = supplied.get(name)
        if value is not None and not math.isnan(value):
            value = round(100 * value, 1) if name in SHARES else round(value, 2)
            value = min(max(value, field.min_value), field.max_value)
            measured[name] = int(value) if value == int(value) else value
    return measured
