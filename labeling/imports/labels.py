"""Take ratings made elsewhere, or a model's labels, from tables into a batch."""

from collections import Counter
from collections.abc import Iterator, Mapping
from functools import cached_property, partial
from itertools import islice

from django.db import connection
from django.db.models import Exists, OuterRef
from django.utils import timezone

from labeling.codebook import Values
from labeling.codebook.vocabulary import Vocabulary
from labeling.db import insert_rows, lock_round, to_json
from labeling.errors import Conflict
from labeling.files.input_table import InputTable
from labeling.imports.batches import remember
from labeling.imports.label_forms import Blanks, Forms
from labeling.imports.label_layout import find_layout
from labeling.imports.matching import Matcher
from labeling.imports.texts import TextImport
from labeling.models import Hold, Labeller, Member, ModelLabel, Rating, Text
from labeling.wording import counted, listed, quoted

_ROWS_AT_ONCE = 5000
_NAME_LENGTH = 150
NewForm = tuple[str, int, Values]  # a text's id, a rater's number, and the answers


class LabelImport:
    def __init__(self, texts: TextImport, model: str, blanks: Blanks) -> None:
        self.texts, self.study, self.notes, self.model = texts, texts.study, texts.notes, model
        self.round = self.study.round
        self.vocabulary = Vocabulary(self.round.codebook.content)
        self.forms = Forms(self.vocabulary, self.notes, model, blanks)
        self.matcher = Matcher(texts)
        self.added = self.known = 0
        self.answered: set[str] = set()
        self._members: dict[int, Member] = {}
        self._repeated: Counter[int | None] = Counter()
        self._replaced = 0
        self._per_text: Counter[str] = Counter()
        self._written: dict[int, tuple[str, Values]] = {}

    def read(self, table: InputTable, mapping: Mapping[str, str]) -> dict[int, str]:
        layout = find_layout(table, self.vocabulary, mapping, bool(self.model))
        table.description += f", {layout.name}"
        roles = layout.roles()
        others = [name for p, name in enumerate(table.columns) if p not in roles and name != f"column {p + 1}"]
        if others:
            self.notes.warn(f"Passed over {'the column' if len(others) == 1 else 'the columns'} {listed(others)}.")
        if self.model and "simulated" in roles.values():
            self.notes.warn("Only raters can be marked as simulated. If these labels are, say so in the model's name.")
        self.forms.read(table, layout, partial(self.matcher.find, table, layout.texts))
        return roles

    def finish(self) -> None:
        """Compare what was read with what is stored, and stage what is new."""
        self.matcher.finish()
        if not self.model:
            self._find_members()
        staging = None if self.notes.problems else self.texts.staging
        keys, items = list(self.matcher.numbers), self.forms.items()
        while chunk := [(keys[text], *rest) for text, *rest in islice(items, _ROWS_AT_ONCE)]:
            new = list(self._not_stored(chunk))
            self._per_text.update(str(form[0]) for form in chunk)
            self.added += len(new)
            if staging and new and not self.notes.problems:
                self._stage(new)
                staging[0].progress(700 + 300 * (self.added + self.known) // len(self.forms), 1000, "Storing")
        if not self.answered and not self.notes.problems:
            self.notes.problem(listed(name.rpartition(",")[0] for name in self.forms.sources), "holds no answers.")
        elif missing := [key for key in self.forms.columns if key not in self.answered]:
            self.notes.warn(f"There are no answers for {listed(missing)}. They count as missing, not as 0.")
        if short := self._texts_short_of_ratings():
            self.notes.warn(
                f"{counted(short, 'text')} got fewer than the study's {self.round.raters} ratings here. A text has no "
                "majority until it has them all. If no more are coming, lower the raters per text (--raters)."
            )
        if self._replaced:
            self.notes.warn(f"For {counted(self._replaced, 'text')}, these labels replace others from {self.model}.")

    def _texts_short_of_ratings(self) -> int:
        return 0 if self.model else sum(count < self.round.raters for count in self._per_text.values())

    def before_publishing(self, random_sample: bool) -> None:
        """Raters kept working while the file was read. Call this in the transaction that publishes."""
        assert self.texts.staging
        round = lock_round(self.study)
        if round.pk != self.round.pk or _shape(round.codebook.spec) != _shape(self.round.codebook.spec):
            raise Conflict("The codebook changed during the import, so nothing was stored. Import the file again.")
        staged = Rating.with_staged.filter(batch=self.texts.staging[1], member=OuterRef("member"))
        if clash := round.ratings.filter(Exists(staged.filter(text=OuterRef("text"))), batch=None).first():
            raise Conflict(f"{clash.member} rated {quoted(clash.text.key)} during the import, so nothing was stored.")
        Hold.objects.filter(Exists(staged.filter(text=OuterRef("slot__text"))), round=round).delete()
        simulated = [member.pk for number, member in self._members.items() if self.forms.simulated.get(number)]
        Member.objects.filter(pk__in=simulated).update(simulated=True)
        # Importing a file again is the way to declare afterwards that its texts were drawn at random.
        for earlier in self.study.batches.filter(pk__in=[pk for pk in self._repeated if pk]) if random_sample else []:
            if self._repeated[earlier.pk] == earlier.ratings.filter(state=Rating.State.COUNTED).count():
                self.study.batches.filter(pk=earlier.pk).update(random_sample=True)

    def _find_members(self) -> None:
        members = list(self.study.members.all())
        by_name = {m.name.casefold(): m for m in members} | {m.name: m for m in members}
        for number, name in enumerate(self.forms.raters):
            simulated = self.forms.simulated.get(number)
            if len(name) > _NAME_LENGTH:
                self.notes.problem("", f"The rater's name {quoted(name)} is over {_NAME_LENGTH} characters.")
            elif member := by_name.get(name) or by_name.get(name.casefold()):
                self._members[number] = member
                is_settled = member.user_id or member.simulated or Rating.objects.filter(member=member).exists()
                if simulated is not None and simulated != member.simulated and is_settled:
                    what = "simulated" if member.simulated else "a person"
                    self.notes.problem("", f"In this study {quoted(name)} is {what}, but not in the file. Rename one.")

    def _not_stored(self, chunk: list[tuple]) -> Iterator[NewForm]:
        ids = self.matcher.stored
        texts = {ids[key] for key, *_ in chunk if key in ids}
        stored: dict[tuple[int | None, int | None], tuple[Values, int | None]] = {}
        if self.model:
            labels = ModelLabel.objects.filter(text__in=texts, labeller__name=self.model).order_by("pk")
            for text, values in labels.values_list("text", "values"):
                stored[text, None] = (stored.get((text, None), ({},))[0] | values, None)
        elif self._rated_before:
            ratings = Rating.objects.filter(text__in=texts).exclude(state=Rating.State.SUPERSEDED)
            for text, round, member, values, batch in ratings.values_list("text", "round", "member", "values", "batch"):
                if round == self.round.pk:  # Filtering by round in SQL would lure SQLite to the wrong index.
                    stored[text, member] = (values, batch)
        for key, rater, values, place in chunk:
            self.answered.update(values)
            found = stored.get((ids.get(key), self._members[rater].pk if rater in self._members else None))
            if found and values.items() <= found[0].items():
                self.known += 1
                self._repeated[found[1]] += 1
            elif found and not self.model:
                self.notes.problem(
                    self.forms.where(place),
                    f"{self.forms.raters[rater]} has already rated {quoted(key)}, with other answers. "
                    "To replace imported ratings, undo their import. To join two files, import them together.",
                )
            else:
                self._replaced += bool(found and any(found[0].get(k, v) != v for k, v in values.items()))
                yield key, rater, values

    @cached_property
    def _rated_before(self) -> bool:
        return Rating.objects.filter(round=self.round).exists()

    @cached_property
    def _text_ids(self) -> dict[str, int]:
        assert self.texts.staging
        self.matcher.stored.update(Text.with_staged.filter(batch=self.texts.staging[1]).values_list("key", "pk"))
        return self.matcher.stored

    def _stage(self, new: list[NewForm]) -> None:
        assert self.texts.staging
        work, batch = self.texts.staging
        # Equal answers are one object. Holding it beside its JSON keeps its id from being used again.
        written = self._written = self._written if len(self._written) < 50_000 else {}
        written |= {id(values): (to_json(values), values) for _, _, values in new if id(values) not in written}
        ids = self._text_ids
        with work.commit():
            if self.model:
                labeller, _ = Labeller.objects.get_or_create(study=self.study, name=self.model)
                remember(work, batch, labeller=labeller.pk)
                rows = [(labeller.pk, ids[key], batch.pk, written[id(values)][0]) for key, _, values in new]
                insert_rows(ModelLabel, ["labeller", "text", "batch", "values"], rows)
                return
            if newcomers := sorted({rater for _, rater, _ in new} - self._members.keys()):
                made = Member.objects.bulk_create(
                    Member(study=self.study, name=self.forms.raters[n]) for n in newcomers
                )
                self._members |= zip(newcomers, made, strict=True)
                remember(work, batch, members=batch.summary.get("members", []) + [member.pk for member in made])
            same = (self.round.pk, batch.pk, 0, "counted", connection.ops.adapt_datetimefield_value(timezone.now()))
            insert_rows(
                Rating,
                ["round", "batch", "revision", "state", "created_at", "text", "member", "values"],
                [(*same, ids[key], self._members[rater].pk, written[id(values)][0]) for key, rater, values in new],
            )


def _shape(spec: dict) -> list[object]:
    return [(q["key"], q["kind"], [label["key"] for label in q["labels"]]) for q in spec["questions"]]
