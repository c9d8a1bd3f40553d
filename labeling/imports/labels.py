"""Take ratings made elsewhere, or a model's labels, from tables into a batch."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property, partial
from itertools import islice
from typing import NamedTuple

from django.db import connection
from django.db.models import Exists, OuterRef
from django.utils import timezone

from labeling.codebook import Values
from labeling.codebook.highlights import Highlight
from labeling.codebook.vocabulary import NOT_RATED, Vocabulary
from labeling.db import lock_round, to_json
from labeling.errors import Conflict
from labeling.files.input_table import InputTable, NumberedRow, tidy
from labeling.files.other_tools import LABELLED_BY
from labeling.files.text_rows import STATE
from labeling.imports.backgrounds import BackgroundImport
from labeling.imports.batches import Staging, remember
from labeling.imports.explanations import Explanation, span_columns
from labeling.imports.label_forms import Forms
from labeling.imports.label_layout import ABOUT_TEXTS, LabelLayout, find_layout
from labeling.imports.matching import Matcher
from labeling.imports.options import ALL_LABELLERS
from labeling.imports.texts import TextImport
from labeling.imports.tool_exports import without_withdrawn_answers
from labeling.models import Labeller, Member, ModelLabel, Rating, Repeat, Text
from labeling.rating import seating
from labeling.rating.strata import last_rating
from labeling.studies.state_columns import find_states
from labeling.wording import counted, listed, quoted

# The progress bar's steps. Those after reading are for storing.
STEPS = 1000
STEPS_FOR_READING = 700
_ROWS_AT_ONCE = 5000
_NAME_LENGTH = 150
_JSON_CACHED = 50_000
# A form is one rater's answers for one text. These are plain tuples, since an import may hold millions.
ReadForm = tuple[str, int, Values, int]  # a text's id, a rater's number, the answers, and where they stand
NewForm = tuple[str, int, Values]  # the first three of those


class _Explained(NamedTuple):
    highlights: list[Highlight] | None = None
    free_answers: dict[str, str] | None = None

    def adds_to(self, stored: "_Explained") -> bool:
        return any(own and own != other for own, other in zip(self, stored, strict=True))


class _Stored(NamedTuple):
    pk: int
    values: Values
    batch: int | None
    explained: _Explained


ExplainedForms = dict[tuple[str, int], _Explained]  # by the text's id and the rater's number
_AsJson = Mapping[tuple[int, int], tuple[object, ...]]  # the same as they are stored, by the text's primary key
_NONE = _Explained()
StoredForms = dict[tuple[int | None, int | None], _Stored]  # by the primary keys of text and member; a model has none


class LabelImport:
    def __init__(self, texts: TextImport, backgrounds: BackgroundImport) -> None:
        self.texts = texts
        self.backgrounds = backgrounds
        self.study = texts.study
        self.notes = texts.notes
        self.options = texts.options
        self.model = texts.options.model
        self.round = self.study.round
        self._last_rating = last_rating(self.round)  # Those up to it are compared with the file as it is read.
        self.vocabulary = Vocabulary(self.round.codebook.content)
        self.forms = Forms(self.vocabulary, self.options, self.notes, texts.left_out)
        self.matcher = Matcher(texts)
        self.added = 0
        self.known = 0
        self.answered: set[str] = set()
        self._members: dict[int, Member] = {}  # by the rater's number
        self._known_per_batch: Counter[int | None] = Counter()
        self._replaced = 0
        self._forms_per_text: Counter[str] = Counter()
        self._json: dict[int, tuple[str, Values]] = {}

    def read(self, table: InputTable, mapping: Mapping[str, str]) -> dict[int, str]:
        layout = find_layout(table, self.vocabulary, mapping, by_one=bool(self.model or self.options.rater))
        table.description += f", {layout.name}"
        if "text" in layout.fields and STATE not in self.vocabulary.subjects:
            find_states(self.texts.study, table, layout.texts, mapping, self.notes)
        roles = dict.fromkeys(layout.texts.states, STATE) | layout.roles()
        if self.model and LABELLED_BY in table.columns:
            roles[table.columns.index(LABELLED_BY)] = "labeller"
            table = self._of_one_labeller(table)
        roles |= dict.fromkeys(span_columns(table, layout), "highlights")
        if not self.model:
            roles = self.backgrounds.read_beside_ratings(table, layout) | roles
        if others := [table.columns[position] for position in layout.spare if position not in roles]:
            self.notes.warn(f"Passed over {'the column' if len(others) == 1 else 'the columns'} {listed(others)}.")
        if self.model and "simulated" in roles.values():
            self.notes.warn("Only raters can be marked as simulated. If these labels are, say so in the model's name.")
        table = self._only_answers(table, layout)
        self.forms.read(table, layout, partial(self.matcher.find, table, layout.texts))
        return roles

    def _only_answers(self, table: InputTable, layout: LabelLayout) -> InputTable:
        left_out = self.texts.left_out
        about_texts = [position for field, position in layout.fields.items() if field in ABOUT_TEXTS]
        replacements = dict.fromkeys([*about_texts, *layout.free_text], "")
        replacements |= dict.fromkeys(layout.answer_columns, NOT_RATED)
        table = without_withdrawn_answers(table, layout.spare, left_out)
        return left_out.without_markers(table, self.options.markers, replacements)

    def _of_one_labeller(self, table: InputTable) -> InputTable:
        """Until the user has chosen one, the first stands in, so that the others show as no conflict."""
        position, labellers = table.columns.index(LABELLED_BY), self.notes.labellers

        def rows() -> Iterator[NumberedRow]:
            for number, cells in table.rows():
                if name := tidy(cells[position]):
                    labellers[name] = None
                if not name or (self.options.labelled_by or next(iter(labellers))) in (name, ALL_LABELLERS):
                    yield number, cells

        return replace(table, rows=rows)

    def _check_labeller(self) -> None:
        chosen, labellers = self.options.labelled_by, self.notes.labellers
        if chosen and chosen not in (ALL_LABELLERS, *labellers):
            cause = f"No labels here are by {quoted(chosen)}."
        elif not chosen and len(labellers) > 1:
            cause = f"These labels are by {len(labellers):,} models or versions."
        else:
            return
        remedy = f"Choose one of {listed(labellers)} (--labelled-by NAME)." if labellers else "Choose none."
        self.notes.ask("", f"{cause} {remedy}", "labelled_by")

    def finish(self) -> None:
        """Compare what was read with what is stored, and stage what is new."""
        self._check_labeller()
        self.matcher.finish()
        self.forms.finish()
        if not self.model:
            self._find_members()
        staging = self.texts.staging
        keys = list(self.matcher.numbers)
        forms = ((keys[text], rater, values, place) for text, rater, values, place in self.forms.items())
        while chunk := list(islice(forms, _ROWS_AT_ONCE)):
            explained = self._explain(chunk)
            new, repeated = self._compare_with_stored(chunk, explained)
            self._forms_per_text.update(key for key, _, _, _ in chunk)
            self.added += len(new)
            if staging and not self.notes.problems:
                self._stage(new, repeated, explained, staging)
                stored_steps = (STEPS - STEPS_FOR_READING) * (self.added + self.known) // len(self.forms)
                staging.work.progress(STEPS_FOR_READING + stored_steps, STEPS, "Storing")
        self.backgrounds.finish(add_raters=False)
        self.forms.explanations.finish()
        self._note_what_is_missing()
        if self._replaced:
            self.notes.warn(f"For {counted(self._replaced, 'text')}, these labels replace others from {self.model}.")

    def _note_what_is_missing(self) -> None:
        if not self.answered and not self.notes.problems:
            files = listed(name.rpartition(",")[0] for name in self.forms.sources)
            self.notes.problem(files, "holds no answers. Check that it is the right file, and which columns were read.")
        elif missing := [key for key in self.forms.columns if key not in self.answered]:
            self.notes.warn(f"There are no answers for {listed(missing)}. They count as missing, not as 0.")
        if self.model:
            return
        if short := sum(count < self.round.raters for count in self._forms_per_text.values()):
            # Votes of two sizes are won at different rates, so mixing them could invent a gap.
            is_even = len(set(self._forms_per_text.values())) == 1
            self.notes.warn(
                f"{counted(short, 'text')} got fewer than the study's {self.round.raters} ratings here. A text has no "
                "majority until it has them all."
                + (" If no more are coming, lower the raters per text." if is_even else "")
            )

    def before_publishing(self, random_sample: bool) -> None:
        """Raters kept working while the file was read. Call this in the transaction that publishes."""
        assert self.texts.staging
        round = lock_round(self.study)
        if round.pk != self.round.pk or round.codebook.content.shape != self.round.codebook.content.shape:
            raise Conflict("The codebook changed during the import, so nothing was stored. Import the file again.")
        staged = Rating.with_staged.filter(batch=self.texts.staging.batch, member=OuterRef("member"))
        since = Rating.with_staged.filter(batch=None, pk__gt=self._last_rating)
        if clash := since.filter(Exists(staged.filter(text=OuterRef("text"), round=OuterRef("round")))).first():
            raise Conflict(f"{clash.member} rated {quoted(clash.text.key)} during the import, so nothing was stored.")
        for hold in round.holds.filter(Exists(staged.filter(text=OuterRef("slot__text"), round=round))):
            seating.drop_hold(round, hold)
        simulated = [member.pk for number, member in self._members.items() if self.forms.simulated.get(number)]
        Member.objects.filter(pk__in=simulated).update(simulated=True)
        if random_sample:
            self._declare_repeated_imports_random()

    def _declare_repeated_imports_random(self) -> None:
        """Importing a file again is the way to declare afterwards that its texts were drawn at random."""
        for earlier in self.study.batches.filter(pk__in=[pk for pk in self._known_per_batch if pk]):
            if self._known_per_batch[earlier.pk] == earlier.ratings.filter(state=Rating.State.COUNTED).count():
                self.study.batches.filter(pk=earlier.pk).update(random_sample=True)

    def _find_members(self) -> None:
        members = list(self.study.members.all())
        by_name = {m.name.casefold(): m for m in members} | {m.name: m for m in members}
        for number, name in enumerate(self.forms.raters):
            simulated = self.forms.simulated.get(number)
            if len(name) > _NAME_LENGTH:
                self.notes.problem("", f"The rater's name {quoted(name)} is over {_NAME_LENGTH} characters. Cut it.")
            elif member := by_name.get(name) or by_name.get(name.casefold()):
                self._members[number] = member
                has_work = member.packets.exists() or Rating.objects.filter(member=member).exists()
                is_settled = member.user_id or member.simulated or has_work
                if simulated is not None and simulated != member.simulated and is_settled:
                    what = "simulated" if member.simulated else "a person"
                    self.notes.problem("", f"In this study {quoted(name)} is {what}, but not in the file. Rename one.")

    def _explain(self, chunk: list[ReadForm]) -> ExplainedForms:
        """The highlights and free answers of the forms that have any."""
        numbers, explained = self.matcher.numbers, ExplainedForms()
        for key, rater, values, _ in chunk:
            if found := self.forms.explanation(numbers[key], rater):
                pk = self._text_id(key)
                body = Text.with_staged.values_list("body", flat=True).get(pk=pk) if pk and found.spans else ""
                highlights = self.forms.explanations.highlights(found.spans, values, body) if body else []
                explained[key, rater] = _Explained(highlights or None, self._free_answers(found, values) or None)
        return explained

    def _free_answers(self, found: Explanation, values: Values) -> dict[str, str]:
        asked = [q.key for q in self.vocabulary.codebook.free_questions if q.is_shown(values) and not self.model]
        kept = {key: answer for key, answer in found.free_answers.items() if key in asked}
        why = "since only raters' are kept" if self.model else "to a follow-up that the labels do not lead to"
        self.forms.explanations.leave_out("free answer", why, len(found.free_answers) - len(kept))
        return kept

    def _compare_with_stored(self, chunk: list[ReadForm], explained: ExplainedForms) -> tuple[list[NewForm], list[int]]:
        """The forms that are new, and the primary keys of the stored ones that the others repeat."""
        new, repeated = [], []
        text_ids = {key: self.matcher.stored.get(key) for key, _, _, _ in chunk}
        texts = set(filter(None, text_ids.values()))
        stored = self._stored_labels(texts) if self.model else self._stored_ratings(texts)
        for key, rater, values, place in chunk:
            self.answered.update(values)
            member = self._members[rater].pk if rater in self._members else None
            earlier = stored.get((text_ids.get(key), member))
            brings_more = (key, rater) in explained and earlier and explained[key, rater].adds_to(earlier.explained)
            if earlier is None:
                new.append((key, rater, values))
            elif values.items() <= earlier.values.items():
                if brings_more:
                    why = "that the study already has. To replace them, undo their import first"
                    self.forms.explanations.leave_out("set", f"of other highlights or free answers for labels {why}")
                repeated.append(earlier.pk)
                self._known_per_batch[earlier.batch] += 1
            elif self.model:
                if any(earlier.values.get(label, value) != value for label, value in values.items()):
                    self._replaced += 1
                new.append((key, rater, values))
            else:
                self.notes.problem(
                    self.forms.where(place),
                    f"{self.forms.raters[rater]} has already rated {quoted(key)}, with other answers. "
                    "To replace imported ratings, undo their import. To join two files, import them together.",
                )
        self.known += len(repeated)
        return new, repeated

    def _stored_labels(self, texts: set[int]) -> StoredForms:
        """The model's labels for each text, the newer over the older."""
        stored: StoredForms = {}
        labels = ModelLabel.objects.filter(text__in=texts, labeller__name=self.model).order_by("pk")
        for pk, text, values, highlights in labels.values_list("pk", "text", "values", "highlights"):
            if older := stored.get((text, None)):
                values = older.values | values
            stored[text, None] = _Stored(pk, values, None, _Explained(highlights))
        return stored

    def _stored_ratings(self, texts: set[int]) -> StoredForms:
        if not self._round_has_ratings:
            return {}
        ratings = Rating.objects.filter(text__in=texts).exclude(state=Rating.State.SUPERSEDED)
        rows = ratings.values_list("pk", "text", "round", "member", "values", "batch", *_Explained._fields)
        return {
            (text, member): _Stored(pk, values, batch, _Explained(*explained))
            for pk, text, round, member, values, batch, *explained in rows
            if round == self.round.pk  # Filtering by round in SQL would lure SQLite to the wrong index.
        }

    @cached_property
    def _round_has_ratings(self) -> bool:
        return Rating.objects.filter(round=self.round).exists()

    @cached_property
    def _staged_texts(self) -> dict[str, int]:
        """The primary keys of those that came with this import."""
        staging = self.texts.staging
        return dict(Text.with_staged.filter(batch=staging.batch).values_list("key", "pk")) if staging else {}

    def _text_id(self, key: str) -> int:
        """0 for a text that comes with the file, in a preview."""
        return self._staged_texts.get(key) or self.matcher.stored.get(key) or 0

    def _stage(self, new: list[NewForm], repeated: list[int], explained: ExplainedForms, staging: Staging) -> None:
        # Raters wait for the transaction, so the slow work is done before it.
        forms = [(self._text_id(key), rater, self._as_json(values)) for key, rater, values in new]
        more = {
            (self._text_id(key), rater): tuple(part and to_json(part) for part in parts)
            for (key, rater), parts in explained.items()
        }
        staging.insert(
            Repeat, ["batch", "label" if self.model else "rating"], [(staging.batch.pk, pk) for pk in repeated]
        )
        if forms and self.model:
            self._insert_labels(forms, more, staging)
        elif forms:
            self._insert_ratings(forms, more, staging)

    def _as_json(self, values: Values) -> str:
        """Equal answers are one object. Holding it beside its JSON keeps its id from being used again."""
        if id(values) not in self._json:
            if len(self._json) >= _JSON_CACHED:
                self._json.clear()
            self._json[id(values)] = (to_json(values), values)
        text, _ = self._json[id(values)]
        return text

    def _insert_labels(self, forms: list[tuple[int, int, str]], more: _AsJson, staging: Staging) -> None:
        with staging.work.commit():
            labeller, _ = Labeller.objects.get_or_create(study=self.study, name=self.model)
            remember(staging.work, staging.batch, labeller=labeller.pk)
        rows = [
            (labeller.pk, text, staging.batch.pk, values, more.get((text, n), _NONE)[0]) for text, n, values in forms
        ]
        staging.insert(ModelLabel, ["labeller", "text", "batch", "values", "highlights"], rows)

    def _insert_ratings(self, forms: list[tuple[int, int, str]], more: _AsJson, staging: Staging) -> None:
        batch = staging.batch
        if newcomers := sorted({rater for _, rater, _ in forms} - self._members.keys()):
            with staging.work.commit():
                names = [self.forms.raters[n] for n in newcomers]
                made = Member.objects.bulk_create(Member(study=self.study, name=name) for name in names)
                remember(staging.work, batch, members=batch.summary.get("members", []) + [each.pk for each in made])
            self._members |= zip(newcomers, made, strict=True)
        now = connection.ops.adapt_datetimefield_value(timezone.now())
        same_for_all = (self.round.pk, batch.pk, 0, "counted", now)
        staging.insert(
            Rating,
            ["round", "batch", "revision", "state", "created_at", "text", "member", "values", *_Explained._fields],
            [
                (*same_for_all, text, self._members[n].pk, values, *more.get((text, n), _NONE))
                for text, n, values in forms
            ],
        )
