"""Undoing leaves the study as if that import had never been, and says first what else goes."""

import io
import json
from functools import partial
from itertools import permutations

import pytest
from django.core.management import call_command

from labeling.codebook.toml_file import check_codebook
from labeling.errors import Conflict
from labeling.exports.raters import time_worked
from labeling.imports.importing import import_files
from labeling.imports.options import ImportOptions
from labeling.models import Adjudication, Batch, Member, ModelLabel, Rating, Skip, Text
from labeling.rating import queue, sampling, submitting
from labeling.studies import codebooks
from labeling.tables.progress import progress
from labeling.tables.subsets import Subset
from tests.crowd import Desk, arrive, open_link
from tests.forms import fill_in, form_on
from tests.helpers import add_member, answers, assert_books_balance, client_for, exported, rate, run_jobs
from tests.model_server import completion

RATINGS, LABELS = ImportOptions("ratings"), ImportOptions("model_labels", model="m")
WRONG = "id,text,city,seed\n1,a,Lagos,7\n2,b,Lagos,7\n3,c,Lagos,7\n"
DESIGN = 'places = ["Lagos", "Lima"]\n[[templates]]\nname = "a"\ntext = "Describe {city}."\n'


@pytest.fixture
def bring(study, file):
    """Import a file, and return the address that undoes it."""

    def bring(data, options=None, name="file.csv"):
        import_files(study, file(data, name), options)
        return f"/studies/study/uploads/{study.batches.latest('pk').pk}/undo/"

    return bring


def cells(study, table, *columns):
    return sorted(tuple(row[column] for column in columns) for row in exported(study, table))


def test_texts_that_a_later_file_shares_stay_with_that_files_cells(study, bring, as_admin):
    wrong = bring(WRONG)
    right = bring("id,text,city\n2,b,Lima\n3,c,Lagos\n4,d,Lima\n", name="right.csv")
    as_admin.post(wrong)
    kept = [("2", "Lima", "7"), ("3", "Lagos", "7"), ("4", "Lima", "")]
    assert cells(study, "texts", "id", "city", "seed") == kept
    run_jobs()
    assert cells(study, "texts", "id", "city", "seed") == kept
    assert_books_balance(study)
    as_admin.post(right)
    run_jobs()
    assert (Text.with_staged.count(), Batch.objects.count(), study.places.count()) == (0, 0, 0)


def test_a_later_file_that_added_nothing_still_keeps_its_texts(study, bring, as_admin):
    wrong = bring(WRONG)
    bring("id,text\n1,a\n", name="right.csv")
    assert "1 text stays, since right.csv has it too" in as_admin.get(wrong).text
    as_admin.post(wrong)
    assert cells(study, "texts", "id") == [("1",)]


def test_a_file_that_was_sent_twice_is_undone_at_once(study, bring, as_admin):
    bring("id,text\n1,a\n")
    assert bring(WRONG) == (address := bring(WRONG))
    as_admin.post(address)
    assert cells(study, "texts", "id") == [("1",)]


@pytest.mark.parametrize(
    ("options", "table", "header", "who"), [(RATINGS, "ratings", "rater,", "Ann,"), (LABELS, "model_labels", "", "")]
)
def test_answers_that_a_later_file_shares_stay(study, bring, as_admin, options, table, header, who):
    bring(WRONG)
    first = bring(f"{header}id,joy\n{who}1,1\n{who}2,0\n", options)
    second = bring(f"{header}id,joy\n{who}2,0\n{who}3,1\n", options)
    as_admin.post(first)
    run_jobs()
    assert cells(study, table, "id", "joy") == [("2", "0"), ("3", "1")]
    assert_books_balance(study)
    as_admin.post(second)
    run_jobs()
    assert (study.labellers.count(), study.members.filter(name="Ann").count()) == (0, 0)


@pytest.fixture
def worked_on(study, bring):
    """The address that undoes an import whose texts were rated, skipped, labelled and adjudicated."""
    address = bring(WRONG)
    bring("id,rater,joy,simulated\n1,sim,1,true\n", RATINGS)
    bring("id,joy\n1,1\n2,0\n", LABELS)
    ann = add_member(study, "Ann")
    submitting.submit(ann, queue.next_text(ann).handle, answers("joy"), seconds=60)
    submitting.skip(ann, queue.next_text(ann).handle, "other")
    Adjudication.objects.create(round=study.round, text=study.texts.first(), member=ann, values={"joy": 1})
    return address


def test_work_on_the_texts_goes_only_after_the_page_has_named_it(study, worked_on, as_admin):
    page = as_admin.post(worked_on, follow=True).text
    assert study.texts.count() == 3
    for loss in ("3 texts", "2 ratings by 2 raters", "2 model labels", "1 adjudication"):
        assert loss in page
    assert "Removed 3 texts" in as_admin.post(worked_on, {"with_answers": "yes"}, follow=True).text
    for _ in ("at once", "once cleared away"):
        assert [model.objects.count() for model in (Text, Rating, ModelLabel, Adjudication, Skip)] == [0] * 5
        assert not study.has_simulated_ratings()
        assert_books_balance(study)
        run_jobs()
    assert (Batch.objects.count(), Member.objects.filter(name="sim").count()) == (0, 0)
    assert "already been undone" in as_admin.post(worked_on, {"with_answers": "yes"}, follow=True).text


def test_raters_keep_their_count_and_their_time(study, worked_on, as_admin):
    def paid_for():
        table = time_worked(Subset(study))
        wanted = [table.columns.index(name) for name in ("rater", "n_ratings", "minutes_on_texts", "minutes_worked")]
        return [[row[at] for at in wanted] for row in table.rows]

    before = paid_for()
    as_admin.post(worked_on, {"with_answers": "yes"})
    run_jobs()
    assert study.texts.count() == 0
    assert paid_for() == before and before[0][:3] == ["Ann", 1, 1.0]


def test_a_rating_that_an_import_had_set_aside_counts_again(study, bring, as_admin):
    bring("id,text\n1,a\n")
    ann = add_member(study, "Ann")
    turn = queue.next_text(ann)
    imported = bring("id,rater,joy\n1,Ann,0\n", RATINGS)
    with pytest.raises(Conflict, match="already rated"):
        submitting.submit(ann, turn.handle, answers("joy"))
    as_admin.post(imported)
    assert cells(study, "ratings", "rater", "joy") == [("Ann", "1")]
    assert_books_balance(study)


def test_a_sample_does_not_outlive_its_texts(study, bring, as_admin):
    wrong = bring(WRONG)
    sampling.draw_sample(study, 2)
    assert "sample is withdrawn" in as_admin.post(wrong, follow=True).text
    bring("id,text\n8,x\n9,y\n")
    ann = add_member(study, "Ann")
    assert {rate(ann).text_id, rate(ann).text_id} == set(study.texts.values_list("pk", flat=True))


def test_an_import_says_that_raters_will_not_get_texts_outside_the_sample(study, bring, file):
    bring(WRONG)
    sampling.draw_sample(study, 2)
    assert "Top it up" in import_files(study, file("id,text\n8,x\n")).problems[0]


def test_an_unresolved_place_does_not_outlive_its_texts(study, bring, as_admin):
    first = bring("id,text,city\n1,a,Springfield\n")
    second = bring("id,text,city\n2,b,Springfield\n")
    as_admin.post(first)
    run_jobs()
    assert progress(study).n_unresolved == 1
    as_admin.post(second)
    assert progress(study).n_unresolved == 0


def test_a_runs_texts_can_be_taken_out_and_brought_back_at_no_cost(study, generate, model_server, as_admin):
    generate("--limit", "1")
    generate()
    texts = cells(study, "texts", "id", "city")
    rate(add_member(study, "Ann"))
    address = "/studies/study/runs/1/remove/"
    assert f'href="{address}"' in as_admin.get("/studies/study/runs/1/").text
    assert "1 rating by 1 rater" in as_admin.get(address).text
    assert "Removed 2 texts" in as_admin.post(address, {"with_answers": "yes"}, follow=True).text
    assert (study.texts.count(), study.round.n_texts) == (0, 0)
    run_jobs()
    generate()
    assert (cells(study, "texts", "id", "city"), len(model_server.seen)) == (texts, 2)
    assert_books_balance(study)


def test_batch_results_about_undone_texts_do_not_hold_back_the_rest(study, bring, as_admin, no_connections, tmp_path):
    wrong = bring(WRONG)
    bring("id,text\n4,d\n")
    call_command("model_label", "study", "--model", "tiny", "--write-batch", tmp_path / "sent", stdout=io.StringIO())
    (sent,) = (tmp_path / "sent").iterdir()
    response = {"status_code": 200, "body": completion()[1]}
    lines = [
        {"custom_id": json.loads(line)["custom_id"], "response": response} for line in sent.read_text().splitlines()
    ]
    (tmp_path / "results.jsonl").write_text("\n".join(map(json.dumps, lines)))
    as_admin.post(wrong)
    call_command("read_batch", "study", tmp_path / "results.jsonl", stdout=io.StringIO(), stderr=io.StringIO())
    assert ModelLabel.objects.get().text.key == "4"


def test_a_text_that_goes_between_its_claim_and_the_reply_gives_way_to_the_next(study, bring, as_admin, monkeypatch):
    wrong, claim = [bring(WRONG)], queue.next_text

    def claim_and_lose(member, **options):
        turn = claim(member, **options)
        if wrong:
            as_admin.post(wrong.pop())
            bring("id,text\n4,d\n")
        return turn

    monkeypatch.setattr(queue, "next_text", claim_and_lose)
    assert client_for(add_member(study, "Ann")).post("/api/v1/studies/study/next/").json()["text"] == "d"


def test_skips_of_undone_texts_still_send_a_rater_to_review(study, bring, as_admin):
    wrong = bring(WRONG)
    desk = Desk(arrive(open_link(study)), study)
    desk.skip(), desk.skip()
    as_admin.post(wrong, {"with_answers": "yes"})
    bring("id,text\n4,d\n")
    desk.next(), desk.rate()
    assert desk.next()["exit"]["reason"] == "skipped"


def test_a_page_whose_text_has_gone_hears_that_first_even_if_the_questions_have_changed(study, bring, as_admin):
    wrong, ann = bring(WRONG), add_member(study, "Ann")
    turn = queue.next_text(ann)
    as_admin.post(wrong)
    codebooks.revise(study, check_codebook({"questions": [{"key": "other", "kind": "many", "labels": ["food"]}]}))
    with pytest.raises(Conflict, match="taken out"):
        submitting.submit(ann, turn.handle, answers("joy"))


def test_a_stale_page_removes_no_more_texts_than_it_named(study, bring, as_admin):
    wrong = bring(WRONG)
    later = bring("id,text\n2,b\n3,c\n", name="later.csv")
    bring("rater,id,joy\nAnn,1,1\nAnn,2,1\nAnn,3,1\n", RATINGS)
    assert "<strong>1 rating by 1 rater" in as_admin.get(wrong).text
    form = fill_in(as_admin, wrong, "Undo the import", with_answers="yes")
    as_admin.post(later)
    page = as_admin.get(form.send(as_admin).url)
    assert Rating.objects.count() == 3
    assert "Nothing was removed yet" in page.text and "<strong>3 ratings by 1 rater" in page.text
    form_on(page, "Undo the import", with_answers="yes").send(as_admin)
    assert not study.texts.exists()


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_an_undone_files_cells_never_come_back(study, bring, as_admin, order):
    columns = ImportOptions("columns")
    wrong = bring("id,text,city,seed\n1,a,Paris,1\n")
    bring("id,text,city,seed\n1,a,Lima,2\n2,b,Lima,2\n")
    undos = [wrong, bring("id,city\n1,Tokyo\n", columns), bring("id,seed\n1,3\n", columns)]
    for n in order:
        as_admin.post(undos[n])
        run_jobs()
    assert cells(study, "texts", "id", "city", "seed") == [("1", "Lima", "2"), ("2", "Lima", "2")]


@pytest.fixture
def generate(study, model_server, tmp_path):
    (tmp_path / "design.toml").write_text(DESIGN)
    arguments = ["generate", "study", "--model", "tiny", "--design", str(tmp_path / "design.toml")]
    return partial(call_command, *arguments, stdout=io.StringIO(), stderr=io.StringIO())


def test_a_run_is_out_at_once_and_can_go_on_before_its_rows_are_cleared_away(study, generate, model_server, as_admin):
    generate("--limit", "1")
    page = as_admin.post("/studies/study/runs/1/remove/", follow=True)
    generate()
    run_jobs()
    assert (cells(study, "texts", "city"), len(model_server.seen)) == ([("Lagos",), ("Lima",)], 2)
    assert (page.context["progress"].in_study, page.text.count("Removed 1 text")) == (0, 1)
    assert_books_balance(study)


def test_a_run_comes_back_beside_the_texts_that_a_file_kept(study, generate, bring, as_admin):
    generate()
    kept = study.texts.first()
    bring(json.dumps({"id": kept.key, "text": kept.body}), name="kept.jsonl")
    as_admin.post("/studies/study/runs/1/remove/")
    run_jobs()
    generate()
    assert cells(study, "texts", "city") == [("Lagos",), ("Lima",)]
    assert_books_balance(study)


def test_one_click_brings_a_run_back_and_sends_nothing(study, generate, model_server, as_admin):
    generate("--limit", "1")
    page = as_admin.post("/studies/study/runs/1/remove/", follow=True)
    form_on(page, "Add the 1 stored reply").send(as_admin)
    run_jobs()
    assert (study.texts.count(), len(model_server.seen)) == (1, 1)


def test_a_run_does_not_claim_labels_that_went_with_their_texts(study, bring, model_server, as_admin):
    wrong = bring(WRONG)
    call_command("model_label", "study", "--model", "tiny", stdout=io.StringIO(), stderr=io.StringIO())
    as_admin.post(wrong, {"with_answers": "yes"})
    page = as_admin.get("/studies/study/runs/1/").text
    assert "3 labelled texts" not in page and "have been removed" in page


def test_a_run_comes_back_beside_the_labels_that_a_file_kept(study, bring, model_server, as_admin):
    bring(WRONG)
    label = partial(call_command, "model_label", "study", "--model", "m", stdout=io.StringIO(), stderr=io.StringIO())
    label()
    bring("id,themes,emotions\n1,culture,\n", LABELS)
    as_admin.post("/studies/study/runs/1/remove/")
    run_jobs()
    label()
    assert sorted(ModelLabel.objects.values_list("text__key", flat=True)) == ["1", "2", "3"]
