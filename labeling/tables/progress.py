"""How far a study has come. It reads running totals, and never counts the ratings."""

from dataclasses import dataclass

from django.db.models import Count
from django.utils import timezone

from labeling.models import Member, Place, Round, Skip, Study
from labeling.tables.subsets import model_names
from labeling.tables.texts import places_in_use


@dataclass(frozen=True)
class Progress:
    round: Round
    is_sample: bool
    n_texts: int
    n_people: int
    n_working: int  # with a text open
    n_unresolved: int  # place names
    models: list[str]
    skips: list[tuple[Skip.Reason, int]]


def progress(study: Study) -> Progress:
    round = study.round
    is_sample = round.draws.exists()
    skips = round.skips.values_list("reason").annotate(Count("pk")).order_by("reason")
    return Progress(
        round=round,
        is_sample=is_sample,
        n_texts=round.slots.count() if is_sample else round.n_texts,
        n_people=study.members.filter(simulated=False, removed=False, status=Member.Status.ACTIVE).count(),
        n_working=round.holds.filter(packet=None, is_ahead=False, expires_at__gt=timezone.now()).count(),
        n_unresolved=places_in_use(study).filter(status=Place.Status.UNRESOLVED, country="").count(),
        models=model_names(study),
        skips=[(Skip.Reason(reason), count) for reason, count in skips],
    )
