"""Working out slots' counts and seats, and the round's totals, from the ratings.

Raters wait for this, so it is plain SQL that the database runs over many slots at once.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any

from django.db import connection
from django.db.models import Count, F, QuerySet

from labeling.db import read_snapshot
from labeling.models import Cursor, Hold, Member, Rating, Round, Slot
from labeling.models.plain_sql import select
from labeling.steps import sql_list

_TOTALS = ("n_texts", "n_complete", "n_filled", "n_local_seats", "n_local_filled")  # fields of a round
_STANDS = """
    r.text_id = s.text_id AND r.round_id = s.round_id
    AND r.member_id NOT IN (SELECT id FROM labeling_member WHERE study_id = %(study)s AND status = 'excluded')
    AND coalesce(r.batch_id, 0) NOT IN (SELECT id FROM labeling_batch WHERE study_id = %(study)s AND NOT published)
"""


@contextmanager
def adjusting(round: Round, texts: Sequence[int]) -> Iterator[None]:
    """Change these texts' slots inside this. Their seats and the round's totals then follow.

    The caller holds the round's lock, and read `round` under it.
    """
    slots = _Slots(round, texts)
    before = slots.totals()
    yield
    slots.count_ratings()
    if uneven := slots.uneven_texts():
        _settle_surplus(round, uneven)
        _Slots(round, uneven).count_ratings()
    slots.drop_holds_without_seats()
    slots.open_seats()
    _add_to_totals(round, {name: count - before[name] for name, count in slots.totals().items()})
    slots.call_raters_back()


@contextmanager
def adding(round: Round, texts: Sequence[int]) -> Iterator[None]:
    """As `adjusting`, but quicker, for slots that are new and have no rating to count."""
    yield
    slots = _Slots(round, texts)
    if round.local_raters:
        slots.open_seats()
    _add_to_totals(round, slots.totals())
    slots.call_raters_back()


def recount_totals(round: Round, transaction: Callable[[], AbstractContextManager[Any]]) -> None:
    """Count without the lock, and then add the difference. That stays right while raters add to both."""
    with read_snapshot():
        round.refresh_from_db()
        missing = {name: count - getattr(round, name) for name, count in _Slots(round, None).totals().items()}
    with transaction():
        round.refresh_from_db()
        _add_to_totals(round, missing)


def miscounts_by_rater(round: Round, members: Sequence[int]) -> Counter[int]:
    """What each rater's own count lacks, for `add_to_raters_counts`."""
    current = Rating.objects.filter(member__in=members).exclude(state=Rating.State.SUPERSEDED)
    missing = Counter[int]()
    with read_snapshot():
        for rated in (current, round.removed_work.filter(member__in=members, revision=1)):
            missing.update(counts_by_rater(round, rated))
        missing.subtract(dict(round.cursors.filter(member__in=members).values_list("member", "n_ratings")))
    return missing


def counts_by_rater(round: Round, rated: QuerySet[Any]) -> Counter[int]:
    # Filtering by round in SQL would lure SQLite to the wrong index.
    counts = rated.values_list("round", "member").annotate(Count("pk"))
    return Counter({member: count for its_round, member, count in counts if its_round == round.pk})


def add_to_raters_counts(round: Round, counts: Counter[int]) -> None:
    by_amount = defaultdict(list)
    for member in Member.objects.filter(pk__in=[pk for pk in counts if counts[pk]]).values_list("pk", flat=True):
        by_amount[counts[member]].append(member)
    for amount, members in by_amount.items():
        Cursor.objects.bulk_create([Cursor(round=round, member_id=pk) for pk in members], ignore_conflicts=True)
        round.cursors.filter(member__in=members).update(n_ratings=F("n_ratings") + amount)


def of_texts(round: Round, texts: Sequence[int]) -> str:
    """The condition on a slot `s`. The sum keeps SQLite from walking one of the indexes that begin with the round."""
    return f"s.round_id + 0 = {round.pk:d} AND s.text_id IN {sql_list(texts)}"


def local_seats(round: Round, slot: Slot) -> int:
    return round.local_raters if slot.drawn and slot.local_audience else 0


def drop_hold(round: Round, hold: Hold) -> None:
    """For a seat that is gone. The rater's page is still open, and the used ticket shows that the round has begun."""
    hold.delete()
    round.last_ticket += 1
    round.save(update_fields=["last_ticket"])


class _Slots:
    """Those of some texts, or all."""

    def __init__(self, round: Round, texts: Sequence[int] | None) -> None:
        self.round = round
        self._which = "s.round_id = %(round)s" if texts is None else of_texts(round, texts)
        self._values = {"round": round.pk, "study": round.study_id, "raters": round.raters, "local": round.local_raters}
        self._least, self._greatest = ("min", "max") if connection.vendor == "sqlite" else ("least", "greatest")

    def totals(self) -> dict[str, int]:
        (row,) = self._run(f"""
            SELECT count(*), count(*) FILTER (WHERE n_ratings >= %(raters)s), sum({self._least}(n_ratings, %(raters)s)),
                count(local_audience) * %(local)s,
                sum({self._least}(n_local_ratings, %(local)s)) FILTER (WHERE local_audience IS NOT NULL)
            FROM labeling_slot s WHERE {self._which} AND drawn
        """)
        return {name: count or 0 for name, count in zip(_TOTALS, row, strict=True)}

    def count_ratings(self) -> None:
        self._run(f"""
            UPDATE labeling_slot AS s SET (n_ratings, n_local_ratings) = (
                SELECT count(*) FILTER (WHERE state = 'counted'), count(*) FILTER (WHERE state = 'local')
                FROM labeling_rating r WHERE {_STANDS}
            ) WHERE {self._which}
        """)

    def uneven_texts(self) -> list[int]:
        """Those on which one of the queue's ratings may have to give up its seat, or may get one."""
        rows = self._run(f"""
            SELECT text_id FROM labeling_slot s WHERE {self._which} AND n_ratings != %(raters)s AND EXISTS (
                SELECT 1 FROM labeling_rating r WHERE {_STANDS} AND CASE
                    WHEN s.n_ratings > %(raters)s THEN r.batch_id IS NULL ELSE s.drawn AND r.state = 'surplus' END
            )
        """)
        return [text for (text,) in rows]

    def drop_holds_without_seats(self) -> None:
        extra = "CASE WHEN local_audience IS NULL THEN 0 ELSE %(local)s - n_local_ratings END"
        unfilled = f"CASE WHEN NOT drawn THEN 0 WHEN is_local THEN {extra} ELSE %(raters)s - n_ratings END"
        clauses = f"""
            JOIN labeling_slot s ON s.id = slot_id JOIN labeling_member m ON m.id = member_id
            WHERE {self._which} ORDER BY is_ahead, labeling_hold.id
        """
        kept = Counter[tuple[int, bool]]()
        for hold in select(Hold, clauses, self._values, unfilled=unfilled, status="m.status"):
            kind, about = (hold.slot_id, hold.is_local), vars(hold)
            if kept[kind] < about["unfilled"] and about["status"] != Member.Status.EXCLUDED:
                kept[kind] += 1
            else:
                drop_hold(self.round, hold)

    def open_seats(self) -> None:
        held = "SELECT count(*) FROM labeling_hold h WHERE h.slot_id = s.id AND"
        usual = f"CASE WHEN drawn THEN {self._greatest}(%(raters)s - n_ratings - ({held} NOT is_local), 0) ELSE 0 END"
        extra = f"{self._greatest}(%(local)s - n_local_ratings - ({held} is_local), 0)"
        extra = f"CASE WHEN drawn AND local_audience IS NOT NULL THEN {extra} ELSE 0 END"
        self._run(f"""
            UPDATE labeling_slot AS s SET open_seats = {usual}, open_local_seats = {extra}
            WHERE {self._which} AND (open_seats != {usual} OR open_local_seats != {extra})
        """)

    def call_raters_back(self) -> None:
        """Move the cursors that have passed an open seat among these."""
        (firsts,) = self._run(f"""
            SELECT min(position) FILTER (WHERE open_seats > 0), min(position) FILTER (WHERE open_local_seats > 0)
            FROM labeling_slot s WHERE {self._which}
        """)
        for column, first in zip(("position", "local_position"), firsts, strict=True):
            if first is not None:
                back = f"UPDATE labeling_cursor SET {column} = %(first)s - 1 WHERE round_id = %(round)s"
                self._run(f"{back} AND {column} >= %(first)s", first=first)

    def _run(self, query: str, **values: int) -> list[tuple[Any, ...]]:
        with connection.cursor() as sql:
            sql.execute(query, self._values | values)
            return sql.fetchall() if sql.description else []


def _settle_surplus(round: Round, texts: list[int]) -> None:
    """Give each text's seats to imported ratings, then to the queue's in order of arrival."""
    ratings = Rating.objects.filter(text__in=texts).exclude(member__status=Member.Status.EXCLUDED)
    # A correction keeps the place of the rating that it corrects, so walk the superseded rows too.
    ordered = ratings.order_by(F("batch").asc(nulls_last=True), "pk")
    found = ordered.values_list("round", "pk", "text", "member", "batch", "state")
    rows = [row[1:] for row in found if row[0] == round.pk]
    local = {(text, member) for _, text, member, _, state in rows if state == Rating.State.LOCAL}
    rows = [row for row in rows if (row[1], row[2]) not in local]
    imported = {(text, member) for _, text, member, batch, _ in rows if batch}
    order: defaultdict[int, list[int]] = defaultdict(list)
    for _, text, member, _, _ in rows:
        if member not in order[text]:
            order[text].append(member)
    moving = defaultdict(list)
    for pk, text, member, _, state in rows:
        seated = (text, member) in imported or order[text].index(member) < round.raters
        wanted = Rating.State.COUNTED if seated else Rating.State.SURPLUS
        if state not in (wanted, Rating.State.SUPERSEDED):
            moving[wanted].append(pk)
    for state, pks in moving.items():
        Rating.with_staged.filter(pk__in=pks).update(state=state)


def _add_to_totals(round: Round, amounts: dict[str, int]) -> None:
    for name, amount in amounts.items():
        # After a change of rules, the totals are off until `recount_totals` has run.
        setattr(round, name, max(getattr(round, name) + amount, 0))
    round.revision += 1
    columns = [*_TOTALS, "revision"]
    with connection.cursor() as sql:
        settings = ", ".join(f"{name} = %s" for name in columns)
        sql.execute(
            f"UPDATE labeling_round SET {settings} WHERE id = %s", [*(getattr(round, n) for n in columns), round.pk]
        )
