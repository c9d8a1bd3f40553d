import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from labeling.models.crowd import Item
from labeling.rating import rounds
from tests.crowd import add_items, open_link
from tests.helpers import add_member, add_texts, answers, rate

PAGE = "/studies/study/crowd/items/"


def upload(client, content):
    file = SimpleUploadedFile("gold.csv", content.encode("utf-16"))
    return client.post(PAGE, {"action": "upload", "kind": "gold", "file": file}, follow=True).text


def stored(study):
    return [(item.kind, item.body, study.codebook.to_answers(item.values)) for item in Item.objects.order_by("pk")]


def test_type_edit_and_remove(study, as_admin):
    form = {"kind": "test", "body": "One.\r\nTwo <b>.", "answer-themes": ["culture"]}
    assert "Two &lt;b&gt;." in as_admin.post(PAGE + "new/", form, follow=True).text
    assert "is there already" in as_admin.post(PAGE + "new/", form | {"kind": "gold"}).text
    page = f"{PAGE}{Item.objects.get().pk}/"
    as_admin.post(page, form | {"answer-emotions": ["joy"]})
    assert stored(study) == [("test", "One.\nTwo <b>.", answers("culture", "joy"))]
    as_admin.post(page, {"remove": "1"})
    assert as_admin.get(page).status_code == 404


def test_upload(study, as_admin):
    page = upload(
        as_admin, "Story;kind;Themes;joy;feedback;mood\nZürich.;;culture, economy;1;;x\nNone;Practice;;no;Why;\n"
    )
    assert "Added 2 texts" in page and "Passed over these columns: mood" in page and "Not marked on Hardship" in page
    assert stored(study) == [("gold", "Zürich.", answers("culture", "economy", "joy")), ("practice", "None", answers())]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("text,themes\nA,culture\nB,cooking\n", "gold.csv, row 3: &#x27;cooking&#x27; is not a label"),
        ("text,joy\nA,1\nB,\n", "row 3: has no answer in the column joy"),
        ("text,joy,kind\nA,1,silver\n", "the kind &#x27;silver&#x27;"),
        ("text,joy\n,1\n", "has no text"),
        ("text,joy\nA,1\nA,0\n", "is there already"),
        ("text,notes\nA,B\n", "needs a column named text, and one for each"),
    ],
)
def test_a_bad_file_stores_nothing(as_admin, content, words):
    assert words in upload(as_admin, content) and not Item.objects.exists()


def test_only_texts_that_raters_agreed_on_can_be_picked(study, as_admin):
    add_texts(study, 3)
    for n in range(3):
        member = add_member(study, f"rater{n}")
        agreed, disputed = rate(member, "joy"), rate(member, *["joy"] * bool(n))
    agreed, disputed = (study.texts.get(pk=turn.text_id) for turn in (agreed, disputed))
    assert as_admin.get(PAGE + "pick/").context["rows"] == [(agreed, "Joy")]
    assert "Each must be one" in as_admin.post(PAGE + "pick/", {"kind": "gold", "id": disputed.key}).text
    as_admin.post(PAGE + "pick/", {"kind": "gold", "id": agreed.key})
    assert stored(study) == [("gold", agreed.body, answers("joy"))] and Item.objects.get().text == agreed
    assert as_admin.get(PAGE + "pick/").context["rows"] == []


def test_settings_that_would_catch_nobody_are_pointed_out(study, as_admin):
    add_items(study, "test", (), ())
    add_items(study, "gold", ("joy",))
    open_link(study, quota=10)
    page = as_admin.get(PAGE).text
    for words in ("test: the same answer every time would score 100%", "until there are 5 gold", "about 1 check,"):
        assert words in page


@pytest.mark.parametrize("kind", ["practice", "test", "gold"])
def test_a_copy_of_an_unfinished_text_is_warned_of_until_it_is_removed(study, as_admin, kind):
    add_texts(study, 2)
    page = as_admin.post(PAGE + "new/", {"kind": kind, "body": "Text number 1."}, follow=True).text
    assert "is also the study&#x27;s text t1, which needs 3 more ratings" in page
    warning = "1 unfinished text is also used for training or gold checks"
    assert warning in page and warning in as_admin.get("/studies/study/quality/").text
    as_admin.post(f"{PAGE}{Item.objects.get().pk}/", {"remove": "1"})
    assert warning not in as_admin.get("/studies/study/quality/").text


def test_a_copy_of_a_finished_text_is_warned_of_once_a_new_round_needs_it(study, as_admin):
    rounds.set_raters(study, 1)
    add_texts(study, 1)
    rate(add_member(study, "rater1"))
    assert "text t0" not in as_admin.post(PAGE + "new/", {"kind": "test", "body": "Text number 0."}, follow=True).text
    rounds.start_round(study, study.round.codebook, 1)
    assert "text t0, which needs 1 more rating" in as_admin.get(PAGE).text


def test_a_copy_that_was_imported_later_is_warned_of(study, as_admin):
    as_admin.post(PAGE + "new/", {"kind": "practice", "body": "Text number 0."})
    add_texts(study, 1)
    assert "text t0, which came later, so a rater can meet it twice" in as_admin.get(PAGE).text
