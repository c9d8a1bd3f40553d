import pytest

from labeling.models import Place
from tests.helpers import add_texts


def found(client, words):
    return [row.text.key for row in client.get("/studies/study/texts/", {"q": words}).context["rows"]]


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("In Évora.", "évora"),
        ("são paulo", "SÃO PAULO"),
        ("Москва", "москва"),
        ("Βόλος", "ΒΌΛΟΣ"),
        ("İnönü", "inönü"),
        ("(É) [1+1] \\ 50%", "(é) [1+1] \\ 50%"),
    ],
)
def test_search_ignores_the_case_of_any_letter(study, as_admin, body, words):
    add_texts(study, 1, body=body)
    add_texts(study, 1, body="Elsewhere")
    assert found(as_admin, words) == ["t0"]


def test_search_finds_a_place_by_its_whole_name_in_any_case(study, as_admin):
    add_texts(study, 1, place=Place.objects.create(study=study, city="Évora", given_city="Évora"))
    assert (found(as_admin, "évora"), found(as_admin, "évo")) == (["t0"], [])
