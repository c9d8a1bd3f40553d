"""Putting hypotheses on record, and withdrawing them. Saying the same again changes nothing."""

from collections import Counter
from collections.abc import Sequence

from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.utils import timezone

from analysis.hypotheses.stating import MOST, REST
from analysis.models import RecordedHypothesis
from labeling import audit
from labeling.db import lock_study, mark_results_stale, writing
from labeling.errors import UserError
from labeling.models import ModelLabel, Rating, Study


def standing(study: Study) -> QuerySet[RecordedHypothesis]:
    return study.hypotheses.filter(withdrawn_at=None).order_by("pk")


def add(stated: RecordedHypothesis, user: User | None = None) -> RecordedHypothesis:
    """It takes the place of any other about the same label and groups."""
    counts = _labels_so_far(stated.study)
    with writing():
        lock_study(stated.study)
        return _add(stated, counts, user)


def replace_all(study: Study, stated: Sequence[RecordedHypothesis], user: User | None = None) -> Counter[str]:
    """Make these the study's hypotheses. Counts those that were `recorded`, `withdrawn` and `unchanged`."""
    subjects = Counter(map(_subject, stated))
    if twice := [each for each in stated if subjects[_subject(each)] > 1]:
        raise UserError(f"Two hypotheses compare the same label and groups. Keep one: {twice[0].statement}")
    counts, outcomes = _labels_so_far(study), Counter[str]()
    with writing():
        lock_study(study)
        for old in standing(study):
            if _subject(old) not in subjects:
                _withdraw(old, counts, user)
                outcomes["withdrawn"] += 1
        for each in stated:
            outcomes["recorded" if _add(each, counts, user) is each else "unchanged"] += 1
    return outcomes


def withdraw(study: Study, pk: int, user: User | None = None) -> None:
    counts = _labels_so_far(study)
    with writing():
        lock_study(study)
        if old := standing(study).filter(pk=pk).first():
            _withdraw(old, counts, user)


def _add(stated: RecordedHypothesis, counts: tuple[int, int], user: User | None) -> RecordedHypothesis:
    others = list(standing(stated.study))
    if old := next((each for each in others if _subject(each) == _subject(stated)), None):
        if _claim(old) == _claim(stated):
            return old
        _withdraw(old, counts, user)
        stated.replaces = old
    elif len(others) >= MOST:
        raise UserError(f"A study takes at most {MOST} hypotheses.")
    stated.n_ratings, stated.n_model_labels = counts
    stated.save()
    mark_results_stale(stated.study)
    audit.record(stated.study, user, f"Recorded the hypothesis: {stated.statement}")
    return stated


def _withdraw(old: RecordedHypothesis, counts: tuple[int, int], user: User | None) -> None:
    old.withdrawn_at = timezone.now()
    old.n_ratings_when_withdrawn, old.n_model_labels_when_withdrawn = counts
    old.save()
    mark_results_stale(old.study)
    audit.record(old.study, user, f"Withdrew the hypothesis: {old.statement}")


def _subject(stated: RecordedHypothesis) -> tuple[object, ...]:
    sides, conditions = frozenset({stated.group, stated.versus} - {REST}), frozenset({stated.before, stated.after})
    return stated.label, stated.by, sides, stated.compare, conditions, tuple(stated.controls)


def _claim(stated: RecordedHypothesis) -> tuple[str, float | None]:
    """The same whichever way round its two sides, or its two conditions, are named."""
    is_turned = (stated.versus != REST and stated.group > stated.versus) != (stated.before > stated.after)
    opposites = {"higher": "lower", "lower": "higher"} if is_turned else {}
    return opposites.get(stated.expect, stated.expect), stated.margin


def _labels_so_far(study: Study) -> tuple[int, int]:
    """Counted before the lock is taken, so that no rater waits for it."""
    ratings = Rating.objects.filter(round__study=study).exclude(state=Rating.State.SUPERSEDED)
    return ratings.count(), ModelLabel.objects.filter(labeller__study=study).count()
