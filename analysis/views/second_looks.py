"""The two pages that ask more of a finding: does it change with the model, and is it only length?"""

from dataclasses import replace
from urllib.parse import urlencode

from django.http import HttpResponseBase
from django.urls import reverse

from analysis.adjusted import blocks as adjusted_blocks
from analysis.adjusted.results import AdjustedResults
from analysis.adjusted.stored import ADJUSTED_RESULTS
from analysis.changes import blocks as change_blocks
from analysis.changes.results import ChangeResults
from analysis.changes.stored import CHANGE_RESULTS
from analysis.display.words import Link
from analysis.findings.selection import describe_options
from analysis.hypotheses.controls import WORDS, control_names
from analysis.views.query import linker, options_form, query_pairs
from analysis.views.result_page import Context, Switch, result_page
from labeling.access import RESEARCHER, StudyRequest, study_role
from labeling.models import Study
from labeling.tables.options import Options
from labeling.tables.texts import PLACE_COLUMNS, group_columns, offered_columns
from labeling.tables.units import lacks_geography


@study_role(RESEARCHER)
def changes(request: StudyRequest, study: Study) -> HttpResponseBase:
    def around(options: Options, results: ChangeResults | None) -> Context:
        column = options.compare or "model"
        useful = [
            name for name in _varying(study, results) if name not in (*PLACE_COLUMNS, options.by, options.cluster)
        ]
        return _around(study, options, results, "changes", replace(options, compare=column)) | {
            "title": "What changes?",
            "kept": query_pairs(study, replace(options, compare="")),
            "column": column,
            "choices": list(dict.fromkeys([column, *useful])),
        }

    def content(results: ChangeResults, link: Link) -> Context:
        block = change_blocks.shown(results, *(request.GET.get(name, "") for name in ("before", "after", "label")))
        if block is None:
            return {}
        switches = [
            Switch(label.name, link("changes", before=block.before, after=block.after, label=key), label == block.label)
            for key, label in results.labels.items()
        ]
        return {"it": block, "label_switches": switches}

    template = "analysis/changes_page.html"
    return result_page(request, CHANGE_RESULTS, template, template, around, content)


@study_role(RESEARCHER)
def adjusted(request: StudyRequest, study: Study) -> HttpResponseBase:
    def around(options: Options, results: AdjustedResults | None) -> Context:
        controls, columns, varying = options.control or [WORDS], group_columns(study), _varying(study, results)
        useless = {*columns} - {*varying} | {*PLACE_COLUMNS, options.by, options.cluster}
        offered = [name for name in control_names(study) if name not in useless or name in ("income_group", *controls)]
        if lacks_geography(study, options.cluster):
            offered = [name for name in offered if name in (WORDS, *controls) or name in {*columns} - {*PLACE_COLUMNS}]
        return _around(study, options, results, "adjusted", replace(options, control=controls)) | {
            "title": "Adjusted gaps",
            "kept": query_pairs(study, replace(options, control=[])),
            "controls": controls,
            "choices": [name for name in offered if name != options.by],
        }

    def content(results: AdjustedResults, link: Link) -> Context:
        block = adjusted_blocks.shown(results, request.GET.get("label", ""))
        if block is None:
            return {}
        labels = results.labels.items()
        switches = [Switch(label.name, link("adjusted", label=key), label == block.label) for key, label in labels]
        return {"it": block, "label_switches": switches}

    template = "analysis/adjusted_page.html"
    return result_page(request, ADJUSTED_RESULTS, template, template, around, content)


def _varying(study: Study, results: ChangeResults | AdjustedResults | None) -> list[str]:
    """The columns that may have several values. One with very many lists none."""
    if results is None:
        return offered_columns(study)
    return [name for name, values in results.columns.items() if len(values) != 1]


def _around(
    study: Study, options: Options, results: ChangeResults | AdjustedResults | None, table: str, in_full: Options
) -> Context:
    """`in_full` are the options with the page's own default spelt out, which a report needs."""
    address = reverse("export_table", args=[study.slug, table, "csv"])
    return {
        "form": options_form(study, in_full, results.columns if results else None),
        "description": describe_options(replace(results.options, compare="", control=[]), results.unit)
        if results
        else "",
        "links": {
            "reports": linker(study, in_full)("reports"),
            "table": f"{address}?{urlencode(query_pairs(study, in_full))}",
            "findings": linker(study, replace(options, compare="", control=[]))("results"),
        },
    }
