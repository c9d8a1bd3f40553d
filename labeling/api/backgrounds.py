"""What raters are asked about themselves, their answers, and the rules that match them to texts."""

from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from labeling import access
from labeling.api.base import StudyList, StudyView, checked
from labeling.api.labelling import RaterView
from labeling.jobs import rearranging
from labeling.models import BackgroundQuestion, Round
from labeling.studies import backgrounds
from labeling.tables.backgrounds import unanswered


class BackgroundQuestionSerializer(serializers.Serializer[Any]):
    key = serializers.CharField(help_text="Its column. `country` and `language` need nothing else.")
    text = serializers.CharField(default="", allow_blank=True, max_length=300)
    options = serializers.ListField(child=serializers.CharField(), default=list)
    takes_several = serializers.BooleanField(default=False)


class BackgroundSerializer(serializers.Serializer[Any]):
    answers = serializers.DictField(
        child=serializers.ListField(child=serializers.CharField()), help_text="By key. An empty list declines."
    )


class MatchingSerializer(serializers.Serializer[Any]):
    language_column = serializers.CharField(default="", allow_blank=True, help_text="It holds each text's language.")
    local_to = serializers.ChoiceField(Round.LocalTo.values, default="country")
    local_raters = serializers.IntegerField(default=0, help_text="A text's extra seats, for local raters.")
    locals_only = serializers.BooleanField(default=False, help_text="Whether the usual seats are for locals only.")


class Questions(StudyList):
    """What raters are asked about themselves."""

    serializer_class = BackgroundQuestionSerializer

    def get_queryset(self) -> QuerySet[BackgroundQuestion]:
        return self.study.background_questions.all()

    @extend_schema(responses={201: BackgroundQuestionSerializer})
    def post(self, request: Request, slug: str) -> Response:
        """Ask raters a question about themselves. Sent twice, it is added once."""
        sent = checked(BackgroundQuestionSerializer, request.data)
        added = backgrounds.add_question(self.study, user=self.user, **sent)
        return Response(BackgroundQuestionSerializer(added).data, 201)


class OneQuestion(StudyView):
    access_rule = access.ADMIN

    @extend_schema(responses={204: None})
    def delete(self, request: Request, slug: str, key: str) -> Response:
        """Stop asking a question. Its answers stay."""
        backgrounds.remove_question(self.study, key, self.user)
        return Response(status=204)


class Matching(StudyView):
    access_rule = access.ADMIN

    @extend_schema(responses=MatchingSerializer)
    def get(self, request: Request, slug: str) -> Response:
        """The rules for who rates what."""
        return Response(MatchingSerializer(self.study.round).data)

    @extend_schema(request=MatchingSerializer, responses=MatchingSerializer)
    def put(self, request: Request, slug: str) -> Response:
        """Replace the rules for who rates what."""
        backgrounds.set_matching(self.study, user=self.user, **checked(MatchingSerializer, request.data))
        rearranging.finish(self.study)
        return self.get(request, slug)


class OwnBackground(RaterView):
    @extend_schema(responses=BackgroundQuestionSerializer(many=True))
    def get(self, request: Request, slug: str) -> Response:
        """The questions about yourself that you have yet to answer."""
        return Response(BackgroundQuestionSerializer(unanswered(self.rater), many=True).data)

    @extend_schema(request=BackgroundSerializer, responses=BackgroundQuestionSerializer(many=True))
    def post(self, request: Request, slug: str) -> Response:
        """Answer questions about yourself, and get those that are left. An earlier answer stands."""
        backgrounds.answer(self.rater, checked(BackgroundSerializer, request.data)["answers"])
        return self.get(request, slug)
