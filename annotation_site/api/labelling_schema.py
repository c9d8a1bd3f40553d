"""The replies of the labelling routes. They are described here, since the rating path builds them as plain data."""

from typing import Any

from drf_spectacular.extensions import OpenApiViewExtension
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import serializers

from labeling.api import labelling
from labeling.codebook.highlights import MAX_COMMENT, MAX_HIGHLIGHTS


class ShownSerializer(serializers.Serializer[Any]):
    handle = serializers.CharField(required=False, help_text="Send it back with the answers.")
    text = serializers.CharField(required=False)
    html = serializers.CharField(required=False, help_text="The text, rendered from Markdown.")
    place = serializers.CharField(required=False, help_text="Only if the study shows places.")


class AheadSerializer(ShownSerializer):
    held_seconds = serializers.IntegerField(help_text="How long its seat is held, unless another rater needs it.")


class TurnSerializer(ShownSerializer):
    state = serializers.CharField(
        help_text="text, wait (others hold the open seats), done, paused, or questions (see `background/`)."
    )
    ask_again_seconds = serializers.IntegerField(required=False, help_text="With wait, if that will be brief.")
    codebook = serializers.IntegerField(help_text="Changes when the labels do.")
    progress = serializers.DictField(help_text="mine: your ratings. filled and seats: the study's. quota: your limit.")
    stage = serializers.DictField(required=False, help_text="In a crowd study: how far training has come.")
    feedback = serializers.DictField(required=False, help_text="In a crowd study: the answers to a practice text.")
    exit = serializers.DictField(required=False, help_text="In a crowd study: why work has ended, and any code.")
    ahead = AheadSerializer(required=False, help_text="With the header `X-Ahead: 1`: the text after this one, if any.")


class HighlightSerializer(serializers.Serializer[Any]):
    label = serializers.CharField(help_text="A ticked label, or the key of a pick-one question or a scale.")
    start = serializers.IntegerField(min_value=0, help_text="In Unicode code points of `text`, counting from 0.")
    end = serializers.IntegerField(min_value=1, help_text="The first code point that is not marked.")
    comment = serializers.CharField(required=False, allow_blank=True, max_length=MAX_COMMENT)


class RatingSerializer(labelling.RatingSerializer):
    highlights = serializers.ListField(child=HighlightSerializer(), required=False, max_length=MAX_HIGHLIGHTS)


class EarlierSerializer(ShownSerializer):
    answers = serializers.DictField()
    highlights = HighlightSerializer(many=True, required=False)
    last = serializers.BooleanField(help_text="Whether this is as far back as you can go.")


def _describe(view: type, **methods: Any) -> None:
    class Described(OpenApiViewExtension):
        target_class = view

        def view_replacement(self) -> type:
            return extend_schema_view(**methods)(type(view.__name__, (view,), {}))


_describe(labelling.Next, post=extend_schema(request=None, responses=TurnSerializer))
_describe(labelling.Ratings, post=extend_schema(request=RatingSerializer, responses=TurnSerializer))
_describe(labelling.Skips, post=extend_schema(request=labelling.SkipSerializer, responses=TurnSerializer))
_describe(labelling.Recent, get=extend_schema(responses=EarlierSerializer))
