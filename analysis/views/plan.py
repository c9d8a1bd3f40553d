"""The planner's page."""

import math
import re
from dataclasses import asdict, replace
from typing import Any

from django import forms
from django.http import HttpResponseBase
from django.shortcuts import render

from analysis.findings.planning import Inputs, planned
from analysis.findings.results import Findings, Pilot
from analysis.findings.stored import FINDINGS
from analysis.hypotheses.recording import standing
from analysis.hypotheses.stating import MOST, REST, Stating
from analysis.models import RecordedHypothesis
from analysis.views.result_page import figure_download
from labeling.access import RESEARCHER, StudyRequest, study_role
from labeling.models import Study
from labeling.tables.units import default_options, unit_of
from labeling.wording import Unit

SHARES = ("prevalence", "gap", "human_share", "miss_rate", "false_alarm_rate")  # typed as percentages
TEST_FIELDS = ("versus", "expect", "gap", "hypotheses")
VERSUS = {REST: "All other groups", "group": "One other group"}
EXPECT = {"different": "Different", "higher": "Higher", "lower": "Lower", "same": "The same"}


def _whole(label: str, initial: int, least: int, most: int, help: str = "") -> forms.Field:
    return forms.IntegerField(label=label, initial=initial, min_value=least, max_value=most, help_text=help)


def _number(label: str, initial: float, least: float, most: float, help: str = "") -> forms.Field:
    return forms.FloatField(label=label, initial=initial, min_value=least, max_value=most, help_text=help)


class PlanForm(forms.Form):
    versus = forms.ChoiceField(label="Compare one group with", initial=REST, choices=VERSUS.items())
    expect = forms.ChoiceField(label="Expect it to be", initial="different", choices=EXPECT.items())
    gap = _number("Gap that matters, points", 20, 0.1, 99, "For “the same”, the margin.")
    hypotheses = _whole("Hypotheses stated", 0, 0, MOST, "With this one. 0 if it is not stated in advance.")
    places = _whole("Places in the group", 8, 1, 10_000)
    other_places = forms.IntegerField(
        label="Places it is compared with",
        required=False,
        min_value=1,
        max_value=100_000,
        help_text="In all. Leave it empty if the groups are of one size.",
    )
    texts_per_place = _whole("Texts for each place", 50, 1, 10_000)
    groups = _whole("Groups in the study", 6, 2, 1000, "Such as regions.")
    labels = _whole("Labels to test", 12, 1, 1000, "Each further test makes a gap harder to prove.")
    prevalence = _number("Texts with the label, %", 30, 0.1, 99.9, "In the places it is compared with.")
    correlation = _number(
        "Likeness within a place", 0.1, 0, 1, "A correlation. The higher it is, the more places you need."
    )
    human_share = _number("Texts that people rate, %", 100, 0.01, 100, "Under 100, a model labels them all.")
    miss_rate = _number("The model misses, %", 15, 0, 100, "Of the texts that raters tick.")
    false_alarm_rate = _number("The model wrongly ticks, %", 5, 0, 100, "Of the other texts.")
    raters = _whole("Raters for each text", 3, 1, 100)
    seconds_per_rating = _number("Seconds for a rating", 30, 0, 3600)

    def speak_of(self, unit: Unit) -> None:
        for field in self.fields.values():
            field.label, field.help_text = unit.say(str(field.label)), unit.say(str(field.help_text))
        if not unit.is_place:
            self.fields["groups"].help_text = ""

    def clean(self) -> None:
        if self.cleaned_data.get("expect") == "same" and self.cleaned_data.get("hypotheses") == 0:
            self.add_error("hypotheses", "Only a stated hypothesis is tested for being the same. Enter 1 or more.")


@study_role(RESEARCHER)
def plan(request: StudyRequest, study: Study) -> HttpResponseBase:
    asked = request.GET.get("hypothesis", "")
    stated = standing(study).filter(pk=asked).first() if re.fullmatch("[0-9]{1,18}", asked) else None
    options = replace(default_options(study), by=stated.by) if stated else default_options(study)
    unit = unit_of(study, options.cluster)
    job, stored = FINDINGS.refresh(study, options), FINDINGS.latest(study, options)
    findings = stored.content if stored else None
    pilots = {each.label: each for each in findings.pilots if not math.isnan(each.prevalence)} if findings else {}
    if stated:
        pilot = pilots.get(stated.label)
    else:
        pilot = pilots.get(request.GET.get("pilot", ""), next(iter(pilots.values()), None))
    sizes = _sizes(findings, stated) if findings and stated else {}
    measured = _for_the_form((_measured(findings, pilot) if findings and pilot else {}) | sizes)
    usual = {name: field.initial for name, field in PlanForm.base_fields.items()}
    usual |= {"raters": study.round.raters, "labels": len(findings.labels if findings else study.codebook.columns)}
    is_scale = bool(stated and _is_scale(study, stated.label))
    usual |= _test_of(stated) if stated and not is_scale else {}
    form = PlanForm(usual | measured | {name: request.GET[name] for name in usual if name in request.GET})
    form.speak_of(unit)
    block = None
    if form.is_valid() and not is_scale:
        inputs = {name: value / 100 if name in SHARES else value for name, value in form.cleaned_data.items()}
        block = planned(inputs, simulated=bool(findings and measured and findings.facts.simulated), unit=unit)
    if "figure" in request.GET:
        return figure_download(request, block)
    context = {
        "form": form,
        "unit": unit,
        "fieldsets": {
            "The test": [field for field in form if field.name in TEST_FIELDS],
            "The study": [field for field in form if field.name not in TEST_FIELDS],
        },
        "it": block,
        "job": None if stored else job,
        "stated": stated,
        "is_gone": bool(asked and not stated),
        "is_scale": is_scale,
        "has_sizes": bool(sizes),
        "cluster": findings.facts.cluster if findings and unit.is_place else "",
        "pilot": pilot,
        "pilots": [(key, findings.labels[key].name) for key in pilots] if findings and not stated else [],
        "measured": [name for name in measured if str(form.data[name]) == str(measured[name])],
    }
    return render(request, "analysis/plan.html", context)


def _is_scale(study: Study, label: str) -> bool:
    known = Stating(study).labels.get(label)
    return bool(known and known.column.is_scale)


def _test_of(stated: RecordedHypothesis) -> Inputs:
    test = {"versus": REST if stated.versus == REST else "group", "expect": stated.expect}
    return test | _for_the_form({"hypotheses": standing(stated.study).count(), "gap": stated.margin})


def _sizes(findings: Findings, stated: RecordedHypothesis) -> Inputs:
    """Those of the hypothesis's two sides, if the study has places on both."""
    groups = {each.group: each for each in findings.coverage if each.places}
    own = groups.pop(stated.group, None)
    other_places = sum(each.places for each in groups.values() if stated.versus in (REST, each.group))
    if not own or not other_places:
        return {}
    sizes = {"places": own.places, "other_places": other_places, "groups": len(groups) + 1}
    return sizes | {"texts_per_place": round(own.texts / own.places)}


def _measured(findings: Findings, pilot: Pilot) -> Inputs:
    """The correlation is its upper bound, rounded up: too low a one promises a gap that the study will not find."""
    bound = pilot.correlation_high
    correlation = None if math.isnan(bound) else math.ceil(100 * bound) / 100
    return asdict(pilot) | {"correlation": correlation, "seconds_per_rating": findings.facts.seconds_per_rating}


def _for_the_form(supplied: Inputs) -> Inputs:
    """The figures that are known, in the form's units and within its limits."""
    values = {}
    fields: dict[str, Any] = PlanForm.base_fields
    for name, field in fields.items():
        value = supplied.get(name)
        if value is not None and not math.isnan(value):
            value = round(100 * value if name in SHARES else value, 1 if name in SHARES and name != "gap" else 2)
            value = min(max(value, field.min_value), field.max_value)
            values[name] = int(value) if value == int(value) else value
    return values
