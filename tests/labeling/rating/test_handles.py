import pytest

from labeling.errors import Conflict
from labeling.imports import undoing
from labeling.imports.importing import import_files
from labeling.models import Rating, Skip
from labeling.rating import queue, submitting
from tests.helpers import add_member, answers, run_jobs


def test_an_answer_is_refused_if_another_text_has_taken_the_id(study, tmp_path):
    (tmp_path / "wrong.csv").write_text("id,text\n1,The wrong text\n")
    (tmp_path / "right.csv").write_text("id,text\n1,The right text\n")
    import_files(study, [tmp_path / "wrong.csv"])
    member = add_member(study, "A")
    still_open = queue.next_text(member)
    undoing.undo(study.batches.get())
    run_jobs()
    import_files(study, [tmp_path / "right.csv"])
    with pytest.raises(Conflict, match="taken out"):
        submitting.submit(member, still_open.handle, answers("joy"))
    with pytest.raises(Conflict, match="taken out"):
        submitting.skip(member, still_open.handle, "other")
    assert not Rating.objects.exists() and not Skip.objects.exists()
    submitting.submit(member, queue.next_text(member).handle, answers("joy"))
    assert Rating.objects.get().text.body == "The right text"
