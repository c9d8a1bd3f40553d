"""An admin's own groups of a column's values."""

from typing import Any

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from labeling import access
from labeling.api.base import StudyList, StudyView, checked
from labeling.models import Regrouping
from labeling.studies import regroupings


class RegroupingSerializer(serializers.ModelSerializer[Regrouping]):
    class Meta:
        model = Regrouping
        fields = read_only_fields = ["id", "name", "column", "groups", "others", "revision"]


class GroupsSerializer(serializers.Serializer[Any]):
    groups = serializers.DictField(child=serializers.CharField(allow_blank=True), help_text="Each value's group.")
    others = serializers.CharField(
        default="", allow_blank=True, help_text="The group of any other value, now or later. Default: none."
    )


class NewRegroupingSerializer(GroupsSerializer):
    name = serializers.CharField(help_text="Of the new column.")
    column = serializers.CharField(help_text="The column whose values are regrouped.")


class EditedRegroupingSerializer(GroupsSerializer):
    revision = serializers.IntegerField(default=None, help_text="The one that you read. If it has moved on: 409.")


class Regroupings(StudyList):
    """The columns that were made by regrouping another's values."""

    serializer_class = RegroupingSerializer

    def get_queryset(self) -> QuerySet[Regrouping]:
        return self.study.regroupings.all()

    @extend_schema(request=NewRegroupingSerializer, responses={201: RegroupingSerializer})
    def post(self, request: Request, slug: str) -> Response:
        """Make a column by regrouping another's values. Sent twice, it is made once."""
        made = regroupings.create(self.study, user=self.user, **checked(NewRegroupingSerializer, request.data))
        return Response(RegroupingSerializer(made).data, 201)


class OneRegrouping(StudyView):
    access_rule = access.ADMIN

    @extend_schema(request=EditedRegroupingSerializer, responses=RegroupingSerializer)
    def put(self, request: Request, slug: str, id: int) -> Response:
        """Replace a regrouping's groups. Its name and column stay."""
        seen, sent = get_object_or_404(self.study.regroupings, pk=id), checked(EditedRegroupingSerializer, request.data)
        return Response(RegroupingSerializer(regroupings.edit(seen, user=self.user, **sent)).data)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, slug: str, id: int) -> Response:
        """Remove a regrouping. The column that it was made from stays."""
        regroupings.remove(get_object_or_404(self.study.regroupings, pk=id), self.user)
        return Response(status=204)
