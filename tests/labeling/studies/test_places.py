import pytest

from labeling.errors import UserError
from labeling.models import Place
from labeling.studies import places
from labeling.studies.managing import create_study
from labeling.tables.texts import text_rows
from tests.helpers import add_texts

VALENCIA = ("Valencia", "", "")
VALENCIA_IN_SPAIN = 2509954


def stored(study, cells):
    return Place.objects.get(pk=places.place_ids(study, [cells])[cells])


def test_each_spelling_is_stored_once_with_its_regions(study):
    cells = [("Kiev", "", ""), (" Kiev\n", "", ""), ("", "NA", ""), ("", "XX", ""), ("", "", "")]
    ids = places.place_ids(study, cells)
    assert ids[cells[0]] == ids[cells[1]] and ids[cells[3]] is ids[cells[4]] is None
    assert places.place_ids(study, cells) == ids
    assert list(study.places.order_by("pk").values_list("city", "country", "region", "subregion", "wb_region")) == [
        ("Kyiv", "UA", "Europe", "Eastern Europe", "Europe & Central Asia"),
        ("", "NA", "Africa", "Southern Africa", "Sub-Saharan Africa"),
    ]


def test_more_places_than_one_write_holds(study):
    cells = [(f"Nowhere {number}x", "KE", "") for number in range(4100)]
    ids = places.place_ids(study, cells)
    assert dict(study.places.values_list("pk", "city")) == {ids[triple]: triple[0] for triple in cells}


def test_a_spelling_that_another_import_adds_meanwhile_is_shared(study, monkeypatch):
    earlier = places.preview(study, [VALENCIA])
    theirs = stored(study, VALENCIA)
    monkeypatch.setattr(places, "preview", lambda *_: earlier)
    assert places.place_ids(study, [VALENCIA]) == {VALENCIA: theirs.pk}


def test_a_preview_stores_nothing(study):
    for owner in (study, None):
        assert places.preview(owner, [VALENCIA])[VALENCIA].status == "unresolved"
    assert not Place.objects.exists()


def test_one_choice_fixes_all_its_texts_and_later_imports_of_that_study_only(study):
    place = stored(study, VALENCIA)
    add_texts(study, 3, place=place)
    before = study.fingerprint()
    assert VALENCIA_IN_SPAIN in [candidate.geonames_id for candidate in places.candidates(place)]
    places.settle(place, geonames_id=VALENCIA_IN_SPAIN)
    assert [row for _, row in text_rows(study, ["city", "country", "region"])] == [["Valencia", "ES", "Europe"]] * 3
    assert study.fingerprint() != before
    assert stored(study, VALENCIA).country == "ES"
    assert stored(create_study("other"), VALENCIA).country == ""


def test_a_resolved_place_can_become_a_country_or_nothing(study):
    place = places.settle(stored(study, ("Paris", "", "")), country="US", name="Paris")
    assert (place.status, place.city, place.geonames_id, place.region) == ("chosen", "Paris", None, "North America")
    places.settle(place)
    assert (place.city, place.country, place.region, place.income_group) == ("", "", "", "")


@pytest.mark.parametrize("choice", [{"geonames_id": 1}, {"country": "XX"}, {"country": "ES", "name": "x" * 201}])
def test_a_bad_choice_changes_nothing(study, choice):
    with pytest.raises(UserError):
        places.settle(stored(study, VALENCIA), **choice)
    assert study.places.get().status == "unresolved"
