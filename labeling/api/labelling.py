"""The routes that the rating page uses. They tell a rater nothing of a text's id, model, region or other labels."""

import math
from copy import copy
from typing import Any

from django.utils.translation import gettext, gettext_lazy
from rest_framework import exceptions, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from labeling import access
from labeling.api.base import StudyView
from labeling.codebook import toml_file
from labeling.codebook.scoring import usable
from labeling.crowd import joining
from labeling.models import Member, Rating, Skip, Study, Text
from labeling.models.crowd import Item, Participant, Trial
from labeling.models.plain_sql import select_one
from labeling.page_language import in_raters_language
from labeling.rating import queue, submitting, training
from labeling.rating.page_owner import page_owner
from labeling.rating.study_words import StudyWords, explanation_piece
from labeling.studies import accounts
from labeling.templatetags.display import markdown


class RatingSerializer(serializers.Serializer[Any]):
    handle = serializers.CharField()
    answers = serializers.DictField(
        help_text="By question: a list of labels for a tick-all question, words for a free-text one, else one label. "
        "Leave out a follow-up that is not shown."
    )
    highlights = serializers.ListField(required=False, allow_null=True)  # `codebook.highlights` checks them
    seconds = serializers.FloatField(required=False, min_value=0, help_text="The time spent on the text.")

    def get_fields(self) -> dict[str, Any]:
        """DRF would construct each field afresh, which takes longer than all the checks."""
        return {name: copy(field) for name, field in self._declared_fields.items()}

    def validate_seconds(self, seconds: float) -> float:
        if not math.isfinite(seconds):
            raise serializers.ValidationError("It must be a finite number.")
        return min(seconds, 1e9)


class SkipSerializer(serializers.Serializer[Any]):
    handle = serializers.CharField()
    reason = serializers.ChoiceField(Skip.Reason.values)
    note = serializers.CharField(required=False, allow_blank=True, max_length=1000)


class OtherRater(exceptions.APIException):
    status_code = 412
    default_detail = gettext_lazy("Somebody else is signed in on this browser.")


@in_raters_language
class RaterView(StudyView):
    access_rule = access.RATER

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        # A browser's tabs share one login, so the rating page says whose it is. A script need not.
        owner = request.headers.get("X-Rater")
        if owner and (self.member is None or owner != page_owner(self.member)):
            raise OtherRater

    @property
    def rater(self) -> Member:
        return self.member or accounts.join_as_site_admin(self.study, self.user)

    @property
    def wants_ahead(self) -> bool:
        return self.request.headers.get("X-Ahead") == "1"

    def sent(self, serializer: type[serializers.Serializer[Any]]) -> dict[str, Any]:
        checked = serializer(data=self.request.data)
        checked.is_valid(raise_exception=True)
        return checked.validated_data

    def reply(self, turn: queue.Turn) -> Response:
        progress = {"mine": turn.n_ratings, "filled": turn.round.n_filled, "seats": turn.round.n_seats}
        data: dict[str, Any] = {"state": turn.state, "codebook": turn.round.codebook_id, "progress": progress}
        if turn.state == "wait" and turn.round.is_rearranging:
            data["ask_again_seconds"] = 2
        try:
            data |= self._text_of(turn)
            if turn.ahead:
                data["ahead"] = self._text_of(turn.ahead) | {"held_seconds": 60 * self.study.hold_minutes}
        except Text.DoesNotExist:
            return self.reply(queue.next_text(self.rater, ahead=self.wants_ahead))
        if rater := turn.participant:
            # The study's total must move with a gold check just as it does with a real text.
            progress["filled"] = min(turn.round.n_filled + rater.n_checks, turn.round.n_seats)
            progress |= {"quota": rater.quota} if rater.quota else {}
            data |= _guidance(turn, rater)
        if "exit" not in data and _fits_no_text(turn, self.rater):
            data["exit"] = {"reason": "no_match", "code": "", "url": ""}
        return Response(data)

    def _text_of(self, turn: queue.Turn) -> dict[str, Any]:
        text = turn.trial.item if turn.trial else turn.text_id
        if not text:
            return {}
        is_in_hand = turn.handle == self.request.headers.get("X-In-Hand")
        return {"handle": turn.handle, **({} if is_in_hand else shown(self.study, text))}


class Next(RaterView):
    def post(self, request: Request, slug: str) -> Response:
        """Take a text to rate. Asking again gives the same one."""
        toml_file.check_is_written(self.study.codebook)
        return self.reply(queue.next_text(self.rater, ahead=self.wants_ahead))


class Ratings(RaterView):
    def post(self, request: Request, slug: str) -> Response:
        """Store a rating or a correction, and take the next text. Sent twice, it is stored once."""
        return self.reply(submitting.submit(self.rater, **self.sent(RatingSerializer), ahead=self.wants_ahead))


class Skips(RaterView):
    def post(self, request: Request, slug: str) -> Response:
        """Pass over a text, and take the next."""
        return self.reply(submitting.skip(self.rater, **self.sent(SkipSerializer), ahead=self.wants_ahead))


class Recent(RaterView):
    def get(self, request: Request, slug: str, back: int) -> Response:
        """One of your latest ratings, counting back from 1, with the handle that corrects it."""
        recent = submitting.recent(self.rater)
        if not 1 <= back <= len(recent):
            return Response({"detail": gettext("There is no earlier rating to correct."), "problems": []}, 404)
        handle, text, form = recent[back - 1]
        answers = self.study.codebook.to_answers(form.values | (form.free_answers or {}))
        data = {"handle": handle, "answers": answers, "last": back == len(recent), **_highlights(form)}
        return Response(data | shown(self.study, text))


def shown(study: Study, text: int | Item) -> dict[str, str]:
    """All that a rater sees of a text, given its key, or of an item."""
    if isinstance(text, Item):
        body, place = text.body, text.place if training.needs_place(study) else ""
    else:
        row = select_one(Text, "WHERE id = %s", [text])
        if row is None:  # An undo came just after the claim.
            raise Text.DoesNotExist
        body, place = row.body, str(row.place) if study.show_place and row.place_id else ""
    return {"text": body, "html": markdown(body), **({"place": place} if place else {})}


def _fits_no_text(turn: queue.Turn, member: Member) -> bool:
    """Such a rater must not be thanked as if the study were complete."""
    if turn.state != "done" or turn.n_ratings or not turn.round.is_matched or not turn.round.n_wanted:
        return False
    return not member.skips.exists() and not member.holds.exists()


def _highlights(form: Rating | Trial) -> dict[str, Any]:
    return {"highlights": form.highlights} if form.highlights else {}


def _guidance(turn: queue.Turn, rater: Participant) -> dict[str, Any]:
    """`stage` in training, `feedback` after a practice text, and `exit` once a rater's work has ended."""
    data: dict[str, Any] = {}
    if turn.trial and turn.trial.item.kind != training.GOLD:
        data["stage"] = training.stage(rater, turn.round, turn.trial)
    if turn.practised and turn.practised.forms:
        data["feedback"] = _feedback(turn.practised)
    if turn.state != "text" and (rater.outcome or rater.quota):
        data["exit"] = joining.way_out(rater)
    return data


def _feedback(trial: Trial) -> dict[str, Any]:
    item, codebook = trial.item, trial.round.codebook.content
    given = trial.forms[0]
    # Where the item has no answer for a newer label, whatever the rater chose stands.
    right = codebook.to_answers(codebook.only_shown(given | usable(item.values, codebook)))
    answers = {"given": codebook.to_answers(given | (trial.free_answers or {})), "right": right, **_highlights(trial)}
    words = StudyWords(item.study).say(explanation_piece(item))
    explanation = {"explanation": words, **({"explanation_language": words.language} if words.language else {})}
    return {**answers, **explanation, **shown(item.study, item)}
