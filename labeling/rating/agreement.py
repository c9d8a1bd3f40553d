"""How well a study's raters agree: kept current as ratings arrive, with a snapshot an hour as its history."""

from dataclasses import asdict, dataclass, fields
from typing import TYPE_CHECKING

from django.db.models import Max
from django.utils import timezone

from labeling.jobs.results import ResultStore
from labeling.models import AgreementSnapshot, Rating, Round, StoredResult, Study
from labeling.tables.reading import raw_rows
from labeling.tables.records import records
from labeling.tables.subsets import Subset, once

if TYPE_CHECKING:
    import pandas as pd

# Krippendorff's own bounds for relying on data, and for drawing tentative conclusions from it.
RELIABLE, TENTATIVE = 0.8, 0.667


@dataclass(frozen=True)
class LabelAgreement:
    """A row of `reliability.agreement`."""

    label: str
    n_texts: int
    n_ratings: int
    prevalence: float | None
    percent: float | None
    alpha: float | None
    alpha_low: float | None
    alpha_high: float | None
    fleiss_kappa: float | None
    ac1: float | None
    note: str
    n_shared: int
    level: str
    resampled: str

    @property
    def verdict(self) -> str:
        if self.alpha is None:
            return ""
        if self.alpha >= RELIABLE:
            return "reliable"
        return "tentative" if self.alpha >= TENTATIVE else "low"


@dataclass(frozen=True)
class RoundAgreement:
    """One round's agreement on its own ratings, to show whether a revised codebook helped."""

    number: int
    version: int  # of its codebook
    n_ratings: int
    rows: list[LabelAgreement]


@dataclass(frozen=True)
class Agreement:
    round_id: int
    n_ratings: int
    last_rating_id: int
    simulated: bool
    rows: list[LabelAgreement]
    by_round: list[RoundAgreement]  # empty while there is one round


@once
def agreement_frame(subset: Subset) -> "pd.DataFrame":
    from labeling.reliability import agreement
    from labeling.tables.frames import CLUSTER

    data = subset.human_data
    return agreement(data.ratings, data.codebook, places=data.texts.set_index("id")[CLUSTER])


def _compute(subset: Subset) -> Agreement:
    study, data = subset.study, subset.human_data
    rounds = list(study.rounds.select_related("codebook").order_by("number"))
    by_round = [_of_round(round, subset) for round in rounds] if len(rounds) > 1 else []
    return Agreement(
        round_id=rounds[-1].pk,
        n_ratings=len(data.ratings),
        last_rating_id=Rating.objects.filter(round__study=study).aggregate(last=Max("pk", default=0))["last"],
        simulated=data.simulated,
        rows=records(agreement_frame(subset), LabelAgreement),
        by_round=[found for found in by_round if found],
    )


def _of_round(round: Round, subset: Subset) -> RoundAgreement | None:
    from labeling.reliability import agreement
    from labeling.tables.answers import answers_frame
    from labeling.tables.frames import CLUSTER

    codebook = round.codebook.content
    counted = Rating.objects.counted().filter(round=round).values_list("text", "member", "values")
    keys, answers = answers_frame(raw_rows(counted), ["id", "rater"], codebook)
    if keys.empty:
        return None
    table = agreement(keys.join(answers), codebook, places=subset.human_data.texts[CLUSTER])
    return RoundAgreement(round.number, round.codebook.version, len(keys), records(table, LabelAgreement))


def _add_to_history(stored: StoredResult, found: Agreement) -> None:
    this_hour = timezone.now().replace(minute=0, second=0, microsecond=0)
    AgreementSnapshot.objects.filter(round=found.round_id, created_at__gte=this_hour).delete()
    AgreementSnapshot.objects.create(
        study=stored.study,
        fingerprint=stored.fingerprint,
        seconds=stored.seconds,
        columns=[field.name for field in fields(LabelAgreement)],
        **asdict(found),
    )


AGREEMENT = ResultStore("labeling.agreement", Agreement, _compute, on_store=_add_to_history)


def has_begun(study: Study) -> bool:
    """Whether there is, or once was, anything to agree on."""
    return study.snapshots.exists() or Rating.objects.filter(round__study=study).exists()


def keep_current(study: Study) -> None:
    if has_begun(study):
        AGREEMENT.keep_current(study)
