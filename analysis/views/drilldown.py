"""The texts behind a number, found from the same stored results as the number itself."""

from collections.abc import Callable, Iterable
from typing import Any

from django.http import Http404, HttpResponse, HttpResponseBase
from django.template.loader import render_to_string

from analysis.findings.results import Results
from analysis.findings.selection import Selection
from analysis.views.result_page import results_page
from labeling.access import RESEARCHER, StudyRequest, study_role
from labeling.models import Study
from labeling.views.texts import render_text_list

_KINDS = {"added": "Only the model ticked it", "missed": "Only the raters ticked it"}


@study_role(RESEARCHER)
def result_texts(request: StudyRequest, study: Study) -> HttpResponseBase:
    def page(shown: Selection) -> HttpResponse:
        results, query = shown.results, request.GET
        positions, about = _chosen(request, results)
        back = shown.link("results", source=shown.source, scope=shown.scope)
        if "label" not in query:
            return _listed(request, shown, {"": ("All", positions)}, f"Texts{about}", "", back)
        if (label := results.labels.get(query.get("label", ""))) is None:
            raise Http404
        source = query.get("source", shown.source)
        if shown.scope != "texts":
            positions = _where(results, "place", positions, bool)
        readers = {"human": ["human"], "model": ["model"]}.get(source, ["model", "human"])
        scores: dict[int, float] = {}
        for part in filter(None, (results.part(f"texts/{reader}/{label['key']}") for reader in readers)):
            values, codes = part["values"], part["codes"]
            scores |= {n: values[codes[n]] for n in positions if values[codes[n]] is not None}
        if label["kind"] == "scale":
            lists = {"": ("Highest first", sorted(scores, key=lambda n: (-scores[n], n)))}
        else:
            lists = {
                "with": ("With the label", sorted(n for n in scores if scores[n] == 1)),
                "without": ("Without it", sorted(n for n in scores if scores[n] == 0)),
                "tied": ("Tied", sorted(n for n in scores if 0 < scores[n] < 1)),
            }
        words = (
            f"{shown.source_name(source)}."
            if len(readers) == 1
            else (
                "The raters' label where they have finished the text, and otherwise the model's. The corrected "
                "estimate is no simple count of these: it also allows for the model's errors on unrated texts."
            )
        )
        if len(readers) == 1 and shown.scope != "texts" and "place" not in query:
            words += " The estimate gives each place the same weight, so it can differ from these counts."
        back = shown.link("result_label", label=label["key"], source=shown.source, scope=shown.scope)
        return _listed(request, shown, lists, f"{label['name']}{about}", words, back if label["sources"] else "")

    return results_page(request, "", "Texts", page)


@study_role(RESEARCHER)
def differences(request: StudyRequest, study: Study) -> HttpResponseBase:
    def page(shown: Selection) -> HttpResponse:
        results, model, key = shown.results, request.GET.get("of", ""), request.GET.get("label", "")
        if (kinds := results.part("differences").get(model, {}).get(key)) is None:
            raise Http404
        positions, about = _chosen(request, results)
        chosen = set(positions)
        lists = {"": ("All differences", sorted(n for some in kinds.values() for n in some if n in chosen))}
        lists |= {
            kind: (name, [n for n in kinds[kind] if n in chosen]) for kind, name in _KINDS.items() if kind in kinds
        }
        name = next(label["column_name"] for label in results.labels.values() if label["column"] == key)
        words = f"The model labels of {model} differ from the raters' consensus. Open a text to see every answer."
        return _listed(
            request, shown, lists, f"Where model and raters differ: {name}{about}", words, shown.link("model_check")
        )

    return results_page(request, "", "Where model and raters differ", page)


def _chosen(request: StudyRequest, results: Results) -> tuple[list[int], str]:
    """The positions of the texts that the address names, and that in words."""
    positions, names = list(range(results.about["n_texts"])), []
    for column in ("group", "place", "country", "part"):
        if (value := request.GET.get(column)) is not None:
            positions = _where(results, column, positions, value.__eq__)
            names.append(results.groups.get(value, value) if column == "group" else value)
    return positions, "".join(f", {name}" for name in names)


def _where(results: Results, column: str, positions: Iterable[int], wanted: Callable[[str], bool]) -> list[int]:
    if not (part := results.part(f"texts/{column}")):
        raise Http404
    kept, codes = [wanted(value) for value in part["values"]], part["codes"]
    return [n for n in positions if kept[codes[n]]]


def _listed(
    request: StudyRequest, shown: Selection, lists: dict[str, tuple[str, list[int]]], title: str, words: str, back: str
) -> HttpResponse:
    """Without a choice in the address, show the first list that has any texts."""
    current = request.GET.get("show", "")
    if current not in lists:
        current = next((key for key, (_, found) in lists.items() if found), next(iter(lists)))
    context: dict[str, Any] = {"words": words, "back": back, "current": current}
    context["lists"] = [(key, name, len(found)) for key, (name, found) in lists.items() if found or key != "tied"]
    pks = shown.results.part("texts/pk")
    explanation = render_to_string("analysis/behind.html", context, request)
    return render_text_list(request, request.study, [pks[n] for n in lists[current][1]], title, explanation)
