"""Adding and correcting the columns of texts that the study has."""

import io

import pytest
from django.core.management import CommandError, call_command

from analysis.exports import TABLES
from labeling.imports.importing import import_files
from labeling.models import Place
from labeling.studies import places
from labeling.tables.progress import progress
from tests.helpers import add_member, exported, rate, run_jobs

TEXTS = "id,text,city,country,model,seed\n1,a,Lagos,Nigeria,old,7\n2,b,Paris,,old,8\n3,c,Springfield,,old,9\n"


@pytest.fixture(autouse=True)
def texts(study, file):
    import_files(study, file(TEXTS))


@pytest.fixture
def correct(file):
    def run(data, *options):
        out = io.StringIO()
        call_command("import_columns", "study", *map(str, file(data)), *options, stdout=out, stderr=out)
        return out.getvalue()

    return run


def cells(study, *columns):
    return [tuple(row.get(column) for column in columns) for row in exported(study, "texts")]


def undo(as_admin, batch):
    return as_admin.post(f"/studies/study/uploads/{batch.pk}/undo/", follow=True).text


def test_columns_are_added_and_corrected_and_the_ratings_stay(study, correct):
    rate(add_member(study, "Ann"), "joy")
    ratings, before = exported(study, "rating_history"), study.fingerprint()
    assert "Updated 2 texts" in correct("id,Model,Seed,context\n1,new,7,short\n2,,80,\n3,old,9,\n")
    assert cells(study, "model", "seed", "context") == [("new", "7", "short"), ("old", "80", ""), ("old", "9", "")]
    assert exported(study, "rating_history") == ratings
    assert study.fingerprint() != before


@pytest.mark.parametrize(
    ("data", "row", "place"),
    [
        ("id,country\n2,US\n", 1, ("Paris", "US", "North America")),
        ("id,city\n1,Abuja\n", 0, ("Abuja", "NG", "Africa")),
        ('id,place\n1,"Lima, Peru"\n', 0, ("Lima", "PE", "Latin America")),
        ("id,region\n1,west africa\n", 0, ("Lagos", "NG", "west africa")),
    ],
)
def test_part_of_a_place_is_enough(study, correct, data, row, place):
    correct(data)
    assert cells(study, "city", "country", "region")[row] == place


@pytest.mark.parametrize("column", ["summary", "Location", "model_id"])
def test_a_column_that_the_study_has_is_not_taken_for_a_field(study, file, correct, column):
    name = column.lower()
    import_files(study, file(f'id,text,place,model,{name}\n4,d,"Lima, Peru",old,before\n'))
    correct(f"id,{column}\n4,after\n")
    assert cells(study, name, "text", "city", "model")[3] == ("after", "d", "Lima", "old")


def test_a_corrected_place_is_no_longer_unresolved(study, correct):
    assert progress(study).n_unresolved == 1
    correct("id,city\n3,Lima\n")
    assert progress(study).n_unresolved == 0
    assert "unresolved" in correct("id,city\n3,Springfield\n")


def test_an_edited_export_changes_only_what_was_edited(study, correct):
    places.settle(Place.objects.get(given_city="Springfield"), geonames_id=4409896)
    export = b"".join(TABLES["texts"].make(study).write("csv")).decode()
    assert "Updated nothing" in correct(export)
    assert "Updated 1 text" in correct(export.replace("Lagos,NG", "Lima,PE"))
    assert cells(study, "city", "region") == [
        ("Lima", "Latin America"),
        ("Paris", "Europe"),
        ("Springfield", "North America"),
    ]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("id,seed\n1,5\n01,6\n", "row 3: the study has no text with the id '01'"),
        ("id,seed\n1,5\n1,6\n", "row 3: the id '1' has already come"),
        ("id,text,seed\n1,other,5\n", "row 2: the study already has the id '1', with another text"),
        ("text,seed\na,5\n", "no column named id"),
        ("id\n1\n", "no column but the id"),
    ],
)
def test_a_fault_is_named_and_nothing_changes(study, correct, data, cause):
    before = exported(study, "texts")
    with pytest.raises(CommandError, match=cause):
        correct(data)
    assert exported(study, "texts") == before


def test_a_dry_run_shows_the_changes_and_a_repeat_makes_none(study, correct):
    assert "seed: 1 text, such as '1': '7' -> '5'" in correct("id,seed\n1,5\n", "--dry-run")
    assert cells(study, "seed")[0] == ("7",)
    correct("id,seed\n1,5\n")
    assert "Updated nothing" in correct("id,seed\n1,5\n")
    assert study.batches.count() == 2


def test_corrections_are_undone_latest_first_where_they_meet(study, correct, as_admin):
    before = exported(study, "texts")
    for data in ("id,city,seed\n2,Lima,5\n", "id,seed\n2,6\n", "id,context\n2,long\n"):
        correct(data)
    _, first, second, third = study.batches.order_by("pk")
    assert "Undo that first" in undo(as_admin, first)
    undo(as_admin, second)
    assert cells(study, "city", "seed", "context")[1] == ("Lima", "5", "long")
    undo(as_admin, first)
    undo(as_admin, third)
    run_jobs()
    assert exported(study, "texts") == before


def test_importing_the_texts_again_names_what_differs_and_how_to_apply_it(study, file):
    job = import_files(study, file("id,text,city,country,context\n1,a,Lima,Peru,short\n"))
    assert "place, context" in job.problems[0] and "import_columns" in job.problems[0]
    assert cells(study, "city", "context")[0] == ("Lagos", None)
