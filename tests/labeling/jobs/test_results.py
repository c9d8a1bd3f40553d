from dataclasses import dataclass

import pytest
from django.forms.models import model_to_dict

from labeling import audit
from labeling.crowd import joining
from labeling.crowd.quality import QUALITY
from labeling.exports import labels
from labeling.jobs import results
from labeling.jobs.registry import KINDS, JobKind
from labeling.jobs.results import ResultStore, code_version
from labeling.models import Job
from labeling.rating.agreement import AGREEMENT
from labeling.studies import accounts
from labeling.tables.options import Options
from labeling.tables.subsets import Subset
from tests.helpers import add_member, add_texts, rate, run_jobs


@dataclass(frozen=True)
class Size:
    n_texts: int


@pytest.fixture
def store(monkeypatch):
    """A stored result, added as docs/development.md says."""
    store = ResultStore("labeling.size", Size, lambda subset: Size(len(subset.data.texts)))
    monkeypatch.setitem(KINDS, store.kind, JobKind(store.run_unit))
    return store


def test_a_result_is_stored_for_its_options_and_goes_stale_with_the_study(study, store):
    add_texts(study, 2, model="a")
    add_texts(study, 1, model="b")
    only_b = Options(where={"model": "b"})
    assert store.latest(study) is None
    assert store.refresh(study) == store.refresh(study) != store.refresh(study, only_b)
    run_jobs()
    assert (store.latest(study).content, store.latest(study, only_b).content) == (Size(3), Size(1))
    assert store.latest(study).is_current and store.refresh(study, at_once=True) is None
    add_texts(study, 1)
    assert (store.latest(study).content, store.latest(study).is_current) == (Size(3), False)
    assert store.current(study) == Size(4)


def test_a_result_of_other_code_is_passed_over_and_replaced(study, store, monkeypatch):
    store.current(study)
    monkeypatch.setattr(results, "code_version", lambda: "newer")
    assert store.latest(study) is None
    store.refresh(study)
    run_jobs()
    assert list(study.stored_results.values_list("code_version", flat=True)) == ["newer"]


def test_any_edit_of_the_source_changes_the_code_version(tmp_path, monkeypatch):
    monkeypatch.setattr(results, "SOURCE", tmp_path)
    file = tmp_path / "analysis" / "stats" / "differences.py"
    file.parent.mkdir(parents=True)
    versions = []
    for source in (b"LEVEL = 0.05\n", b"LEVEL = 0.05\r\n", b"LEVEL = 0.01\n"):
        file.write_bytes(source)
        versions.append(code_version.__wrapped__())
    assert versions[0] == versions[1] != versions[2]


def test_a_worker_with_other_code_says_so_and_is_not_asked_forever(study, store, monkeypatch):
    job = store.refresh(study)
    with monkeypatch.context() as worker:
        worker.setattr(results, "code_version", lambda: "older")
        run_jobs()
    again = store.refresh(study)
    assert (again.pk, again.state) == (job.pk, Job.State.FAILED) and "different versions" in again.message


def test_rater_quality_goes_stale_with_what_it_rests_on_whatever_the_log_says(study):
    add_texts(study, 1)
    member = add_member(study, "rater1", "researcher")
    changes = [
        lambda: accounts.set_role(member, "rater"),
        lambda: accounts.invite(accounts.add_member(study, "rater2", "rater")),
        lambda: joining.change_settings(study, gold_mark=90),
        lambda: rate(member),
    ]
    for change in changes:
        QUALITY.current(study)
        audit.record(study, None, "Exported texts as csv")
        assert QUALITY.latest(study).is_current
        change()
        assert not QUALITY.latest(study).is_current


def test_the_released_snapshot_models_still_get_the_figures(study):
    add_texts(study, 1)
    first, second = add_member(study, "rater1"), add_member(study, "rater2")
    rate(first, "joy")
    rate(second)
    QUALITY.current(study), AGREEMENT.current(study)
    study.refresh_from_db()
    assert study.quality.raters[str(first.pk)]["n_compared"] == 1 and study.quality.stranded["count"] == 1
    snapshot = model_to_dict(study.snapshots.get())
    assert snapshot["n_ratings"] == 2 and set(snapshot["columns"]) == set(snapshot["rows"][0])


def test_the_agreement_table_is_the_same_stored_or_not(study):
    add_texts(study, 2)
    for member in (add_member(study, "rater1"), add_member(study, "rater2")):
        rate(member, "joy")
        rate(member, "culture" if member.name == "rater1" else "history")
    fresh = labels.agreement(Subset(study))
    AGREEMENT.current(study)
    subset = Subset(study)
    stored = labels.agreement(subset)
    assert (stored.columns, stored.types, list(stored.rows)) == (fresh.columns, fresh.types, list(fresh.rows))
    assert not subset.computed
