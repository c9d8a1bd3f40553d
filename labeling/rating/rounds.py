"""Opening a round, changing its rules, and bringing an import into it."""

import secrets

from django.db.models import QuerySet

from labeling.db import lock_round, writing
from labeling.errors import UserError
from labeling.models import Batch, CodebookVersion, Cursor, Round, Study, Text
from labeling.rating import reseating
from labeling.rating.reseating import Layout
from labeling.steps import keys_of

MAX_RATERS = 100
MATCHING_RULES = ("language_column", "local_to", "local_raters", "locals_only")  # fields of a round
MAX_SEED = 2**53  # a larger one would lose digits in JSON


def seed_or_new(seed: int | None) -> int:
    if seed is not None and not 0 <= seed < MAX_SEED:
        raise UserError(f"The seed must be a whole number from 0 to {MAX_SEED - 1}.")
    return secrets.randbelow(10**9) if seed is None else seed


def layout_of_all(study: Study, seed: int) -> Layout:
    """For a new round in which raters get every text."""
    return Layout(list(reseating.positions_of(study.texts.all(), seed)), is_new=True)


def start_round(
    study: Study, codebook: CodebookVersion, raters: int, seed: int | None = None, layout: Layout | None = None
) -> Round:
    """Close the current round and open one over all the study's texts. Raters wait less if the `layout` is ready."""
    _check_raters(raters)
    with writing():
        number, rules = 1, {}
        if study.rounds.exists():
            previous = lock_round(study)
            _give_seats_back(previous)
            number = previous.number + 1
            rules = {name: getattr(previous, name) for name in (*MATCHING_RULES, "regions")}
        round = Round.objects.create(
            study=study, number=number, codebook=codebook, raters=raters, seed=seed_or_new(seed), **rules
        )
        reseating.lay_out(round, layout or layout_of_all(study, round.seed))
    round.refresh_from_db()
    return round


def _give_seats_back(round: Round) -> None:
    """Held seats go back to a round that closes, for its surplus ratings and those that are still under way."""
    if held := keys_of(round.holds.all(), "slot__text"):
        round.holds.all().delete()
        reseating.reseat(round, texts=held)


def set_raters(study: Study, raters: int) -> None:
    _check_raters(raters)
    with writing():
        round = lock_round(study)
        if raters != round.raters:
            round.raters = raters
            round.save(update_fields=["raters"])
            reseating.reseat(round)


def _check_raters(raters: int) -> None:
    if not 1 <= raters <= MAX_RATERS:
        raise UserError(f"The number of raters per text must be from 1 to {MAX_RATERS}, not {raters}.")


def publish(batch: Batch) -> None:
    """Make a staged import visible, all at once: its texts join the queue and its ratings take their seats."""
    with writing():
        round = lock_round(batch.study)
        batch.published = True
        batch.save(update_fields=["published"])
        reseating.take_in(round, batch)


def rematch(round: Round, texts: QuerySet[Text] | None = None) -> None:
    """Call it after any change to texts' places or languages. The caller holds the round's lock."""
    if round.is_matched:
        reseating.reseat(round, texts=None if texts is None else keys_of(texts), match=True)


def set_matching(round: Round, **rules: object) -> None:
    """Take some of `MATCHING_RULES`. The caller holds the round's lock."""
    for name, value in rules.items():
        setattr(round, name, value)
    round.save(update_fields=list(rules))
    reseating.reseat(round, match=True)


def walk_again(cursors: QuerySet[Cursor]) -> None:
    """Seats may have opened for these raters anywhere in the order, so they start from the top."""
    cursors.update(position=-1, local_position=-1)
