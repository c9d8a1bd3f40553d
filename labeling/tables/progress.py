"""How far a study has come. It reads running totals, and never counts the ratings."""

from typing import Any

from django.db.models import Count
from django.utils import timezone

from labeling.models import Member, Place, Skip, Study
from labeling.tables.subsets import model_names


def progress(study: Study) -> dict[str, Any]:
    round = study.round
    is_sample = round.draws.exists()
    return {
        "round": round,
        "is_sample": is_sample,
        "n_texts": round.slots.count() if is_sample else round.n_texts,
        "n_people": study.members.filter(simulated=False, status=Member.Status.ACTIVE).count(),
        "n_working": round.holds.filter(expires_at__gt=timezone.now()).count(),
        "n_unresolved": study.places.filter(status=Place.Status.UNRESOLVED, country="").count(),
        "models": model_names(study),
        "skips": [
            (Skip.Reason(reason), count)
            for reason, count in round.skips.values_list("reason").annotate(Count("pk")).order_by("reason")
        ],
    }
