"""Admins and raters with stale pages, acting in any order. See "Any order" in docs/development.md for a long run."""

import os
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from itertools import count
from unittest.mock import patch

import pytest
from django.db import transaction
from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from labeling.api.labelling import shown
from labeling.codebook import Codebook
from labeling.codebook.drafts import Draft, DraftLabel
from labeling.codebook.toml_file import check_codebook
from labeling.crowd import rater_status
from labeling.errors import Conflict, UserError
from labeling.imports import batches, undoing
from labeling.imports.importing import start_import
from labeling.imports.options import ImportOptions
from labeling.jobs import rearranging, runner
from labeling.models import Hold, Rating, Skip, Text
from labeling.packets import receiving, seats
from labeling.rating import adjudication, equal_share, queue, reseating, rounds, sampling, strata, submitting
from labeling.rating.audiences import language_and_home
from labeling.studies import backgrounds, codebooks
from labeling.studies.managing import create_study
from labeling.tables.subsets import Subset
from labeling.tables.texts import column_by_text
from tests.helpers import add_member, add_rater_from, assert_books_balance, expire_holds, run_jobs
from tests.killing import Killed, dying_before_publishing, one_text_a_step, take_steps
from tests.packets import Desk

QUESTIONS = [
    {"key": "themes", "kind": "many", "text": "Themes?", "labels": [{"key": "food"}, {"key": "art"}]},
    {"key": "tone", "kind": "one", "text": "Tone?", "labels": [{"key": "warm"}, {"key": "cold"}]},
]
NAMES = ["Ann", "Ben", "Cy", "Di"]
names = st.sampled_from(NAMES)
ids = st.lists(st.sampled_from("123456"), min_size=1, unique=True)
cities = st.sampled_from(["Lagos", "Oslo", "Springfield"])
picks = st.integers(0, 5)  # chooses among what there is at that step
standing = Rating.objects.exclude(state=Rating.State.SUPERSEDED)


@dataclass(frozen=True)
class Page:
    """What a rater has before them."""

    name: str
    handle: str
    round: int
    text: int
    body: str
    codebook: Codebook

    @property
    def seat(self):
        return self.name, self.round, self.text

    def answers(self, pick):
        chosen = {question: question.keys[pick % len(question.keys)] for question in self.codebook.questions}
        return {question.key: [key] if question.kind == "many" else key for question, key in chosen.items()}


def one_of(things, pick):
    things = list(things)
    return things[-1 - pick % len(things)] if things else None


@contextmanager
def rolled_back():
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


class AnyOrder(RuleBasedStateMachine):
    """A refusal is always allowed to an admin. Any other exception is a fault."""

    def __init__(self, folder):
        super().__init__()
        self.folder, self.numbers = folder, count()
        self.isolated, self.steps_left = ExitStack(), None
        self.isolated.enter_context(rolled_back())
        self.isolated.enter_context(patch.object(rearranging, "_go_ahead", self.go_ahead))
        self.study = create_study("study", check_codebook({"questions": QUESTIONS}), raters=2, seed=1)
        self.admin = add_member(self.study, "Admin", "admin")
        for name, countries in zip(NAMES, ["NG", "NG NO", "KE", ""], strict=True):
            add_rater_from(self.study, name, countries)
        self.pages, self.disputes = [], []
        self.packets, self.answer_files = [], []
        self.sent = set()  # every form that was ever sent, with what its page showed
        self.accepted = {}  # by seat, the values that must stand
        self.text_files, self.rating_files = {}, {}  # what each file holds, by its name

    def teardown(self):
        self.isolated.__exit__(None, None, None)

    def go_ahead(self, study):
        if self.steps_left is None:
            rearranging.finish(study)
        else:
            take_steps(study, self.steps_left)

    @initialize(is_large=st.booleans())
    def choose_a_size(self, is_large):
        """In a large study, changes take many steps, and anything may come between them."""
        if is_large:
            self.isolated.enter_context(one_text_a_step())
            self.steps_left = 0

    @precondition(lambda self: self.steps_left is not None)
    @rule(n_steps=picks)
    def a_change_gets_further(self, n_steps):
        self.steps_left = n_steps
        take_steps(self.study, 2 * n_steps)

    @contextmanager
    def at_the_end_of_the_change(self):
        with rolled_back():
            rearranging.finish(self.study)
            yield

    def member(self, name):
        return self.study.members.get(name=name)

    def upload(self, lines, options, is_killed=False):
        path = self.folder / f"{next(self.numbers)}.csv"
        path.write_text("\n".join(lines))
        job = start_import(self.study, [path], options)
        if is_killed:
            with dying_before_publishing(), suppress(Killed):
                self.worker_catches_up()
            runner.pause(job)
        else:
            self.worker_catches_up()
        return path.name

    @initialize(keys=ids)
    def start_with_texts(self, keys):
        self.import_texts(keys, "old", "Lagos", False)

    @rule(keys=ids, word=st.sampled_from(["old", "new"]), city=cities, is_killed=st.booleans())
    def import_texts(self, keys, word, city, is_killed):
        bodies = {key: f"The {word} text {key}." for key in keys}
        lines = ["id,text,city", *(f"{key},{body},{city}" for key, body in bodies.items())]
        self.text_files[self.upload(lines, ImportOptions(), is_killed)] = bodies

    @rule(keys=ids, city=cities)
    def correct_cities(self, keys, city):
        self.upload(["id,city", *(f"{key},{city}" for key in self.known(keys))], ImportOptions("columns"))

    @rule(keys=ids, name=st.sampled_from(["Ann", "Ben", "Guest"]), tick=st.integers(0, 1), is_killed=st.booleans())
    def import_ratings(self, keys, name, tick, is_killed):
        keys, column = self.known(keys), next(iter(self.study.codebook.columns))
        lines = [f"id,rater,{column}", *(f"{key},{name},{tick}" for key in keys)]
        self.rating_files[self.upload(lines, ImportOptions("ratings"), is_killed)] = name, keys

    @rule(keys=ids, tick=st.integers(0, 1))
    def import_model_labels(self, keys, tick):
        lines = [f"id,{next(iter(self.study.codebook.columns))}", *(f"{key},{tick}" for key in self.known(keys))]
        self.upload(lines, ImportOptions("model_labels", model="m"))

    def known(self, keys):
        return list(self.study.texts.filter(key__in=keys).order_by("key").values_list("key", flat=True))

    @rule(pick=picks, action=st.sampled_from([runner.resume, runner.cancel]))
    def steer_a_paused_import(self, pick, action):
        if job := one_of(self.study.jobs.filter(state="paused").order_by("pk"), pick):
            action(job)
            self.worker_catches_up()

    @rule(pick=picks)
    def undo(self, pick):
        if batch := one_of(batches.imports_of(self.study), pick):
            with suppress(Conflict):
                undoing.undo(batch, with_answers=True)
                with self.at_the_end_of_the_change():
                    assert batch not in batches.imports_of(self.study)

    @rule()
    def worker_catches_up(self):
        run_jobs()
        assert not self.study.jobs.filter(message__startswith="A fault in").exists()

    @rule(size=st.integers(1, 6), by=st.sampled_from(["region", "city"]))
    def draw(self, size, by):
        with suppress(UserError):
            sampling.draw_sample(self.study, size, seed=size, by=by)
            with self.at_the_end_of_the_change():
                assert self.study.round.n_texts == size

    @rule()
    def give_the_newest_texts_their_share(self):
        rearranging.finish(self.study)
        if newest := self.study.texts.order_by("pk").last():
            texts = set(self.study.texts.filter(batch=newest.batch).values_list("pk", flat=True))
            before = set(self.study.round.slots.filter(drawn=True))
            equal_share.top_up(self.study, strata.Newcomer("new", newest.batch_id, texts), set(), 1, None)
            assert before <= set(self.study.round.slots.filter(drawn=True))

    @rule()
    def withdraw_the_sample(self):
        if draw := self.study.round.draws.order_by("pk").last():
            with suppress(Conflict):
                sampling.withdraw(self.study, draw.pk)

    @rule(which=st.integers(0, 1), edit=st.sampled_from(["add", "remove", "reword"]))
    def edit_the_codebook(self, which, edit):
        draft = Draft.of(codebooks.newest(self.study).content)
        question, word = draft.questions[which], f"word{next(self.numbers)}"
        draft.questions[which] = {
            "add": replace(question, labels=[*question.labels, DraftLabel(name=word)]),
            "remove": replace(question, labels=question.labels[1:]),
            "reword": replace(question, text=word),
        }[edit]
        with suppress(UserError):
            codebooks.revise(self.study, codebooks.from_draft(self.study, draft))

    @rule(size=st.sampled_from([None, None, 2]))
    def open_a_round(self, size):
        # Its own seeds are random, and a failure must happen again.
        with suppress(UserError), patch.object(rounds.secrets, "randbelow", lambda _: next(self.numbers)):
            codebooks.open_round(self.study, size)

    @rule(raters=st.integers(1, 3))
    def change_the_raters_per_text(self, raters):
        rounds.set_raters(self.study, raters)

    @rule(seats=st.integers(0, 2), local_to=st.sampled_from(["country", "region"]))
    def change_the_seats_for_locals(self, seats, local_to):
        backgrounds.set_matching(self.study, local_raters=seats, local_to=local_to)

    @rule(name=names, status=st.sampled_from(["excluded", "active", "paused"]))
    def change_a_status(self, name, status):
        with suppress(UserError):
            rater_status.set_status(self.study, [self.member(name)], status)

    @rule()
    def holds_expire(self):
        expire_holds()

    @rule(name=names)
    def open_a_page(self, name):
        turn = queue.next_text(self.member(name))
        self.show(name, turn)
        if seat := Hold.objects.filter(member__name=name, slot__text=turn.text_id, is_local=False).first():
            with self.at_the_end_of_the_change():
                has_gone = not Text.objects.filter(pk=turn.text_id).exists()
                assert has_gone or Hold.objects.filter(pk=seat.pk).exists(), "The text had no seat to give."

    @rule(name=names)
    def open_a_page_with_a_text_ahead(self, name):
        turn = queue.next_text(self.member(name), ahead=True)
        if turn.ahead:
            held = self.member(name).holds.filter(packet=None).order_by("is_ahead")
            assert list(held.values_list("slot__text", flat=True)) == [turn.text_id, turn.ahead.text_id]
        self.show(name, turn)

    def show(self, name, turn):
        if turn.state != "text":
            return None
        if turn.ahead:
            self.show(name, turn.ahead)
        body = shown(self.study, turn.text_id)["text"]
        self.pages.append(Page(name, turn.handle, turn.round.pk, turn.text_id, body, turn.round.codebook.content))
        return self.pages[-1]

    @rule(name=names, pick=picks)
    def look_back(self, name, pick):
        if recent := one_of(submitting.recent(self.member(name)), pick):
            handle, text, _ = recent
            self.show(name, queue.Turn("text", self.study.round, 0, text, handle))

    @rule(picked=st.lists(st.integers(0, 1), min_size=4, max_size=4))
    def everyone_rates_a_text(self, picked):
        for name, pick in zip(NAMES, picked, strict=True):
            if self.show(name, queue.next_text(self.member(name))):
                self.submit(0, pick)

    @precondition(lambda self: self.pages)
    @rule(which=st.integers(0, 12), pick=picks, ahead=st.booleans())
    def submit(self, which, pick, ahead=False):
        """From any page, however old, and even if it has been sent before."""
        page = one_of(self.pages, which)
        values = page.codebook.to_values(page.answers(pick))
        is_again = (page.handle, frozenset(values.items())) in {(sent.handle, form) for sent, form in self.sent}
        self.sent.add((page, frozenset(values.items())))
        is_first = not Rating.objects.filter(member__name=page.name, round=page.round, text=page.text).exists()
        try:
            turn = submitting.submit(self.member(page.name), page.handle, page.answers(pick), ahead=ahead)
        except Conflict:
            assert not (is_first and Text.objects.filter(pk=page.text).exists()), "A good rating was refused."
            return
        if is_first or not is_again and self.standing_at(page.seat) == [values]:
            self.accepted[page.seat] = values
        self.show(page.name, turn)

    def standing_at(self, seat):
        name, round, text = seat
        return list(standing.filter(member__name=name, round=round, text=text).values_list("values", flat=True))

    @precondition(lambda self: self.pages)
    @rule(which=picks)
    def skip(self, which):
        page = one_of(self.pages, which)
        with suppress(Conflict):
            self.show(page.name, submitting.skip(self.member(page.name), page.handle, Skip.Reason.values[0]))

    @rule(name=names, size=st.integers(1, 4), pick=picks)
    def make_a_packet(self, name, size, pick):
        with suppress(Conflict):
            packet = seats.make(self.member(name), size, seats.today())
            texts = [row.text for row in packet.texts.order_by("position")]
            pages = [Page(name, "", packet.round_id, text.pk, text.body, self.study.codebook) for text in texts]
            self.packets.append((Desk(packet), pages))
            self.work_on_a_packet(0, [pick], upload_now=False)

    @precondition(lambda self: self.packets)
    @rule(which=picks, picked=st.lists(picks, min_size=1, max_size=4), upload_now=st.booleans())
    def work_on_a_packet(self, which, picked, upload_now):
        """Each pick rates a text, or corrects it, or skips it."""
        desk, pages = one_of(self.packets, which)
        for step, pick in enumerate(picked):
            position = 1 + (step + pick) % len(pages)
            if pick == 5:
                desk.skip(position)
            else:
                desk.rate(position, pages[position - 1].answers(pick))
        self.answer_files.append((desk.save(), [(pages[entry["text"] - 1], entry) for entry in desk.entries]))
        if upload_now:
            self.upload_answers(0)

    @precondition(lambda self: self.answer_files)
    @rule(which=picks)
    def upload_answers(self, which):
        """Any file, however old, and even if it has been uploaded before."""
        data, entries = one_of(self.answer_files, which)
        forms = [(page, page.codebook.to_values(entry["answers"])) for page, entry in entries if "answers" in entry]
        self.sent |= {(page, frozenset(values.items())) for page, values in forms}
        receiving.receive(self.study, data)
        for page, values in forms:
            if Text.objects.filter(pk=page.text).exists():
                stored = Rating.objects.filter(member__name=page.name, round=page.round, text=page.text)
                assert values in stored.values_list("values", flat=True), "A packet's rating was lost."
                (now,) = self.standing_at(page.seat)
                if (page, now) in forms and not stored.exclude(batch=None).exists():
                    self.accepted[page.seat] = now
        n_ratings = Rating.objects.count()
        assert set(+receiving.receive(self.study, data).counts) == {"repeat"} and Rating.objects.count() == n_ratings

    @precondition(lambda self: self.packets)
    @rule(which=picks, release=st.booleans())
    def release_or_extend_a_packet(self, which, release):
        packet = one_of(self.packets, which)[0].packet
        with suppress(Conflict):
            seats.release(packet) if release else seats.hold_until(packet, seats.today())

    @rule(pick=picks, decide_now=st.booleans())
    def open_a_dispute(self, pick, decide_now):
        if dispute := one_of(adjudication.disputes(self.study.round), pick):
            self.disputes.append((dispute, dispute.slot.text.body))
            if decide_now:
                self.decide(0, pick)

    @precondition(lambda self: self.disputes)
    @rule(which=picks, pick=picks)
    def decide(self, which, pick):
        dispute, body = one_of(self.disputes, which)
        answers = {key: str(one_of(sorted(votes), pick)) for key, votes in dispute.votes.items()}
        before = list(self.study.round.adjudications.order_by("pk").values())
        with suppress(Conflict):
            adjudication.decide(self.admin, dispute, answers, dispute.digest)
        if list(self.study.round.adjudications.order_by("pk").values()) != before:
            now = adjudication.dispute_at(self.study.round, dispute.slot.position)
            assert (now.slot.text.body, now.votes) == (body, dispute.votes)

    @invariant()
    def all_is_in_order(self):
        with self.at_the_end_of_the_change():
            self.each_rating_is_of_what_was_shown()
            self.no_rating_is_lost()
            self.the_study_holds_what_its_files_hold()
            self.totals_equal_a_recount()
            self.extra_seats_go_by_where_the_texts_now_are()
            self.no_text_is_stranded()

    def each_rating_is_of_what_was_shown(self):
        sent = {(*page.seat, page.body, form) for page, form in self.sent}
        stored = Rating.objects.filter(batch=None).values_list("member__name", "round", "text", "text__body", "values")
        for *about, values in stored:
            assert (*about, frozenset(values.items())) in sent

    def no_rating_is_lost(self):
        texts = set(self.study.texts.values_list("pk", flat=True))
        for seat, values in self.accepted.items():
            assert self.standing_at(seat) == [values] * (seat[2] in texts)

    def the_study_holds_what_its_files_hold(self):
        files = [name for batch in batches.imports_of(self.study) for name in batch.files]
        texts = {pair for name in files for pair in self.text_files.get(name, {}).items()}
        assert sorted(self.study.texts.values_list("key", "body")) == sorted(texts)
        rated = {(name, key) for file, (name, keys) in self.rating_files.items() if file in files for key in keys}
        assert set(Rating.objects.exclude(batch=None).values_list("member__name", "text__key")) <= rated

    def totals_equal_a_recount(self):
        assert_books_balance(self.study)
        round = self.study.round
        for cursor in round.cursors.all():
            removed = round.removed_work.filter(member=cursor.member_id, revision=1).count()
            assert cursor.n_ratings == standing.filter(round=round, member=cursor.member_id).count() + removed

    def extra_seats_go_by_where_the_texts_now_are(self):
        round = self.study.round
        homes = column_by_text(self.study, round.local_to)
        for text, audience in round.slots.values_list("text", "local_audience"):
            assert language_and_home(audience or "")[1] == (homes[text] if round.local_raters else "")

    def no_text_is_stranded(self):
        """If everyone worked on, a text would fall short only for want of somebody who has not met it."""
        round = self.study.round
        assert set(round.slots.values_list("text", flat=True)) == set(self.study.texts.values_list("pk", flat=True))
        assert round.n_texts or not round.slots.exists()
        assert round.draws.exists() or not round.slots.filter(drawn=False).exists()
        with rolled_back():
            expire_holds()
            members = list(self.study.members.filter(name__in=NAMES, status="active"))
            for member in members * 2:
                turn = queue.next_text(member)
                while page := self.show(member.name, turn):
                    turn = submitting.submit(member, page.handle, self.pages.pop().answers(0))
            for slot in round.slots.filter(drawn=True, n_ratings__lt=round.raters):
                met = [rows.filter(round=round, text=slot.text_id) for rows in (Rating.objects, Skip.objects)]
                assert all(any(rows.filter(member=member).exists() for rows in met) for member in members)
                assert not met[0].filter(state="surplus").exclude(member__status="excluded").exists()
            for member in members:
                assert not queue.open_to(round, member, 1), "The rater's walk passed an open seat."

    @invariant()
    def nobody_waits_for_a_seat_that_is_held_ahead(self):
        ahead = self.study.round.holds.filter(is_ahead=True, is_local=False)
        for member in self.study.members.filter(name__in=NAMES, status="active") if ahead.exists() else []:
            with rolled_back():
                if queue.next_text(member).state != "text":
                    for text in ahead.values_list("slot__text", flat=True):
                        met = [member.ratings.filter(text=text), member.skips.filter(text=text)]
                        assert any(rows.exists() for rows in [*met, member.holds.filter(slot__text=text)])

    @rule()
    def results_agree_with_the_pages(self):
        rearranging.finish(self.study)
        round, data = self.study.round, Subset(self.study).data
        assert adjudication.count_open(round) == sum(dispute.is_open for dispute in adjudication.disputes(round))
        stored = [decision for each in self.study.rounds.all() for decision in each.adjudications.all()]
        listed = {(d.stored.text.key, key) for d in adjudication.review(self.study, stored) for key in d.standing}
        counted = data.adjudications.set_index("id").notna().stack()
        assert set(counted[counted].index) == listed
        assert set(data.ratings["id"]) == set(Rating.objects.counted().values_list("text__key", flat=True))


def try_orders(folder, n_orders, from_seed=0):
    run_state_machine_as_test(
        seed(from_seed)(lambda: AnyOrder(folder)),
        settings=settings(
            max_examples=n_orders,
            stateful_step_count=40,
            deadline=None,
            database=None,
            phases=[Phase.generate],  # Shrinking takes far longer than reading the steps.
            report_multiple_bugs=False,
            suppress_health_check=list(HealthCheck),
        ),
    )


@pytest.mark.django_db
def test_no_order_of_actions_stores_a_wrong_answer_or_strands_a_text(tmp_path):
    try_orders(tmp_path, int(os.environ.get("ORDERS", 10)), int(os.environ.get("ORDERS_SEED", 0)))


@pytest.mark.django_db
def test_the_checks_fail_without_a_recount_after_bulk_changes(tmp_path, monkeypatch):
    monkeypatch.setattr(reseating, "reseat", lambda *arguments, **options: None)
    with pytest.raises(AssertionError):
        try_orders(tmp_path, 10)
