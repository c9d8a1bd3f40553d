"""When each hypothesis was stated or withdrawn, and what could be known by then."""

from datetime import datetime

from analysis.models import RecordedHypothesis
from labeling.models import Study
from labeling.wording import counted, joined


def when_stated(stated: RecordedHypothesis) -> str:
    verb = "Changed" if stated.replaces_id else "Stated"
    return f"{verb} {_moment(stated.recorded_at, stated.n_ratings, stated.n_model_labels)}."


def withdrawals(study: Study) -> list[str]:
    every = list(study.hypotheses.order_by("pk"))
    successors = {each.replaces_id: each for each in every}
    lines = []
    for old in every:
        if old.withdrawn_at:
            then = _moment(old.withdrawn_at, old.n_ratings_when_withdrawn, old.n_model_labels_when_withdrawn)
            new = successors.get(old.pk)
            fate = f"Replaced {then}, by “{new.statement}”" if new else f"Withdrawn {then}."
            lines.append(f"“{old.statement}” {when_stated(old)} {fate}")
    return lines


def _moment(at: datetime, n_ratings: int, n_model_labels: int) -> str:
    had = [counted(n, noun) for n, noun in ((n_ratings, "rating"), (n_model_labels, "model label")) if n]
    return f"on {at.day} {at:%B %Y} at {at:%H:%M} UTC, when the study had {joined(had) or 'no ratings or model labels'}"
