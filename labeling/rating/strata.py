"""Sorting a round's texts into the strata of a draw: those that have had the same chances so far."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from django.db.models import Max

from labeling.models import ModelLabel, Rating, Round, Slot, Study
from labeling.rating.reseating import Layout, open_first, shuffled
from labeling.steps import keys_of
from labeling.tables.reading import raw_rows
from labeling.tables.texts import column_by_text

UNLABELLED, PICKED = "no model label", "chosen by hand"


@dataclass(frozen=True)
class Newcomer:
    """The texts of a model that is added to the study. They are drawn apart, and so form strata of their own."""

    model: str
    run: int
    texts: set[int]


@dataclass
class Stratum:
    group: str
    name: str  # the group in each draw so far
    wave: int
    newcomer: str = ""  # the model, if these are its texts
    texts: list[int] = field(default_factory=list)
    kept: list[int] = field(default_factory=list)  # those that must stay in the sample
    candidates: list[int] = field(default_factory=list)  # in the order of the draw's shuffle
    size: int = 0

    @property
    def most(self) -> int:
        return len(self.kept) + len(self.candidates)

    @property
    def is_picked(self) -> bool:
        """Rated in a file that was no random sample. Such texts stand for no others, so they meet no minimum."""
        return PICKED in self.name.splitlines()


class Strata:
    """They are read without the lock. Under it, `keep_what_raters_met` adds what has happened since."""

    def __init__(self, study: Study, by: str, seed: int, newcomer: Newcomer | None = None) -> None:
        self.study, self.by, self.seed, self.newcomer = study, by, seed, newcomer
        self.groups = column_by_text(study, by)
        self.all: list[Stratum] = []
        self.last_rating = 0
        self._is_lowering = self._has_one_wave = self._is_new = False
        self._order: list[int] = []
        self._was_drawn: set[int] = set()
        self._renamed: dict[str, list[int]] = {}

    def read(self, round: Round, *, lowering: bool = False, afresh: bool = False) -> None:
        """With `afresh`, as if the round's draws had never been."""
        self.last_rating, self._is_lowering = last_rating(round), lowering
        self._has_one_wave = afresh and not Rating.objects.filter(round=round).exists()
        self._order = open_first(round)
        is_top_up = round.draws.exists() and not lowering and not afresh
        met = self._met(round, since=0)
        undeclared = Rating.objects.counted().filter(round=round, batch__random_sample=False)
        slots = round.slots.values_list("text", "text__key", "stratum", "wave", "drawn", "n_ratings")
        rows = []
        for text, key, before, wave, drawn, n_ratings in raw_rows(slots):
            if drawn:
                self._was_drawn.add(text)
            is_kept = n_ratings or (drawn and (is_top_up or text in met))
            is_candidate = drawn or not lowering
            rows.append((text, key, "" if afresh else before, 0 if self._has_one_wave else wave, is_kept, is_candidate))
        self._sort(rows, picked=set(keys_of(undeclared.distinct(), "text")), renames_all=afresh)

    def read_for_new_round(self, order: list[int]) -> None:
        self._is_new, self._order = True, order
        texts = raw_rows(self.study.texts.values_list("pk", "key"))
        self._sort(((text, key, "", 0, False, True) for text, key in texts), picked=set(), renames_all=True)

    def keep_what_raters_met(self, round: Round) -> None:
        since = round.ratings.filter(pk__gt=self.last_rating)
        slots = Slot.objects.filter(text__in=since.values("text"), n_ratings__gt=0).values_list("round", "text")
        late = {text for its_round, text in slots if its_round == round.pk} | self._met(round, self.last_rating)
        for stratum in self.all:
            if found := late.intersection(stratum.candidates):
                stratum.kept += found
                stratum.candidates = [text for text in stratum.candidates if text not in found]

    def layout(self) -> Layout:
        """With each stratum filled to its size."""
        drawn = {text for each in self.all for text in each.kept + each.candidates[: each.size - len(each.kept)]}
        if self._is_new:
            order = sorted(self._order, key=drawn.__contains__, reverse=True)
        else:
            changed = (drawn ^ self._was_drawn).union(*self._renamed.values())
            order = list(filter(changed.__contains__, self._order))
        return Layout(order, list(drawn), self._renamed, self._is_new, self._has_one_wave)

    def _met(self, round: Round, since: int) -> set[int]:
        """A lower size keeps these, since dropping skipped texts would hide which ones raters pass over."""
        if not self._is_lowering:
            return set()
        local = round.ratings.filter(pk__gt=since, state=Rating.State.LOCAL)
        return {*keys_of(round.holds.all(), "slot__text"), *keys_of(round.skips.all(), "text"), *keys_of(local, "text")}

    def _sort(self, rows: Iterable[tuple[Any, ...]], picked: set[int], renames_all: bool) -> None:
        labelled = set(keys_of(ModelLabel.objects.filter(labeller__study=self.study), "text"))
        new, strata, ranks = self.newcomer, dict[tuple[str, int], Stratum](), dict[int, int]()
        for text, key, before, wave, is_kept, is_candidate in rows:
            # Texts that had different chances in an earlier draw stay in different strata.
            parts = [*before.splitlines(), f"{self.by}={self.groups[text]!r}"]
            # The merged estimate corrects texts that the model failed on apart, so they need ratings of their own.
            if labelled and text not in labelled:
                parts.append(UNLABELLED)
            if text in picked:
                parts.append(PICKED)
            model = ""
            if new and wave and text in new.texts:  # The first wave had its share in the first draw.
                model = new.model
                parts.append(f"added by run {new.run}")
            name = "\n".join(dict.fromkeys(parts))
            if (name, wave) not in strata:
                strata[name, wave] = Stratum(self.groups[text], name, wave, model)
            stratum = strata[name, wave]
            stratum.texts.append(text)
            if renames_all or name != before:
                self._renamed.setdefault(name, []).append(text)
            if is_kept:
                stratum.kept.append(text)
            elif is_candidate:
                stratum.candidates.append(text)
                ranks[text] = shuffled(self.seed, f"draw:{key}")
        self.all = sorted(strata.values(), key=lambda stratum: (stratum.group, stratum.name, stratum.wave))
        for stratum in self.all:
            stratum.candidates.sort(key=ranks.__getitem__)


def last_rating(round: Round) -> int:
    """The round's later ratings have higher keys, since each is stored under its lock."""
    return Rating.with_staged.filter(round=round).aggregate(last=Max("pk", default=0))["last"]
