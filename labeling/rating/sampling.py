"""Drawing the texts that raters get: a recorded random sample, stratified by group."""

import heapq
from collections import Counter, defaultdict
from dataclasses import dataclass

from django.contrib.auth.models import User

from labeling import audit
from labeling.errors import Conflict, UserError
from labeling.jobs import rearranging
from labeling.models import Draw, Rating, Round, Study
from labeling.rating import reseating, rounds
from labeling.rating.reseating import Layout
from labeling.rating.strata import UNLABELLED, Strata, Stratum, last_rating
from labeling.tables.units import default_options

MERGE_MINIMUM = 20
GROUP_MINIMUM = 30  # some to spare, since not every drawn text gets finished
STRATUM_MINIMUM = 2


@dataclass(frozen=True)
class _Plan:
    strata: Strata
    repeats: Draw | None = None
    is_afresh: bool = False


def draw_sample(
    study: Study,
    size: int,
    *,
    seed: int | None = None,
    by: str = "",
    minimum: int | None = None,
    user: User | None = None,
) -> Draw:
    """Bring the round's sample to `size` texts.

    A larger size tops it up. A smaller one keeps what raters have met, or if nobody has rated it, draws afresh.
    """
    chosen_seed, seed = seed, rounds.seed_or_new(seed)
    if minimum is not None and minimum < 0:
        raise UserError("The minimum for each group cannot be negative.")
    by = by or default_options(study).by

    def make_plan(round: Round) -> _Plan:
        strata, last = Strata(study, by, seed), round.draws.order_by("pk").last()
        if last and size == round.n_texts and _is_same_draw(last, len(strata.groups), by, chosen_seed, minimum):
            return _Plan(strata, repeats=last)
        afresh = bool(last) and size <= round.n_texts and can_withdraw(round)
        strata.read(round, lowering=bool(last) and size < round.n_texts and not afresh, afresh=afresh)
        return _Plan(strata, is_afresh=afresh)

    def still_holds(round: Round, plan: _Plan) -> bool:
        return not plan.is_afresh or last_rating(round) == plan.strata.last_rating

    with rearranging.planned(study, make_plan, still_holds) as (round, plan):
        if plan.repeats:
            return plan.repeats
        if plan.is_afresh:
            round.draws.all().delete()
        plan.strata.keep_what_raters_met(round)
        used = allocate(plan.strata, size, minimum)
        reseating.lay_out(round, plan.strata.layout())
        draw = record_draw(round, plan.strata, used, user)
    draw.round.refresh_from_db()
    return draw


def record_draw(round: Round, strata: Strata, minimum: int, user: User | None) -> Draw:
    """The caller holds the round's lock, and lays it out."""
    rows = [
        {"group": s.group, "wave": s.wave, "texts": len(s.texts), "before": len(s.kept), "drawn": s.size}
        | {"unlabelled": UNLABELLED in s.name.splitlines(), "picked": s.is_picked}
        | ({"model": s.newcomer} if s.newcomer else {})
        for s in strata.all
    ]
    if new := strata.newcomer:
        what = f"{sum(s.size - len(s.kept) for s in strata.all)} texts by {new.model} into the sample"
    else:
        what = f"a sample of {sum(s.size for s in strata.all)} texts by {strata.by}"
    audit.record(round.study, user, f"Drew {what}, with seed {strata.seed}")
    return Draw.objects.create(round=round, seed=strata.seed, by=strata.by, minimum=minimum, strata=rows)


def withdraw(study: Study, latest_draw: int, user: User | None = None) -> None:
    """Give raters every text again. `latest_draw` is the primary key of the one that the admin saw."""

    def make_plan(round: Round) -> tuple[Layout | None, int]:
        if not (last := round.draws.order_by("pk").last()):
            return None, last_rating(round)
        if last.pk != latest_draw:
            raise Conflict("The sample has changed since that page was opened. Look at it again first.")
        if not can_withdraw(round):
            raise Conflict(
                "The sample has been rated, so its record must stay. Lower its size, or raise it to all texts."
            )
        return layout_without_draws(round), last_rating(round)

    def is_still_unrated(round: Round, plan: tuple[Layout | None, int]) -> bool:
        return not plan[0] or last_rating(round) == plan[1]

    with rearranging.planned(study, make_plan, is_still_unrated) as (round, (layout, _)):
        if layout:
            round.draws.all().delete()
            reseating.lay_out(round, layout)
            audit.record(study, user, "Withdrew the sample")


def can_withdraw(round: Round) -> bool:
    """Ratings made since the first draw had that draw's chances, which the estimates need to know."""
    first = round.draws.order_by("pk").first()
    return first is not None and not Rating.objects.filter(round=round, created_at__gte=first.created_at).exists()


def layout_without_draws(round: Round) -> Layout:
    order = reseating.open_first(round)
    return Layout(order, strata={"": order}, has_one_wave=not Rating.objects.filter(round=round).exists())


def _is_same_draw(last: Draw, n_texts: int, by: str, seed: int | None, minimum: int | None) -> bool:
    same_texts = n_texts == sum(stratum["texts"] for stratum in last.strata)
    return same_texts and by == last.by and seed in (None, last.seed) and minimum in (None, last.minimum)


def warning(draw: Draw) -> str:
    """Name the groups whose sample is too small to correct a model's labels."""
    drawn, texts = Counter[str](), Counter[str]()
    for stratum in (stratum for stratum in draw.strata if not stratum["picked"]):
        drawn[stratum["group"]] += stratum["drawn"]
        texts[stratum["group"]] += stratum["texts"]
    small = [group for group in texts if group and drawn[group] < min(texts[group], MERGE_MINIMUM)]
    named = ", ".join(small[:8]) + (f" and {len(small) - 8} more" if len(small) > 8 else "")
    return (
        f"A corrected estimate needs {MERGE_MINIMUM} randomly drawn texts in a group. These have fewer: {named}."
        if small
        else ""
    )


def allocate(found: Strata, size: int, minimum: int | None) -> int:
    """Set each stratum's size: the minimums first, then in proportion to its texts. Returns the minimum used."""
    strata = found.all
    total, kept = sum(len(s.texts) for s in strata), sum(len(s.kept) for s in strata)
    if not max(kept, 1) <= size <= total:
        if not total:
            raise UserError("The study has no texts to draw from.")
        if size > total:
            raise UserError(f"The sample's size must be from 1 to {total:,}: the study has no more texts.")
        already = f", of which {kept:,} are already rated, skipped or open" if kept else ""
        raise UserError(
            f"The sample's size must be from {max(kept, 1):,} to {total:,}: the study has {total:,} texts{already}."
        )
    groups = defaultdict(list)
    for stratum in strata:
        groups["" if stratum.is_picked else stratum.group].append(stratum)
    # Left to the default, the minimum gives way to the size, so that a small pilot can be drawn.
    for tried in range(GROUP_MINIMUM, -1, -1) if minimum is None else [minimum]:
        for stratum in strata:
            stratum.size = max(len(stratum.kept), min(STRATUM_MINIMUM, tried, stratum.most))
        for group, members in groups.items():
            _grow(members, tried if group else 0)
        needed = sum(stratum.size for stratum in strata)
        if needed <= size:
            _grow(strata, size)
            return tried
    raise UserError(
        f"A minimum of {minimum} for each {found.by} takes {needed:,} texts. Raise the size or lower the minimum."
    )


def _grow(strata: list[Stratum], target: int) -> None:
    """Add one text at a time to the stratum that has the smallest share of its texts drawn."""
    heap = [((s.size + 0.5) / len(s.texts), n) for n, s in enumerate(strata) if s.size < s.most]
    heapq.heapify(heap)
    for _ in range(min(target, sum(s.most for s in strata)) - sum(s.size for s in strata)):
        n = heapq.heappop(heap)[1]
        stratum = strata[n]
        stratum.size += 1
        if stratum.size < stratum.most:
            heapq.heappush(heap, ((stratum.size + 0.5) / len(stratum.texts), n))
