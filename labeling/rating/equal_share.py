"""Giving a model that joins a sampled study its share: its texts are drawn at the rate that the earlier ones were."""

from collections import Counter
from dataclasses import dataclass
from fractions import Fraction
from functools import partial

from django.contrib.auth.models import User

from labeling.jobs import rearranging
from labeling.models import Round, Study
from labeling.rating import reseating, rounds, sampling
from labeling.rating.sampling import STRATUM_MINIMUM
from labeling.rating.strata import Newcomer, Strata, Stratum


@dataclass(frozen=True)
class Forecast:
    by: str  # the column whose values are the groups
    n_to_draw: int
    n_passed_over: int  # other texts that came after the last draw, and have no share either


def top_up(study: Study, new: Newcomer, like: set[int], seed: int | None, user: User | None) -> int | None:
    """How many of the new texts the sample then has, or None if there is no sample. Done again, it adds nothing.

    `like` are the earlier texts that set the rates.
    """
    read = partial(_read, new=new, seed=rounds.seed_or_new(seed))
    with rearranging.planned(study, read) as (round, strata):
        if not strata:
            return None
        strata.keep_what_raters_met(round)
        if _allocate(strata.all, _Rates(strata.all, like)):
            reseating.lay_out(round, strata.layout())
            sampling.record_draw(round, strata, round.draws.latest("pk").minimum, user)
    return sum(stratum.size for stratum in strata.all if stratum.newcomer)


def _read(round: Round, new: Newcomer, seed: int) -> Strata | None:
    if not (last := round.draws.order_by("pk").last()):
        return None
    strata = Strata(round.study, last.by, seed, new)
    strata.read(round)
    return strata


def forecast(round: Round, new: Newcomer, like: set[int], n_to_come: int) -> Forecast | None:
    """What `top_up` would add once so many more texts have come, if they fall into the groups as `like` do."""
    with rearranging.snapshot(round.study):
        if not (found := _read(round, new, 0)):
            return None
    strata, groups = found.all, found.groups
    rates, sizes = _Rates(strata, like), Counter(groups[text] for text in like if text in groups)
    n_later = sum(rates.quota(group, size * n_to_come // sizes.total()) for group, size in sizes.items())
    n_now = _allocate(strata, rates)
    n_passed_over = sum(len(stratum.texts) for stratum in strata if stratum.wave and not stratum.size)
    return Forecast(found.by, n_now + n_later, n_passed_over)


class _Rates:
    """Each group's share of texts drawn, in the strata that hold the texts to go by."""

    def __init__(self, strata: list[Stratum], like: set[int]) -> None:
        sampled = [stratum for stratum in strata if stratum.kept and not (stratum.newcomer or stratum.is_picked)]
        # If a file rated the whole sample, it counts as picked, and still shows how much was rated.
        sampled = sampled or [
            stratum for stratum in strata if not stratum.newcomer and not like.isdisjoint(stratum.texts)
        ]
        self.drawn, self.texts = Counter[str](), Counter[str]()
        for stratum in [stratum for stratum in sampled if not like.isdisjoint(stratum.texts)] or sampled:
            self.drawn[stratum.group] += len(stratum.kept)
            self.texts[stratum.group] += len(stratum.texts)

    def quota(self, group: str, n_texts: int) -> int:
        if self.texts[group]:
            rate = Fraction(self.drawn[group], self.texts[group])
        else:  # as when the groups are the models themselves
            rate = Fraction(self.drawn.total(), self.texts.total() or 1)
        return min(max(round(rate * n_texts), STRATUM_MINIMUM), n_texts)


def _allocate(strata: list[Stratum], rates: _Rates) -> int:
    """Set each stratum's size, and return how many texts that adds. Only the newcomer's strata grow."""
    for stratum in strata:
        quota = rates.quota(stratum.group, len(stratum.texts)) if stratum.newcomer else 0
        stratum.size = max(len(stratum.kept), quota)
    return sum(stratum.size - len(stratum.kept) for stratum in strata)
