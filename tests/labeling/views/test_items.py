import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from labeling.models.crowd import Item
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
