"""Studies, their people and their samples."""

from typing import Any, cast

from django.conf import settings
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from labeling import access
from labeling.api.base import Pages, StudyList, StudyView, checked
from labeling.codebook import toml_file
from labeling.db import writing
from labeling.errors import UserError
from labeling.jobs import rearranging
from labeling.models import Draw, Member, Study
from labeling.rating import sampling
from labeling.studies import accounts, managing, starting
from labeling.wording import listed, quoted


class UnitSerializer(serializers.Serializer[Any]):
    def get_fields(self) -> dict[str, Any]:
        return super().get_fields() | {
            name: serializers.CharField(required=False, allow_blank=True, help_text=meaning)
            for name, meaning in managing.UNIT_FIELDS.items()
        }


class StudySerializer(UnitSerializer):
    slug = serializers.CharField(help_text="The short name, used in addresses.")
    name = serializers.CharField()
    show_place = serializers.BooleanField()
    raters = serializers.IntegerField(source="round.raters")
    n_texts = serializers.IntegerField(source="round.n_texts", help_text="The texts that raters get.")
    n_complete = serializers.IntegerField(source="round.n_complete", help_text="Those that are fully rated.")
    simulated = serializers.BooleanField(source="has_simulated_ratings")
    codebook = serializers.DictField(source="round.codebook.spec")


class NewStudySerializer(UnitSerializer):
    slug = serializers.SlugField(max_length=60)
    name = serializers.CharField(required=False, max_length=200)
    raters = serializers.IntegerField(required=False, min_value=1, max_value=100)
    show_place = serializers.BooleanField(required=False)
    codebook = serializers.JSONField(
        required=False, help_text="A built-in codebook's name, or a codebook as an object."
    )
    template = serializers.SlugField(required=False, help_text="A study whose set-up, codebook and unit it takes.")


class MemberSerializer(serializers.ModelSerializer[Member]):
    class Meta:
        model = Member
        fields = read_only_fields = ["name", "role", "status", "simulated", "removed"]


class NewMemberSerializer(serializers.Serializer[Any]):
    name = serializers.CharField(max_length=150)
    role = serializers.ChoiceField(Member.Role.values)
    link = serializers.CharField(read_only=True, help_text="Their invitation. It works once.")


class DrawSerializer(serializers.ModelSerializer[Draw]):
    class Meta:
        model = Draw
        fields = read_only_fields = ["seed", "by", "minimum", "strata", "created_at"]


class NewDrawSerializer(serializers.Serializer[Any]):
    size = serializers.IntegerField(min_value=1, help_text="Of the whole sample, earlier draws included.")
    by = serializers.CharField(required=False, help_text="The groups. Default: the study's, else region.")
    minimum = serializers.IntegerField(required=False, min_value=0, max_value=10**9, help_text="For each group.")
    seed = serializers.IntegerField(required=False, min_value=0)


class Studies(generics.ListAPIView[Study]):
    """The studies that you are in."""

    access_rule, write_rule = "signed_in", "site_admin"
    serializer_class, pagination_class = StudySerializer, Pages

    def get_queryset(self) -> QuerySet[Study]:
        return access.studies_of(cast(User, self.request.user))

    @extend_schema(request=NewStudySerializer, responses={201: StudySerializer})
    def post(self, request: Request) -> Response:
        """Create a study. For site admins."""
        if not request.user.is_superuser:
            raise PermissionDenied("Only the site's admins can create a study.")
        sent = checked(NewStudySerializer, request.data)
        if "template" in sent:
            if "codebook" in sent or sent.keys() & managing.UNIT_FIELDS.keys():
                raise UserError("A copy takes its template's codebook and unit, so send neither.")
            template, name = managing.find_study(sent.pop("template")), sent.pop("name", sent["slug"])
            return Response(StudySerializer(starting.copy(template, name, cast(User, request.user), **sent)).data, 201)
        spec = sent.pop("codebook", toml_file.DEFAULT)
        # Only built-in names are loaded: a request must not be able to name a file on the server.
        is_built_in = spec in toml_file.built_in_codebooks()
        codebook = toml_file.load_codebook(spec) if is_built_in else toml_file.check_codebook(spec)
        study = managing.create_study(codebook=codebook, user=cast(User, request.user), **sent)
        return Response(StudySerializer(study).data, 201)


class OneStudy(StudyView):
    access_rule, serializer_class = access.RATER, StudySerializer
    write_rule = access.ADMIN

    def get(self, request: Request, slug: str) -> Response:
        """A study, with its codebook and progress."""
        return Response(StudySerializer(self.study).data)

    @extend_schema(request=UnitSerializer)
    def patch(self, request: Request, slug: str) -> Response:
        """Change the study's unit, or the column of its groups. Fields that are not sent stay as they are."""
        sent = checked(UnitSerializer, request.data)
        if unknown := [name for name in request.data if name not in managing.UNIT_FIELDS]:
            raise UserError(f"{quoted(unknown[0])} cannot be changed here. These can: {listed(managing.UNIT_FIELDS)}.")
        managing.change_unit(self.study, self.user, **sent)
        return Response(StudySerializer(self.study).data)


class Members(StudyList):
    """The study's people."""

    access_rule, serializer_class = access.ADMIN, MemberSerializer

    def get_queryset(self) -> QuerySet[Member]:
        return self.study.members.all()

    @extend_schema(request=NewMemberSerializer, responses={201: NewMemberSerializer})
    def post(self, request: Request, slug: str) -> Response:
        """Invite a person. Sent again before they join, it gives a new link in place of the old."""
        sent = checked(NewMemberSerializer, request.data)
        with writing():
            member = accounts.add_newcomer(self.study, sent["name"], sent["role"], self.user, may_renew=True)
            path = accounts.invite(member, self.user)
        link = settings.TRIGPOINT_URL + path if settings.TRIGPOINT_URL else request.build_absolute_uri(path)
        return Response({"name": member.name, "role": member.role, "link": link}, 201)


class Draws(StudyList):
    """The recorded draws of the current round's sample."""

    serializer_class = DrawSerializer

    def get_queryset(self) -> QuerySet[Draw]:
        return self.study.round.draws.all()

    @extend_schema(request=NewDrawSerializer, responses={201: DrawSerializer})
    def post(self, request: Request, slug: str) -> Response:
        """Draw the sample that raters get, top it up, or lower it."""
        draw = sampling.draw_sample(self.study, user=self.user, **checked(NewDrawSerializer, request.data))
        rearranging.finish(self.study)
        return Response(DrawSerializer(draw).data, 201)
