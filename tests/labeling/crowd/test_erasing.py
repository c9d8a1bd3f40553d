"""A name that is also a word is erased where it names the person, and nowhere else."""

import pytest

from labeling import audit
from labeling.crowd import erasing
from labeling.imports import importing, undoing
from labeling.models import Job, Repeat, Skip
from tests.helpers import add_member, add_texts

REASON = "Scored 0% on 5 gold checks, under the mark of 50%"


def note(study, words):
    (text,) = add_texts(study, 1)
    other = add_member(study, "other")
    return Skip.objects.create(round=study.round, text=text, member=other, reason="other", note=words)


@pytest.mark.parametrize("name", ["Mark", "mark", "Jordan", "Scored"])
def test_other_peoples_records_keep_their_words(study, name):
    skip = note(study, "Mark this one: it is about Jordan.")
    study.members.update(status="paused", status_reason=REASON)
    logged = [f"Paused for review. {REASON}", "Set the place “Jordan” to Jordan", "Imported 9 texts from jordan.csv"]
    for action in logged:
        audit.record(study, None, action)
    erasing.erase(add_member(study, name))
    skip.refresh_from_db()
    assert (skip.note, study.members.get(name="other").status_reason) == ("Mark this one: it is about Jordan.", REASON)
    assert study.audit_entries.filter(action__in=logged).count() == 3


def test_the_admin_is_told_of_notes_that_may_name_the_person(study, as_admin):
    note(study, "Ask Mark about it")
    page = as_admin.post(f"/studies/study/quality/{add_member(study, 'Mark').pk}/", {"erase": "1"}, follow=True)
    assert "1 note by or about someone else" in page.text


def test_a_name_that_is_no_word_goes_from_notes_too(study):
    skip, member = note(study, "Ask mark twain about it"), add_member(study, "Mark Twain")
    erasing.erase(member)
    skip.refresh_from_db()
    assert skip.note == f"Ask {member.name} about it"


@pytest.mark.parametrize("name", ["Mark", "ratings"])
def test_the_name_goes_from_imports_of_ratings_which_keep_their_own_words(study, tmp_path, name):
    add_texts(study, 2)
    file = tmp_path / f"{name}.csv"
    file.write_text(f"id,rater,joy\nt0,{name},1\nt1,{name.upper()},1\n")
    importing.import_files(study, [file], importing.ImportOptions("ratings"))
    member = study.members.get()
    erasing.erase(member)
    job = Job.objects.get(kind=importing.KIND)
    assert (job.title, job.params["options"]["kind"]) == (f"Import ratings from {member.name}.csv", "ratings")
    assert study.batches.get(kind="ratings").files == [f"{member.name}.csv"]
    left = str([job.problems, job.params["paths"], list(study.audit_entries.values_list("action"))])
    assert f"{name}.csv" not in left and f"'{name}'" not in left
    assert f"'{member.name}' were read as one rater" in left and "the study's 3 ratings" in job.problems[-1]


def test_erasing_twice_erases_once(study):
    member = add_member(study, "Mark")
    erasing.erase(member)
    name = member.name
    erasing.erase(member)
    assert study.members.get().name == name and study.audit_entries.filter(member=member).count() == 1


def test_an_undo_brings_back_no_erased_name(study, tmp_path):
    member = add_member(study, "Ann Lee")
    for kind, lines in (("texts", "id,text,rater\n1,a,Ann Lee\n2,b,Bo"), ("columns", "id,rater\n1,Bo\n2,Ann Lee")):
        (tmp_path / "file.csv").write_text(lines)
        importing.import_files(study, [tmp_path / "file.csv"], importing.ImportOptions(kind))
    erasing.erase(member)
    assert "Ann Lee" not in str(list(Repeat.objects.values()))
    undoing.undo(study.batches.latest("pk"))
    assert study.texts.get(key="1").extra == {"rater": study.members.get().name}
