"""Texts and their labels, a page at a time."""

from typing import Any

from django.db.models import F, QuerySet
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from labeling import audit
from labeling.api.base import StudyList
from labeling.models import ModelLabel, Rating, Text
from labeling.tables.texts import text_columns, text_rows


class TextSerializer(serializers.Serializer[Any]):
    """A row of the `texts` table. It has that table's other columns too."""

    id = serializers.CharField()
    text = serializers.CharField()
    city = serializers.CharField()
    country = serializers.CharField()
    region = serializers.CharField()
    model = serializers.CharField()


class LabelSerializer(serializers.Serializer[Rating]):
    id = serializers.CharField(source="text_key")
    rater = serializers.CharField(source="member.name")
    round = serializers.IntegerField(source="round.number")
    simulated = serializers.BooleanField(source="member.simulated")
    values = serializers.DictField(help_text="1 or 0 for each tick-all label, and a key for each other question.")
    created_at = serializers.DateTimeField()


class ModelLabelSerializer(serializers.Serializer[ModelLabel]):
    id = serializers.CharField(source="text_key")
    model = serializers.CharField(source="labeller.name")
    values = serializers.DictField()


class Logged(StudyList):
    """Reading a list from its first page is an export, and goes in the log."""

    subject: str

    def get(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        if "cursor" not in request.query_params:
            audit.record(self.study, self.user, f"Listed the {self.subject} through the API")
        return self.list(request)


class Texts(Logged):
    """The study's texts, in the order of import."""

    subject, serializer_class = "texts", TextSerializer

    def list(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        page = self.paginate_queryset(self.study.texts.only("pk", "study")) or []
        columns = text_columns(self.study)
        rows = text_rows(self.study, columns, Text.objects.filter(pk__in=[text.pk for text in page]))
        return self.get_paginated_response([dict(zip(columns, row, strict=True)) for _, row in rows])


class Labels(Logged):
    """People's ratings that count, from every round."""

    subject, serializer_class = "ratings", LabelSerializer

    def get_queryset(self) -> QuerySet[Rating]:
        counted = Rating.objects.counted().filter(round__study=self.study)
        return counted.select_related("member", "round").annotate(text_key=F("text__key"))


class ModelLabels(Logged):
    """The labels that models gave."""

    subject, serializer_class = "model labels", ModelLabelSerializer

    def get_queryset(self) -> QuerySet[ModelLabel]:
        labels = ModelLabel.objects.filter(labeller__study=self.study)
        return labels.select_related("labeller").annotate(text_key=F("text__key"))
