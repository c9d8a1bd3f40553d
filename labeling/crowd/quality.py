"""The rater dashboard, worked out by a worker and stored."""

import time
from collections import Counter, defaultdict
from datetime import timedelta
from typing import Any

from django.db.models import Count, Max, Q
from django.db.models.functions import Length
from django.utils import timezone

from labeling.codebook import scoring
from labeling.crowd import joining
from labeling.db import read_snapshot, writing
from labeling.jobs import runner
from labeling.jobs.leases import Work
from labeling.models import Job, Member, Rating, Round, Skip, Study
from labeling.models.crowd import QualitySnapshot, Trial
from labeling.rating import training
from labeling.tables.reading import raw_rows

KIND = "labeling.quality"
STRANDED_SHOWN = 100


def latest(study: Study) -> QualitySnapshot | None:
    return QualitySnapshot.objects.filter(study=study).first()


def current(study: Study) -> QualitySnapshot:
    """The figures as they are now, worked out in this process if the stored ones are out of date."""
    snapshot = latest(study)
    return snapshot if snapshot and snapshot.fingerprint == _fingerprint(study) else _take_snapshot(study)


def refresh(study: Study) -> Job | None:
    """Ask a worker for new figures if they are due, and return that job. Only a visit to the dashboard asks."""
    snapshot, now = latest(study), timezone.now()
    # While ratings stream in, spend at most a twentieth of the time on this. An admin's change clears the fingerprint.
    if snapshot and snapshot.fingerprint:
        is_recent = now < snapshot.created_at + timedelta(seconds=20 * snapshot.seconds) and snapshot.seconds > 2
        if is_recent or snapshot.fingerprint == _fingerprint(study):
            return None
    last = study.jobs.filter(kind=KIND).order_by("-pk").first()
    has_just_failed = last and last.state == Job.State.FAILED and now < last.created_at + timedelta(minutes=1)
    if last and (last.state == Job.State.RUNNING or has_just_failed):
        return last
    return runner.start(study, KIND, "Work out rater quality", routine=True)


def run_unit(work: Work) -> None:
    current(work.job.study)


def _fingerprint(study: Study) -> str:
    """Cheap signs of everything that the figures rest on."""
    signs = [
        study.members.aggregate(
            all=Count("pk"),
            accounts=Count("user"),
            active=Count("pk", Q(status=Member.Status.ACTIVE)),
            ended=Count("pk", Q(participant__outcome__gt="")),
        ),
        study.audit_entries.exclude(action__startswith="Downloaded").aggregate(Max("pk")),
        Skip.objects.filter(round__study=study).aggregate(Max("pk")),
        Trial.objects.filter(round__study=study).aggregate(Max("answered_at")),
    ]
    values = [value for sign in signs for value in sign.values()]
    return " ".join(map(str, [study.fingerprint(), *values]))


def _take_snapshot(study: Study) -> QualitySnapshot:
    started = time.monotonic()
    with read_snapshot():
        fingerprint, round = _fingerprint(study), study.round
        raters, stranded = _measure(study, round), _stranded(study, round)
        for pk, gold in _gold(study).items():
            flags = raters.setdefault(pk, {"flags": []})["flags"]
            flags += ["gold"] * gold.pop("is_under")
            raters[pk] |= gold
    fields = {"fingerprint": fingerprint, "raters": {str(pk): row for pk, row in raters.items()}, "stranded": stranded}
    with writing():
        defaults = fields | {"seconds": time.monotonic() - started}
        return QualitySnapshot.objects.update_or_create(study=study, defaults=defaults)[0]


def _measure(study: Study, round: Round) -> dict[int, dict[str, Any]]:
    import pandas as pd

    from labeling.reliability.raters import rater_quality
    from labeling.tables.answers import answers_frame

    codebook, ratings = round.codebook.content, Rating.objects.filter(round=round)
    standing = ratings.exclude(state=Rating.State.SUPERSEDED).values_list("pk", "text", "member", "values")
    keys, answers = answers_frame(raw_rows(standing), ["pk", "text", "rater"], codebook)
    if keys.empty:
        return {}
    # A correction is quick and comes later, so the time and the order are those of the first try.
    tries = raw_rows(ratings.filter(revision=1).values_list("text", "member", "pk", "seconds"))
    first = pd.DataFrame.from_records(tries, columns=["text", "rater", "first", "seconds"])
    first = first.astype({"text": "int64", "rater": "int64", "first": "float64", "seconds": "float64"})
    keys = keys.merge(first, how="left", on=["text", "rater"])
    timed = study.texts.filter(pk__in=ratings.exclude(seconds=None).values("text"))
    keys["characters"] = keys["text"].map(dict(raw_rows(timed.values_list("pk", Length("body")))))
    answers.index = pd.MultiIndex.from_frame(keys[["text", "rater", "seconds", "characters"]])
    excluded = frozenset(study.members.filter(status=Member.Status.EXCLUDED).values_list("pk", flat=True))
    found = rater_quality(answers.take(keys["first"].fillna(keys["pk"]).argsort()), codebook, excluded)
    return {int(pk): row for pk, row in found.items()}


def _gold(study: Study) -> dict[int, dict[str, Any]]:
    crowd, codebook, checks = joining.crowd_of(study), study.codebook, defaultdict(list)
    for trial in training.answered(training.GOLD).filter(item__study=study).iterator():
        checks[trial.member_id].append(trial)
    found = {}
    for pk, trials in checks.items():
        result = training.score(trials, codebook)
        is_under = len(trials) >= crowd.min_checks and not scoring.reaches(result, crowd.gold_mark)
        found[pk] = {"gold": result, "n_gold": len(trials), "is_under": is_under}
    return found


def _stranded(study: Study, round: Round) -> dict[str, Any]:
    """The texts that need more ratings than there are raters left who have not met them."""
    at_work = study.members.filter(status=Member.Status.ACTIVE, simulated=False).exclude(participant__outcome__gt="")
    rates = Q(role=Member.Role.RATER) | Q(cursors__n_ratings__gt=0)
    can_sign_in = Q(user__isnull=False) | Q(invitations__expires_at__gt=timezone.now())
    left = set(at_work.filter(rates & can_sign_in).values_list("pk", flat=True))
    short = round.slots.filter(drawn=True, n_ratings__lt=round.raters)
    needs = {
        text: round.raters - n for text, n in raw_rows(short.order_by("position").values_list("text", "n_ratings"))
    }
    met = [
        Rating.objects.filter(round=round).values_list("text", "member"),
        Skip.objects.filter(round=round).values_list("text", "member"),
        Trial.objects.filter(item__study=study).values_list("item__text", "member"),
    ]
    barred = Counter(
        text for text, _ in {row for rows in met for row in raw_rows(rows) if row[0] in needs and row[1] in left}
    )
    rows = [[text, n, len(left) - barred[text]] for text, n in needs.items() if len(left) - barred[text] < n]
    more = max((n - able for _, n, able in rows), default=0)
    return {"count": len(rows), "raters_left": len(left), "more_raters": more, "texts": rows[:STRANDED_SHOWN]}
