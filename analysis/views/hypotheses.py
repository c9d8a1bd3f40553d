"""Stating hypotheses, and the preregistration."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from analysis.hypotheses import history, recording
from analysis.hypotheses.controls import control_names
from analysis.hypotheses.preregistration import preregistration_file
from analysis.hypotheses.stating import REST, Stating
from labeling.access import RESEARCHER, StudyRequest, study_role
from labeling.errors import UserError
from labeling.exports.download_process import computed_for
from labeling.models import Study
from labeling.tables.texts import PLACE_COLUMNS, check_column, offered_columns
from labeling.tables.units import default_options
from labeling.views.downloads import download
from labeling.views.forms import errors_to, posted

MOST_GROUPS = 1500


class HypothesisForm(forms.Form):
    label = forms.ChoiceField()
    expect = forms.ChoiceField(
        label="Will be",
        choices=[
            ("higher", "more common, or higher"),
            ("lower", "less common, or lower"),
            ("different", "different, either way"),
            ("same", "the same, within a margin"),
        ],
    )
    group = forms.ChoiceField(label="For")
    versus = forms.ChoiceField(label="Compared with")
    margin = forms.FloatField(
        label="Margin, in points",
        required=False,
        help_text="Only for “the same”: the largest gap that is too small to matter.",
    )
    compare = forms.ChoiceField(label="The gap changes with", required=False)
    before = forms.CharField(label="From", required=False, max_length=200, help_text="Such as the old model's name.")
    after = forms.CharField(
        label="To", required=False, max_length=200, help_text="“Higher” then means higher under this one."
    )
    control = forms.MultipleChoiceField(label="Adjust for", required=False)
    OPTIONAL = ("compare", "before", "after", "control")

    def __init__(self, stating: Stating, by: str, **bound: Any) -> None:
        super().__init__(**bound)
        self.stating, self.by = stating, by
        groups = list(stating.groups(by).items())
        if len(groups) > MOST_GROUPS:
            raise UserError(f"The column {by} has {len(groups):,} values, too many to be groups.")
        fields: dict[str, Any] = self.fields
        fields["label"].choices = [(key, label.full_name) for key, label in stating.labels.items()]
        fields["group"].choices = groups
        fields["versus"].choices = [(REST, "All the rest"), *groups]
        columns = [name for name in offered_columns(stating.study) if name not in (*PLACE_COLUMNS, by)]
        fields["compare"].choices = [("", "(no change)"), *zip(columns, columns, strict=True)]
        fields["control"].choices = [(name, name) for name in control_names(stating.study) if name != by]

    def as_in_a_file(self) -> dict[str, Any]:
        fields: dict[str, Any] = self.cleaned_data | {"by": self.by}
        if fields["margin"] is not None and not self.stating.labels[fields["label"]].column.is_scale:
            fields["margin"] /= 100
        column, values = fields.pop("compare"), [fields.pop("before"), fields.pop("after")]
        if any(values) and not column:
            raise UserError("Choose what the gap changes with, or leave “From” and “To” empty.")
        return fields | {"compare": {column: values} if column else None}


@study_role(RESEARCHER)
def hypotheses(request: StudyRequest, study: Study) -> HttpResponse:
    by, stating = request.GET.get("by", default_options(study).by), Stating(study)
    check_column(study, by)
    form = HypothesisForm(stating, by, **posted(request))
    if form.is_valid():
        with errors_to(form):
            stated = stating.hypothesis(form.as_in_a_file())
            if recording.add(stated, request.user) is not stated:
                messages.info(request, "That hypothesis is already on record, and keeps its date.")
            elif stated.replaces:
                messages.success(request, f"Recorded, in place of “{stated.replaces.statement}”")
            else:
                messages.success(request, "Recorded.")
            return redirect(request.get_full_path())
    context = {
        "form": form,
        "by": by,
        "has_groups": bool(stating.groups(by)),
        "columns": offered_columns(study),
        "standing": [(each, history.when_stated(each)) for each in recording.standing(study)],
        "withdrawals": history.withdrawals(study),
    }
    return render(request, "analysis/hypotheses.html", context)


@study_role(RESEARCHER)
@require_POST
def withdraw(request: StudyRequest, study: Study, pk: int) -> HttpResponse:
    recording.withdraw(study, pk, request.user)
    messages.success(request, "Withdrawn. Reports will say so.")
    return redirect("hypotheses", study.slug)


@study_role(RESEARCHER)
def plan_file(request: StudyRequest, study: Study) -> HttpResponseBase:
    pieces = computed_for(study, preregistration_file)
    return download(pieces, f"{study.slug}-preregistration.md", "text/markdown; charset=utf-8")
