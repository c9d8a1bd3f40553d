"""The routes that the rating page uses. They tell a rater nothing of a text's id, model, region or other labels."""

from typing import Any

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from labeling import access
from labeling.api.base import StudyView
from labeling.models import Member, Skip, Study, Text
from labeling.services import accounts, queue, rating
from labeling.templatetags.display import markdown


class RatingSerializer(serializers.Serializer[Any]):
    handle = serializers.CharField()
    answers = serializers.DictField(help_text="By question: a list of labels for a tick-all question, else one label.")
    seconds = serializers.FloatField(required=False, min_value=0, help_text="The time spent on the text.")


class SkipSerializer(serializers.Serializer[Any]):
    handle = serializers.CharField()
    reason = serializers.ChoiceField(Skip.Reason.values)
    note = serializers.CharField(required=False, allow_blank=True, max_length=1000)


class RaterView(StudyView):
    access_rule = access.RATER

    @property
    def rater(self) -> Member:
        return self.member or accounts.join_as_site_admin(self.study, self.user)

    def sent(self, serializer: type[serializers.Serializer[Any]]) -> dict[str, Any]:
        checked = serializer(data=self.request.data)
        checked.is_valid(raise_exception=True)
        return checked.validated_data

    def reply(self, turn: queue.Turn) -> Response:
        progress = {"mine": turn.n_ratings, "filled": turn.round.n_filled, "seats": turn.round.n_seats}
        data = {"state": turn.state, "codebook": turn.round.codebook_id, "progress": progress}
        if turn.text_id is not None:
            data |= {"handle": turn.handle, **shown(self.study, turn.text_id)}
        return Response(data)


class Next(RaterView):
    def post(self, request: Request, slug: str) -> Response:
        """Take a text to rate. Asking again gives the same one."""
        return self.reply(queue.next_text(self.rater))


class Ratings(RaterView):
    def post(self, request: Request, slug: str) -> Response:
        """Store a rating or a correction, and take the next text. Sent twice, it is stored once."""
        return self.reply(rating.submit(self.rater, **self.sent(RatingSerializer)))


class Skips(RaterView):
    def post(self, request: Request, slug: str) -> Response:
        """Pass over a text, and take the next."""
        return self.reply(rating.skip(self.rater, **self.sent(SkipSerializer)))


class Recent(RaterView):
    def get(self, request: Request, slug: str, back: int) -> Response:
        """One of your latest ratings, counting back from 1, with the handle that corrects it."""
        recent = rating.recent(self.rater)
        if not 1 <= back <= len(recent):
            return Response({"detail": "There is no earlier rating to correct.", "problems": []}, 404)
        handle, text_id, values = recent[back - 1]
        answers = self.study.codebook.to_answers(values)
        return Response(
            {"handle": handle, "answers": answers, "last": back == len(recent), **shown(self.study, text_id)}
        )


def shown(study: Study, text_id: int) -> dict[str, str]:
    """All that a rater sees of a text."""
    text = Text.with_staged.raw("SELECT id, body, place_id FROM labeling_text WHERE id = %s", [text_id])[0]
    place = {"place": str(text.place)} if study.show_place and text.place_id else {}
    return {"text": text.body, "html": markdown(text.body), **place}
