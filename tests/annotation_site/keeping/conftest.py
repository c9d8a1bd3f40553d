import io
import shutil

import pytest
from django.core.management import call_command

from analysis.exports import EXPORTS
from annotation_site import database_files
from labeling.codebook.translations import CONSENT, Piece
from labeling.crowd import joining
from labeling.jobs import wiping
from labeling.models import Member, Skip
from labeling.rating import adjudication, queue, sampling, submitting
from labeling.studies import regroupings, translations
from labeling.tables.subsets import Subset
from tests import crowd
from tests.helpers import add_member, rate
from tests.measured import import_rows, measure
from tests.model_server import ModelServer, completion

DESIGN = """
templates = [{ text = "Describe {place}." }]
places = ["Lagos, Nigeria", "Accra, Ghana", "Cairo, Egypt", "Oslo, Norway", "Rome, Italy", "Lyon, France"]
samples = 2
"""


def command(*arguments):
    out = io.StringIO()
    call_command(*map(str, arguments), stdout=out, stderr=io.StringIO())
    return out.getvalue()


@pytest.fixture(scope="session")
def empty_file(tmp_path_factory, django_db_setup, django_db_blocker):
    path = tmp_path_factory.mktemp("empty") / "file"
    with django_db_blocker.unblock(), database_files.opened(path):
        return path


@pytest.fixture(autouse=True)
def home(settings, tmp_path, monkeypatch, empty_file):
    """Each archive starts from one empty file, since making its tables takes seconds."""

    def opened(path):
        shutil.copyfile(empty_file, path)
        return database_files.opened(path)

    monkeypatch.setattr("annotation_site.keeping.archiving.opened", opened)
    settings.TRIGPOINT_HOME = tmp_path / "home"
    settings.TRIGPOINT_HOME.mkdir()
    return settings.TRIGPOINT_HOME


@pytest.fixture
def full_study(transactional_db, study, tmp_path, monkeypatch):
    """Something of everything: runs, imports, corrections, a sample, ratings, a crowd, a decision and measures."""
    (tmp_path / "design.toml").write_text(DESIGN)
    (tmp_path / "hypotheses.toml").write_text('[[hypotheses]]\nlabel = "culture"\ngroup = "Africa"\n')
    with ModelServer() as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        server.answer = lambda seen: completion(f"Quillfeather market, far from Paris. {len(server.seen)}")
        command("generate", "study", "--model", "tiny", "--design", tmp_path / "design.toml")
        import_rows(
            study, tmp_path, [{"id": "x", "text": "Quillfeather bay.", "city": "Lima", "annotator": "Marguerite"}]
        )
        import_rows(study, tmp_path, [{"id": "x", "city": "Quito"}], kind="columns")
        server.in_turn(completion("Not JSON."), completion())
        command("model_label", "study", "--model", "tiny")
    command("hypotheses", "study", tmp_path / "hypotheses.toml")
    regroupings.create(study, "team", "annotator", {"Marguerite": "north"}, "")
    sampling.draw_sample(study, 10, seed=1, minimum=1)
    for number, name in enumerate(["Marguerite", "bo", "cy"]):
        member = add_member(study, name)
        for turn in range(9):
            rate(member, *["culture"] * (turn % 3 > number % 2))
    submitting.skip(member, queue.next_text(member).handle, Skip.Reason.OTHER, "Ask Marguerite.")
    (tmp_path / "Marguerite's helper.csv").write_text("id,rater,joy\nx,dee,1\n")
    command("import_labels", "study", tmp_path / "Marguerite's helper.csv")
    admin = add_member(study, "boss", Member.Role.ADMIN)
    dispute = next(adjudication.disputes(study.round))
    adjudication.decide(admin, dispute, dict.fromkeys(dispute.votes, "1"))
    crowd.add_items(study, "practice", ("joy",))
    study.refresh_from_db()
    link = crowd.open_link(study, consent="Quillfeather keeps it.")
    translations.edit(study, "fr", [translations.Edit(Piece(CONSENT, "Quillfeather keeps it."), "", "Tout est gardé.")])
    crowd.Desk(crowd.arrive(link, "?PID=participant77", agree="on"), study).rate("joy")
    assert joining.joined(study).count() == 1
    measure(study)
    study.refresh_from_db()
    return study


def every_table(study, *only):
    subset = Subset(study)
    wanted = [export for export in EXPORTS if export.name in only or not only]
    return {export.name: b"".join(export.function(subset).write("csv")).decode() for export in wanted}


@pytest.fixture(autouse=True)
def no_wiping_is_left_for_other_tests():
    yield
    wiping._reminder().unlink(missing_ok=True)
