"""The texts behind a number. Which texts gave what to it was stored with the findings; this only lists them."""

import math
from typing import NamedTuple

from django.http import Http404, HttpResponse, HttpResponseBase
from django.template.loader import render_to_string

from analysis.display.words import paragraph
from analysis.findings.results import LabelInfo
from analysis.findings.selection import Selection
from analysis.views.result_page import findings_page
from labeling.access import RESEARCHER, StudyRequest, study_role
from labeling.models import Study
from labeling.views.texts import render_text_list

_ERRORS = {"added": "Only the model ticked it", "missed": "Only the raters ticked it"}


class TextList(NamedTuple):
    name: str
    positions: list[int]  # in the findings' `TextIndex`


@study_role(RESEARCHER)
def result_texts(request: StudyRequest, study: Study) -> HttpResponseBase:
    def page(shown: Selection) -> HttpResponse:
        query, (positions, about) = request.GET, _named_texts(request, shown)
        if "label" not in query:
            back = shown.link("results", source=shown.source, scope=shown.scope)
            return _render(request, shown, {"": TextList("All", positions)}, f"Texts{about}", "", back)
        label, source = shown.findings.labels.get(query.get("label", "")), query.get("source", shown.source)
        if label is None or (label.key, source) not in shown.findings.texts.scores:
            raise Http404
        lists = _by_score(shown, label, source, positions)
        words = _explanation(shown, source, is_one_place="place" in query)
        back = shown.link("result_label", label=label.key, source=shown.source, scope=shown.scope)
        return _render(request, shown, lists, f"{label.name}{about}", words, back if label.sources else "")

    return findings_page(request, "", "Texts", page)


@study_role(RESEARCHER)
def differences(request: StudyRequest, study: Study) -> HttpResponseBase:
    def page(shown: Selection) -> HttpResponse:
        model, column = request.GET.get("of", ""), request.GET.get("label", "")
        if (model, column) not in shown.findings.texts.errors:
            raise Http404
        positions, about = _named_texts(request, shown)
        errors = {
            kind: sorted(set(positions).intersection(packed.unpack()))
            for kind, packed in shown.findings.texts.errors[model, column].items()
        }
        lists = {"": TextList("All differences", sorted(n for some in errors.values() for n in some))}
        lists |= {kind: TextList(name, errors[kind]) for kind, name in _ERRORS.items() if kind in errors}
        title = f"Where model and raters differ: {shown.findings.column_names[column]}{about}"
        words = f"The model labels of {model} differ from the raters' consensus. Open a text to see every answer."
        return _render(request, shown, lists, title, words, shown.link("model_check"))

    return findings_page(request, "", "Where model and raters differ", page)


def _named_texts(request: StudyRequest, shown: Selection) -> tuple[list[int], str]:
    """The positions of the texts that the address names, and that in words."""
    index, positions, about = shown.findings.texts, list(range(shown.findings.facts.n_texts)), ""
    for column in ("group", "place", "country", "part"):
        value = request.GET.get(column)
        if value is None:
            continue
        if column not in index.cells:
            raise Http404
        cells = index.cells[column].unpack()
        positions = [n for n in positions if cells[n] == value]
        about += f", {shown.groups.get(value, value) if column == 'group' else value}"
    return positions, about


def _by_score(shown: Selection, label: LabelInfo, source: str, positions: list[int]) -> dict[str, TextList]:
    index = shown.findings.texts
    scores, in_scope = index.scores[label.key, source].unpack(), index.in_scope[shown.scope].unpack()
    scored = [n for n in positions if in_scope[n] and not math.isnan(scores[n])]
    if label.scale:
        return {"": TextList("Highest first", sorted(scored, key=lambda n: -scores[n]))}
    lists = {
        "with": TextList("With the label", [n for n in scored if scores[n] == 1]),
        "without": TextList("Without it", [n for n in scored if scores[n] == 0]),
    }
    if tied := [n for n in scored if 0 < scores[n] < 1]:
        is_mean = source != "human" and len(shown.findings.options.models) > 1
        lists["tied"] = TextList("Disputed" if is_mean else "Tied", tied)
    return lists


def _explanation(shown: Selection, source: str, *, is_one_place: bool) -> str:
    if source == "merged":
        other = "the models' mean" if len(shown.findings.options.models) > 1 else "the model's"
        return (
            f"The raters' label where they have finished the text, and otherwise {other}. The corrected "
            "estimate is no simple count of these: it also allows for the model's errors on unrated texts."
        )
    words = f"{shown.source_name(source)}."
    if shown.scope != "texts" and not is_one_place:
        words += f" The estimate gives each {shown.unit.one} the same weight, so it can differ from these counts."
    return words


def _render(
    request: StudyRequest, shown: Selection, lists: dict[str, TextList], title: str, words: str, back: str
) -> HttpResponse:
    """Without a choice in the address, show the first list that has any texts."""
    current = request.GET.get("show", "")
    if current not in lists:
        current = next((key for key, texts in lists.items() if texts.positions), next(iter(lists)))
    counts = [(key, texts.name, len(texts.positions)) for key, texts in lists.items()]
    words = paragraph(words, shown.findings.options.filter.sentence)
    context = {"words": words, "back": back, "current": current, "lists": counts}
    explanation = render_to_string("analysis/drilldown.html", context, request)
    pks = shown.findings.texts.keys.unpack()
    return render_text_list(request, request.study, [pks[n] for n in lists[current].positions], title, explanation)
