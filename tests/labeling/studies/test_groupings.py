import pytest

from labeling.errors import UserError
from labeling.studies import places
from labeling.studies.groupings import import_grouping, remove_grouping
from labeling.tables.texts import column_by_text, text_columns
from tests.helpers import add_texts


@pytest.fixture
def upload(study, tmp_path):
    cells = [("Lagos", "", ""), ("Kano", "", ""), ("", "NA", ""), ("Zürich", "", ""), ("Valencia", "", "")]
    for pk in places.place_ids(study, cells).values():
        add_texts(study, 1, place_id=pk)

    def upload(content, name="bloc", encoding="utf-8"):
        (tmp_path / "blocs.csv").write_text(content, encoding=encoding)
        return import_grouping(study, tmp_path / "blocs.csv", name)

    return upload


def groups(study):
    return list(column_by_text(study, "bloc").values())


def test_a_citys_group_wins_over_its_countrys(study, upload):
    before = study.fingerprint()
    upload("City;Country;Group\n;Nigeria;Inland\nLagos;;Coast\n;NA;coast\nZürich;;\n", encoding="utf-16")
    assert groups(study) == ["Coast", "Inland", "Coast", "", ""]
    assert study.fingerprint() != before


def test_the_same_name_replaces_it_and_removing_takes_the_column_away(study, upload):
    upload("country,anything\nNG,A\n")
    grouping = upload("country,note,bloc\nCH,x,B\n", name="Bloc")
    assert groups(study) == ["", "", "", "B", ""]
    remove_grouping(grouping)
    assert "bloc" not in text_columns(study)


def test_a_name_that_an_admin_settled_keeps_its_meaning(study, upload):
    places.settle(study.places.get(given_city="Valencia"), geonames_id=2509954)
    upload("city,group\nValencia,Coast\n")
    assert groups(study) == ["", "", "", "", "Coast"]


def test_all_faults_come_together_by_row_and_nothing_is_stored(study, upload):
    with pytest.raises(UserError) as raised:
        upload("place,group\nCongo,A\nNarnia,A\nKenya,A\nKE,B\n,C\n")
    expected = {2: "Republic of the Congo", 3: "'Narnia' is no city", 5: "an earlier row has 'A'", 6: "no place"}
    for problem, (row, words) in zip(raised.value.problems, expected.items(), strict=True):
        assert problem.startswith(f"blocs.csv, row {row}:") and words in problem
    assert not study.groupings.exists()


@pytest.mark.parametrize(
    ("content", "name", "words"),
    [
        ("country,group\nKE,A\n", "Region", "already have a column"),
        ("country,group\nKE,A\n", "joy", "already have a column"),
        ("country,group\nKE,A\n", "=x", "up to 60 letters"),
        ("country,a,b\nKE,A,B\n", "bloc", "Its columns are: country, a, b"),
        ("a,group\nKE,A\n", "bloc", "needs a column named country"),
        ("country,group\nKE,\n", "bloc", "puts no place in a group"),
    ],
)
def test_refusals_name_the_cause(study, upload, content, name, words):
    with pytest.raises(UserError, match=words):
        upload(content, name)
