"""What the pages share: options in the address, stored results, and figures as downloads."""

from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, replace
from typing import Any
from urllib.parse import urlencode

from django.http import Http404, HttpResponse, HttpResponseBase, QueryDict, StreamingHttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.http import content_disposition_header

from analysis.figures.svg import FORMATS, figures_in
from analysis.findings import stored_results
from analysis.findings.results import Results
from analysis.findings.selection import Selection, no_link
from analysis.findings.sentences import describe_options
from labeling.access import StudyRequest
from labeling.errors import UserError
from labeling.models import ModelLabel, Study
from labeling.tables.options import Options, read_filters
from labeling.tables.texts import check_column, group_columns


@dataclass(frozen=True)
class Asked:
    """The options of a request. Each link carries them on."""

    study: Study
    options: Options
    split: str

    @classmethod
    def read(cls, study: Study, query: QueryDict) -> "Asked":
        given: dict[str, Any] = {n: query[n] for n in asdict(Options()) if n != "where" and query.get(n)}
        try:
            given["epsilon"] = float(given.get("epsilon", Options.epsilon))
        except ValueError:
            raise UserError(f"epsilon must be a number, not {given['epsilon']!r}.") from None
        # A browser sends every line break of a form as CRLF.
        where = read_filters(pair.replace("\r\n", "\n") for pair in query.getlist("where") if pair)
        asked = cls(study, Options(**given, where=where), query.get("split", ""))
        for name in filter(None, [*asked.options.columns, asked.split]):
            check_column(study, name)
        return asked

    @property
    def pairs(self) -> list[tuple[str, str]]:
        """Those that are not the default."""
        usual, chosen = asdict(Options()) | {"split": ""}, asdict(self.options) | {"split": self.split}
        pairs = [(name, str(value)) for name, value in chosen.items() if name != "where" and value != usual[name]]
        return pairs + [("where", f"{column}={value}") for column, value in self.options.where.items()]

    def linker(self) -> Callable[..., str]:
        pairs, paths = self.pairs, dict[str, str]()

        def link(route: str, **query: str) -> str:
            path = paths.get(route) or paths.setdefault(route, reverse(route, args=[self.study.slug]))
            return f"{path}?{urlencode([*pairs, *query.items()])}".removesuffix("?")

        return link

    @property
    def models(self) -> list[str]:
        return [x.name for x in self.study.labellers.order_by("name") if ModelLabel.objects.filter(labeller=x).exists()]

    @property
    def with_model(self) -> Options:
        """With several models, the form shows the first as chosen."""
        return replace(self.options, model=self.options.model or "".join(self.models[:1]))

    def form(self, found: Results | None) -> dict[str, Any]:
        """For analysis/options.html. Only stored results know which values the columns hold."""
        names = [name for name in group_columns(self.study) if name not in ("id", "place")]
        columns = found.about["columns"] if found else dict.fromkeys(names, [])
        chosen = [self.options.by, self.options.cluster, self.split]
        return {
            "options": self.options,
            "split": self.split,
            "is_default": not self.pairs,
            "columns": list(dict.fromkeys(filter(None, [*columns, "place", *chosen]))),
            "splits": [name for name, values in columns.items() if 1 < len(values) <= 12 or name == self.split],
            "where": list(self.options.where.items()),
            "filters": [
                (n, values) for n, values in columns.items() if len(values) > 1 and n not in self.options.where
            ],
            "models": self.models,
        }


def results_page(
    request: StudyRequest, template: str, title: str, block_of: Callable[[Selection], dict[str, Any] | HttpResponse]
) -> HttpResponseBase:
    """Show the stored results at once, and have them refreshed if they are out of date."""
    study, query = request.study, request.GET
    asked = Asked.read(study, query)
    stored = stored_results.latest(study, asked.options, asked.split)
    job = stored_results.refresh(study, stored, asked.options, asked.split, at_once="refresh" in query)
    if "refresh" in query:
        rest = query.copy()
        del rest["refresh"]
        return redirect(f"{request.path}?{rest.urlencode()}")
    found, link = Results(bytes(stored.content)) if stored else None, asked.linker()
    context: dict[str, Any] = {"title": title, "stored": stored, "job": job, "form": asked.form(found)}
    context |= {"links": {route: link(route) for route in ("results", "model_check", "exports", "reports")}}
    if stored is None or found is None:
        return render(request, "analysis/page.html", context)
    shown = Selection.of(found, query.get("source", ""), query.get("scope", ""), no_link if "figure" in query else link)
    block = block_of(shown)
    if isinstance(block, HttpResponse):
        return block
    if "figure" in query:
        return figure_download(request, block)
    context |= {"it": block, "shown": shown, "is_old": stored.fingerprint != study.fingerprint()}
    return render(request, template, context | {"description": describe_options(found.options, asked.split)})


def figure_download(request: StudyRequest, block: dict[str, Any]) -> HttpResponseBase:
    """Any page gives one of its figures as a file when its address has `figure` and `format`."""
    name, format = request.GET.get("figure", ""), request.GET.get("format", "")
    figure = next((figure for figure in figures_in(block) if figure.name == name), None)
    if figure is None or format not in FORMATS:
        raise Http404
    return download([figure.file(format)], f"{request.study.slug}-{name}.{format}", FORMATS[format])


def download(pieces: Iterable[bytes], name: str, content_type: str) -> StreamingHttpResponse:
    headers = {"Content-Disposition": str(content_disposition_header(True, name))}
    return StreamingHttpResponse(pieces, content_type=content_type, headers=headers)
