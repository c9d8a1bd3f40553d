"""Tables, hypotheses and reports in the REST API."""

from collections.abc import Iterable
from typing import Any

from django.db.models import QuerySet
from django.http import HttpResponseBase
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.exceptions import NotFound, PermissionDenied
from rest_framework.request import Request
from rest_framework.response import Response

from analysis.exports import ONLY_ADMINS, TABLES, table_file
from analysis.findings.selection import SCOPES, SOURCES
from analysis.hypotheses import recording
from analysis.hypotheses.preregistration import preregistration_file
from analysis.hypotheses.stating import Stating
from analysis.models import RecordedHypothesis, Report
from analysis.report import storing
from analysis.views.query import read_options, read_selection
from labeling import access, audit
from labeling.api.base import StudyList, StudyView, checked
from labeling.api.jobs import JobSerializer
from labeling.exports.download_process import computed_for
from labeling.exports.release import release_zip
from labeling.files.writers import FORMATS
from labeling.tables.options import CHOICES
from labeling.views.downloads import download

OPTIONS = [
    OpenApiParameter("by", description="The column to group by. Default: the study's, else region."),
    OpenApiParameter("cluster", description="The column of the unit. Default: the study's, else city, else country."),
    OpenApiParameter("model", description="Whose labels, if there are several. Repeat it for their mean.", many=True),
    OpenApiParameter(
        "where",
        description="COLUMN=VALUE keeps only those texts, or those with any of several values. COLUMN!=VALUE leaves "
        "them out.",
        many=True,
    ),
    OpenApiParameter("compare", description="The column of conditions to pair by place. Default: model."),
    OpenApiParameter("control", description="A column to adjust for, or words, population or an indicator.", many=True),
    OpenApiParameter("raters_by", description="The raters' background to compare in perspectives. Default: local."),
    OpenApiParameter("strata", description="The column within whose values imported ratings were drawn at random."),
    OpenApiParameter("epsilon", float, description="For the Alternative Annotator Test. Default: 0.1."),
    *(OpenApiParameter(name, enum=list(allowed)) for name, allowed in CHOICES.items()),
]
SELECTION = [
    OpenApiParameter("source", enum=list(SOURCES), description="Default: the one to quote."),
    OpenApiParameter("scope", enum=list(SCOPES), description="Default: the one to quote."),
]
A_FILE = {(200, "*/*"): bytes}


class ReportSerializer(serializers.ModelSerializer[Report]):
    class Meta:
        model = Report
        fields = ["id", "description", "data_hash", "simulated", "created_at"]


class Download(StudyView):
    access_rule = access.RESEARCHER

    def perform_content_negotiation(self, request: Request, force: bool = False) -> tuple:
        """The address names the format, so any Accept header will do."""
        return super().perform_content_negotiation(request, force=True)

    def send(self, pieces: Iterable[bytes], name: str, content_type: str) -> HttpResponseBase:
        audit.record(self.study, self.user, f"Downloaded {name} through the API")
        return download(pieces, f"{self.study.slug}-{name}", content_type)


class OneTable(Download):
    @extend_schema(
        parameters=[
            OpenApiParameter("name", location="path", enum=list(TABLES)),
            OpenApiParameter("ending", location="path", enum=list(FORMATS)),
            *OPTIONS,
        ],
        responses=A_FILE,
    )
    def get(self, request: Request, slug: str, name: str, ending: str) -> HttpResponseBase:
        """A whole table as a file."""
        if name not in TABLES or ending not in FORMATS:
            raise NotFound(f"The tables are {', '.join(TABLES)}. The endings are {', '.join(FORMATS)}.")
        if not TABLES[name].is_for(self.role):
            raise PermissionDenied(ONLY_ADMINS)
        options = read_options(self.study, request.query_params)
        pieces = computed_for(self.study, table_file, name, options, self.role, ending)
        return self.send(pieces, f"{name}.{ending}", FORMATS[ending])


class Release(Download):
    @extend_schema(responses=A_FILE)
    def get(self, request: Request, slug: str) -> HttpResponseBase:
        """The dataset release, as a zip."""
        return self.send(computed_for(self.study, release_zip), "release.zip", "application/zip")


class HypothesisSerializer(serializers.ModelSerializer[RecordedHypothesis]):
    class Meta:
        model = RecordedHypothesis
        exclude = ["study"]


class NewHypothesisSerializer(serializers.Serializer[Any]):
    def get_fields(self) -> dict[str, Any]:
        """Not as attributes, since a serializer has a `label` of its own."""
        return {
            "label": serializers.CharField(),
            "group": serializers.CharField(),
            "versus": serializers.CharField(required=False, help_text="Another group. Default: rest."),
            "expect": serializers.ChoiceField(RecordedHypothesis.Expect.values, required=False),
            "margin": serializers.FloatField(
                required=False, allow_null=True, help_text="For `same`: a share, or points of a scale."
            ),
            "by": serializers.CharField(required=False, help_text="Default: the first column that has the group."),
            "compare": serializers.JSONField(required=False, help_text='For a change: {"model": ["old", "new"]}.'),
            "control": serializers.ListField(child=serializers.CharField(), required=False),
        }


class Hypotheses(StudyList):
    """Every hypothesis on record, the withdrawn ones too. The table `hypotheses` has the results."""

    write_rule, serializer_class = access.RESEARCHER, HypothesisSerializer

    def get_queryset(self) -> QuerySet[RecordedHypothesis]:
        return self.study.hypotheses.all()

    @extend_schema(request=NewHypothesisSerializer, responses={201: HypothesisSerializer})
    def post(self, request: Request, slug: str) -> Response:
        """Record a hypothesis. It replaces any other about the same label and groups."""
        known = checked(NewHypothesisSerializer, request.data)
        # A misspelt field would otherwise be passed over, and another hypothesis recorded than the one that was meant.
        stated = Stating(self.study).hypothesis(dict.fromkeys(request.data, "") | known)
        return Response(HypothesisSerializer(recording.add(stated, self.user)).data, 201)


class OneHypothesis(StudyView):
    access_rule = access.RESEARCHER

    @extend_schema(responses={204: None})
    def delete(self, request: Request, slug: str, id: int) -> Response:
        """Withdraw a hypothesis. It stays on record."""
        recording.withdraw(self.study, get_object_or_404(self.study.hypotheses, pk=id).pk, self.user)
        return Response(status=204)


class Preregistration(Download):
    @extend_schema(responses=A_FILE)
    def get(self, request: Request, slug: str) -> HttpResponseBase:
        """The hypotheses, design, sample size and codebook, as Markdown."""
        pieces = computed_for(self.study, preregistration_file)
        return self.send(pieces, "preregistration.md", "text/markdown; charset=utf-8")


class Reports(StudyList):
    """The study's stored reports."""

    write_rule, serializer_class = access.RESEARCHER, ReportSerializer

    def get_queryset(self) -> QuerySet[Report]:
        return Report.objects.filter(study=self.study, ready=True)

    @extend_schema(parameters=[*OPTIONS, *SELECTION], request=None, responses={202: JobSerializer})
    def post(self, request: Request, slug: str) -> Response:
        """Start making a report. It is listed once its job is done."""
        options = read_options(self.study, request.query_params)
        job = storing.start(self.study, options, self.user, **read_selection(request.query_params))
        return Response(JobSerializer(job).data, 202)


class ReportFile(Download):
    @extend_schema(
        parameters=[OpenApiParameter("ending", location="path", enum=list(storing.CONTENT_TYPES))], responses=A_FILE
    )
    def get(self, request: Request, slug: str, id: int, ending: str) -> HttpResponseBase:
        """A report: the single page, or a zip with its figures and tables too."""
        report = get_object_or_404(storing.reports_with(self.study, ending), pk=id)
        if ending not in storing.CONTENT_TYPES:
            raise NotFound("A report ends in html or zip.")
        return self.send(storing.read(report, ending), f"report-{id}.{ending}", storing.CONTENT_TYPES[ending])
