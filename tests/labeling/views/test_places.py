import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from labeling.models import Place
from labeling.studies import places
from labeling.studies.managing import create_study
from tests.helpers import add_member, add_texts, client_for

LIST = "/studies/study/places/"


def named(study, name):
    place = Place.objects.get(pk=places.place_ids(study, [("", "", name)])["", "", name])
    add_texts(study, 2, place=place)
    return place


def choices(response):
    return re.findall(r'name="choice" value="([^"]+)"', response.text)


def test_unresolved_names_come_first_and_one_button_settles_each(study, as_admin):
    named(study, "Nairobi")
    congo = named(study, "Congo")
    page = as_admin.get(LIST)
    assert choices(page) == ["in:CD:", "in:CG:"] and "Nairobi" not in page.text
    page = as_admin.post(f"{LIST}{congo.pk}/?show=unresolved", {"choice": "in:CG:"}, follow=True)
    assert "now stands for Republic of the Congo, in 2 texts" in page.text and "Nairobi" in page.text
    assert set(study.texts.values_list("place__country", flat=True)) == {"KE", "CG"}


def test_a_search_corrects_a_wrong_resolution(study, as_admin):
    url = f"{LIST}{named(study, 'Paris').pk}/"
    as_admin.post(url, {"choice": choices(as_admin.get(url, {"search": "Paris, TX"}))[0]})
    assert "Paris, Texas, United States" in as_admin.get(LIST).text


@pytest.mark.parametrize(
    ("form", "status", "expected"),
    [
        ({"choice": "country", "country": "NA", "name": "Camp"}, 302, ("chosen", "Camp", "NA")),
        ({"choice": "none"}, 302, ("chosen", "", "")),
        *[({"choice": bad}, 400, ("unresolved", "Nowhereton", "")) for bad in ("", "country", "city:x", "in:ZZ:")],
    ],
)
def test_other_choices(study, as_admin, form, status, expected):
    assert as_admin.post(f"{LIST}{named(study, 'Nowhereton').pk}/", form).status_code == status
    assert study.places.values_list("status", "city", "country").get() == expected


def test_names_stay_text_and_those_without_texts_are_not_listed(study, as_admin):
    place = named(study, "<b>bold")
    places.place_ids(study, [("Unused", "", "")])
    for page in (as_admin.get(LIST), as_admin.get(f"{LIST}{place.pk}/")):
        assert "&lt;b&gt;bold" in page.text and "<b>bold" not in page.text and "Unused" not in page.text


def test_only_this_studys_admins_settle_its_places(study, as_admin):
    mine, theirs = named(study, "Congo"), named(create_study("other"), "Congo")
    researcher = client_for(add_member(study, "rater1", "researcher"))
    assert researcher.post(f"{LIST}{mine.pk}/", {"choice": "in:CG:"}).status_code == 403
    assert as_admin.post(f"{LIST}{theirs.pk}/", {"choice": "in:CG:"}).status_code == 404
    assert not Place.objects.filter(status="chosen").exists()


def test_uploading_and_removing_a_grouping(study, as_admin):
    named(study, "Nairobi"), named(study, "Tokyo")

    def upload(content):
        form = {"name": "bloc", "file": SimpleUploadedFile("blocs.csv", content)}
        return as_admin.post(f"{LIST}groupings/", form, follow=True).text

    assert "blocs.csv, row 2" in upload(b"country,group\nNarnia,South\n")
    assert re.search("South.*Nairobi, Kenya.*In no group.*Tokyo", upload(b"country,group\nKE,South\n"), re.DOTALL)
    remove = f"{LIST}groupings/{study.groupings.get().pk}/remove/"
    assert as_admin.get(remove).status_code == 405
    as_admin.post(remove)
    assert not study.groupings.exists()
