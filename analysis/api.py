"""Tables and reports in the REST API."""

from collections.abc import Iterable

from django.db.models import QuerySet
from django.http import HttpResponseBase
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.exceptions import NotFound
from rest_framework.request import Request
from rest_framework.response import Response

from analysis.exports import TABLES
from analysis.models import Report
from analysis.report import storing
from analysis.views.query import read_options
from labeling import access, audit
from labeling.api.base import StudyList, StudyView
from labeling.api.jobs import JobSerializer
from labeling.exports.release import release_zip
from labeling.files.writers import FORMATS
from labeling.tables.options import CHOICES
from labeling.views.downloads import download

OPTIONS = [
    OpenApiParameter("by", description="The column to group by. Default: region."),
    OpenApiParameter("cluster", description="The column that names a text's place. Default: city, else country."),
    OpenApiParameter("model", description="Whose labels. Needed only when there are several."),
    OpenApiParameter("where", description="COLUMN=VALUE: keep only those texts.", many=True),
    OpenApiParameter("epsilon", float, description="For the Alternative Annotator Test. Default: 0.1."),
    *(OpenApiParameter(name, enum=list(allowed)) for name, allowed in CHOICES.items()),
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
        table = TABLES[name].make(self.study, read_options(self.study, request.query_params))
        return self.send(table.write(ending), f"{name}.{ending}", FORMATS[ending])


class Release(Download):
    @extend_schema(responses=A_FILE)
    def get(self, request: Request, slug: str) -> HttpResponseBase:
        """The dataset release, as a zip."""
        return self.send(release_zip(self.study), "release.zip", "application/zip")


class Reports(StudyList):
    """The study's stored reports."""

    write_rule, serializer_class = access.RESEARCHER, ReportSerializer

    def get_queryset(self) -> QuerySet[Report]:
        return Report.objects.filter(study=self.study, ready=True)

    @extend_schema(parameters=OPTIONS, request=None, responses={202: JobSerializer})
    def post(self, request: Request, slug: str) -> Response:
        """Start making a report. It is listed once its job is done."""
        options = read_options(self.study, request.query_params)
        return Response(JobSerializer(storing.start(self.study, options, self.user)).data, 202)


class ReportFile(Download):
    @extend_schema(
        parameters=[OpenApiParameter("ending", location="path", enum=list(storing.CONTENT_TYPES))], responses=A_FILE
    )
    def get(self, request: Request, slug: str, id: int, ending: str) -> HttpResponseBase:
        """A report: the single page, or a zip with its figures and tables too."""
        report = get_object_or_404(Report, study=self.study, ready=True, pk=id)
        if ending not in storing.CONTENT_TYPES:
            raise NotFound("A report ends in html or zip.")
        return self.send(storing.read(report, ending), f"report-{id}.{ending}", storing.CONTENT_TYPES[ending])
