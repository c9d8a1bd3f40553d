"""Bringing a round's slots into step with the study's texts, ratings and sample, however many they are.

Each of `reseat`, `lay_out` and `take_in` begins a rearrangement, for a caller that holds the round's lock.
"""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import lru_cache, partial
from itertools import islice
from typing import Any

from django.db import connection
from django.db.models import F, Q, QuerySet

from labeling.db import insert_rows, update_rows
from labeling.jobs import rearranging
from labeling.jobs.rearranging import Steps, are_few
from labeling.models import Batch, Hold, Member, Rating, Rearrangement, Repeat, Round, Slot, Text
from labeling.models.plain_sql import select, select_one
from labeling.rating import audiences, seating
from labeling.rating.seeking import Seat
from labeling.steps import FEWEST, keys_of
from labeling.tables.backgrounds import regions_by_country
from labeling.tables.reading import raw_rows

RESEAT, LAY_OUT, TAKE_IN = "labeling.reseat", "labeling.lay_out", "labeling.take_in"
UNDO = "labeling.undo"  # See `imports/removing.py`.
_SLOT_FIELDS = ["round", "text", "position", "wave", "stratum", "n_ratings", "audience", "local_audience"]
_ANYONE = (None, None)  # a slot's two audiences, in a round that does no matching
_SEATS_PASSED, _SEATS_CAUGHT_UP = 500, 12  # in one claim
Change = Callable[[Round, Sequence[int]], object]  # to the slots of some texts


@dataclass(frozen=True)
class Layout:
    """Where a new round or a draw puts texts, by their primary keys."""

    order: list[int]  # those to be written, with the ones that raters come to first at the front
    drawn: list[int] | None = None  # None for all
    strata: dict[str, list[int]] = field(default_factory=dict)  # where the name changes
    is_new: bool = False  # The round has no slots yet.
    has_one_wave: bool = False


def shuffled(seed: int, key: str) -> int:
    """A text's place in a seeded shuffle. It depends on no other text, so later texts fall in at random too."""
    return int.from_bytes(hashlib.blake2b(f"{seed}:{key}".encode(), digest_size=8).digest()) >> 1


def positions_of(texts: QuerySet[Text], seed: int) -> dict[int, int]:
    """In the order of the shuffle."""
    found = {pk: shuffled(seed, key) for pk, key in raw_rows(texts.values_list("pk", "key"))}
    return {pk: found[pk] for pk in sorted(found, key=found.__getitem__)}


def reseat(
    round: Round, *, texts: list[int] | None = None, rated_by: list[Member] | None = None, match: bool = False
) -> None:
    """Work out seats again: of these texts, of those that these raters have rated, or else of all.

    With `match`, also who may take them.
    """
    params = {"round": round.pk, "texts": texts, "members": [each.pk for each in rated_by or []], "match": match}
    is_small = are_few(round.slots.all())
    if not is_small and not (match and round.wants_locals):  # That reads every text, for the regions.
        if texts is not None:
            is_small = len(texts) <= rearranging.AT_ONCE
        elif rated_by:
            is_small = are_few(Rating.with_staged.filter(member__in=rated_by))
    rearranging.begin(round.study, RESEAT, params, is_small=is_small)
    round.refresh_from_db()


def carry_out_reseat(steps: Steps) -> None:
    round, texts = Round.objects.get(pk=steps.params["round"]), steps.params["texts"]
    if members := steps.params["members"]:
        texts = keys_of(Rating.with_staged.filter(member__in=members), "text")
    if texts is None:  # The rules that they were counted by may have changed.
        seating.recount_totals(round, steps.commit)
    order = open_first(round, texts)
    if steps.params["match"]:
        _find_regions(steps, round)
        settle(steps, round, order, partial(_set_audiences, wanted=_audiences(round, order)))
    else:
        settle(steps, round, order)


def lay_out(round: Round, layout: Layout) -> None:
    params = {"round": round.pk, **vars(layout)}
    is_small = len(layout.order) <= rearranging.AT_ONCE
    if not is_small:  # So that raters have texts from the first moment.
        head = layout.order[:FEWEST]
        carry_out_layout(Steps(Rearrangement(study=round.study, params=params | {"order": head})))
    rearranging.begin(round.study, LAY_OUT, params, is_small=is_small)
    round.refresh_from_db()


def carry_out_layout(steps: Steps) -> None:
    params = dict(steps.params)
    round, layout = Round.objects.get(pk=params.pop("round")), Layout(**params)
    wanted = set(layout.order)
    drawn = wanted if layout.drawn is None else wanted.intersection(layout.drawn)
    strata = {text: name for name, texts in layout.strata.items() for text in wanted.intersection(texts)}

    def draw(round: Round, texts: Sequence[int]) -> None:
        alike = defaultdict(list)
        for text in texts:
            alike[text in drawn, strata.get(text)].append(text)
        for (is_drawn, name), some in alike.items():
            _set_draw(round, some, is_drawn, name, has_one_wave=layout.has_one_wave)

    if layout.is_new:
        positions = positions_of(_at_least(round, layout.order), round.seed)
        _add_slots(steps, round, {text: positions[text] for text in layout.order}, drawn, 0, strata)
    else:
        settle(steps, round, layout.order, draw)


def take_in(round: Round, batch: Batch) -> None:
    """Give a published batch's texts their slots, and its ratings their seats."""
    texts, ratings = Text.with_staged.filter(batch=batch), Rating.with_staged.filter(batch=batch)
    reads_all = round.wants_locals and texts.exists() and not are_few(round.slots.all())
    is_small = are_few(texts) and are_few(ratings) and not reads_all
    rearranging.begin(round.study, TAKE_IN, {"round": round.pk, "batch": batch.pk}, is_small=is_small)
    round.refresh_from_db()


def carry_out_take_in(steps: Steps) -> None:
    round, batch = Round.objects.get(pk=steps.params["round"]), steps.params["batch"]
    if positions := positions_of(Text.with_staged.filter(batch=batch), round.seed):
        # Once a sample is drawn, raters get nothing else until it is topped up.
        is_sampled = round.draws.exists()
        if "wave" not in steps.params:
            steps.remember(wave=_wave_for_new_texts(round, is_sampled))
        if round.wants_locals:
            _find_regions(steps, round)
        _add_slots(steps, round, positions, set() if is_sampled else set(positions), steps.params["wave"], {})
    ratings = Rating.with_staged.filter(batch=batch)
    if rated := set(keys_of(ratings, "text")):
        settle(steps, round, open_first(round, list(rated)))
    counts = seating.counts_by_rater(round, ratings)
    with steps.commit():
        seating.add_to_raters_counts(round, counts)
        steps.end()


def settle(
    steps: Steps, round: Round, texts: list[int], change: Change = lambda *_: None, *, are_new: bool = False
) -> None:
    """Make the change to these texts' slots and work out their seats, in steps."""

    def write(some: Sequence[int]) -> None:
        (current,) = select(Round, "WHERE id = %s", [round.pk])
        with (seating.adding if are_new else seating.adjusting)(current, some):
            change(current, some)

    steps.write(texts, write)
    if not steps.is_at_once:  # Raters who met slots that were behind may have put the totals off.
        seating.recount_totals(round, steps.commit)


def catch_up(round: Round, text: int) -> Slot | None:
    """Bring one slot up to date ahead of a rearrangement, for a rater. None if its text is being taken out."""
    clauses = "JOIN labeling_text t ON t.id = text_id JOIN labeling_batch b ON b.id = t.batch_id AND b.published"
    find = partial(select_one, Slot, f"{clauses} WHERE text_id = %s AND round_id = %s", [text, round.pk])
    if not find() or _is_going(round, text):
        Hold.objects.filter(round=round, slot__text=text).delete()
        return None
    with seating.adjusting(round, [text]):
        if layouts := _layouts_to_come(round):
            _set_draw(round, [text], layouts[-1] is None or text in layouts[-1])
    return find()


def still_open(round: Round, seats: Iterator[Seat]) -> Iterator[Seat]:
    """Those of the next seats that the rearrangement will leave open. Other raters wait, so it looks at only a few."""
    seats = islice(seats, _SEATS_PASSED)
    if (layouts := _layouts_to_come(round)) and (drawn := layouts[-1]) is not None:
        seats = (seat for seat in seats if seat.text_id in drawn)
    for seat in islice(seats, _SEATS_CAUGHT_UP):
        slot = catch_up(round, seat.text_id)
        if slot and (slot.open_local_seats if seat.is_local else slot.open_seats):
            yield seat


def _is_going(round: Round, text: int) -> bool:
    """An undone import stays published until what later files also have has passed to them."""
    return any(
        Text.with_staged.filter(pk=text, batch__in=undo["removed"]).exists()
        and not Repeat.objects.filter(text=text, batch__in=undo["heirs"]).exists()
        for undo in _to_come(round, UNDO)
        if undo["heirs"]
    )


def _layouts_to_come(round: Round) -> list[frozenset[int] | None]:
    """The texts that each draws."""
    return [layout["drawn"] for layout in _to_come(round, LAY_OUT) if layout["round"] == round.pk]


def _to_come(round: Round, kind: str) -> list[dict[str, Any]]:
    with connection.cursor() as sql:
        waiting = "SELECT id, created_at FROM labeling_rearrangement WHERE study_id = %s AND kind = %s ORDER BY id"
        sql.execute(waiting, [round.study_id, kind])
        return [_decision(*each) for each in sql.fetchall()]


@lru_cache(maxsize=8)
def _decision(pk: int, created_at: datetime) -> dict[str, Any]:
    """What raters' claims need of its parameters, which can run to megabytes."""
    params = Rearrangement.objects.get(pk=pk).params
    drawn = None if params.get("drawn") is None else frozenset(params["drawn"])
    return {name: params.get(name) for name in ("round", "removed", "heirs")} | {"drawn": drawn}


def open_first(round: Round, texts: list[int] | None = None) -> list[int]:
    """Those of the texts that have slots: first those that raters come to next, then the rest as they are stored."""
    if texts is not None and len(texts) <= rearranging.AT_ONCE:
        return list(set(keys_of(Slot.objects.filter(text__in=texts), "text")))
    soon = keys_of(round.slots.filter(open_seats__gt=0).order_by("position")[: rearranging.AT_ONCE], "text")
    stored = Slot.objects.annotate(its_round=F("round") + 0).filter(its_round=round.pk).order_by("pk")
    order = dict.fromkeys([*soon, *keys_of(stored, "text")])
    return list(order if texts is None else filter(set(texts).__contains__, order))


def _at_least(round: Round, texts: list[int]) -> QuerySet[Text]:
    """These texts, or if they are too many to name, all the study's."""
    return Text.objects.filter(pk__in=texts) if len(texts) <= rearranging.AT_ONCE else round.study.texts.all()


def _without_slots(round: Round, texts: list[int]) -> list[int]:
    slots = Slot.objects.filter(text__in=texts) if len(texts) <= rearranging.AT_ONCE else round.slots.all()
    have = {text for its_round, text in raw_rows(slots.values_list("round", "text")) if its_round == round.pk}
    return [text for text in texts if text not in have]


def _add_slots(
    steps: Steps, round: Round, positions: dict[int, int], drawn: set[int], wave: int, strata: Mapping[int, str]
) -> None:
    missing = _without_slots(round, list(positions))
    wanted = _audiences(round, missing)

    def add(round: Round, texts: Sequence[int]) -> None:
        rows = [
            (round.pk, pk, positions[pk], wave, strata.get(pk, ""), 0, *wanted.get(pk, _ANYONE))
            + ((True, round.raters) if pk in drawn else (False, 0))
            for pk in texts
        ]
        insert_rows(Slot, [*_SLOT_FIELDS, "drawn", "open_seats"], rows)

    settle(steps, round, missing, add, are_new=True)


def _find_regions(steps: Steps, round: Round) -> None:
    found = regions_by_country(steps.study) if round.wants_locals else None
    with steps.commit():
        Round.objects.filter(pk=round.pk).update(regions=found)


def _set_draw(
    round: Round, texts: Sequence[int], drawn: bool, stratum: str | None = None, *, has_one_wave: bool = False
) -> None:
    changes = "drawn = %s, stratum = coalesce(%s, stratum)" + (", wave = 0" if has_one_wave else "")
    with connection.cursor() as sql:
        sql.execute(f"UPDATE labeling_slot AS s SET {changes} WHERE {seating.of_texts(round, texts)}", [drawn, stratum])


def _audiences(round: Round, texts: list[int]) -> dict[int, tuple[str, str | None]]:
    if not round.is_matched:
        return {}
    return {text: (usual, local) for text, usual, local in audiences.of_texts(round, _at_least(round, texts))}


def _set_audiences(round: Round, texts: Sequence[int], wanted: Mapping[int, tuple[str, str | None]]) -> None:
    with connection.cursor() as sql:
        stored = "SELECT id, text_id, audience, local_audience FROM labeling_slot s"
        sql.execute(f"{stored} WHERE {seating.of_texts(round, texts)}")
        rows = [(pk, tuple(old), wanted.get(text, _ANYONE)) for pk, text, *old in sql.fetchall()]
    update_rows(Slot, ["audience", "local_audience"], [(*new, pk) for pk, old, new in rows if new != old])


def _wave_for_new_texts(round: Round, sampled: bool) -> int:
    """Texts that come after others were drawn or rated had no such chance, so they are a stratum of their own."""
    wave = round.slots.order_by("-text_id").values_list("wave", flat=True).first() or 0
    begun = Q(drawn=True) if sampled else Q(n_ratings__gt=0)
    return wave + 1 if (sampled or round.n_filled) and round.slots.filter(begun, wave=wave).exists() else wave
