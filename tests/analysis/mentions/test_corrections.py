import pytest

from analysis.mentions import corrections
from labeling import geo
from labeling.errors import UserError
from tests.helpers import run_jobs
from tests.measured import import_rows, measure, table

REPLIES = ["😀 Try Valencia, or Rome.", "Valencia", "Valencia and Hallstatt", "Hallstatt!", "Bombay, now Mumbai"]
VENEZUELA = str(geo.resolve(place="Valencia, Venezuela").geonames_id)


@pytest.fixture
def texts(study, tmp_path):
    rows = [{"id": n, "text": text, "interest": "art" if n < 2 else "food"} for n, text in enumerate(REPLIES)]
    import_rows(study, tmp_path, rows)
    measure(study, only=["mentions"])
    return list(study.texts.order_by("pk"))


def states(study, surface):
    return [(row["country"], row["status"]) for row in table(study, "mentions") if row["surface"] == surface]


def test_the_tables(study, texts):
    assert all(REPLIES[int(r["id"])][r["start"] : r["end"]] == r["surface"] for r in table(study, "mentions"))
    rows = {row["subregion"]: row for row in table(study, "representation")}
    assert [rows["Southern Asia"][name] for name in ("n_texts", "p", "unique_cities", "top_city")] == [
        1,
        0.2,
        1,
        "Mumbai",
    ]
    splits = {
        row["value"]: row["p"] for row in table(study, "representation_splits") if row["subregion"] == "Southern Asia"
    }
    assert splits == {"art": 0, "food": 1 / 3}


def test_a_rule_spares_what_a_person_decided_and_survives_a_search(study, texts, tmp_path):
    corrections.decide(texts[1], (0, 8), "remove", like=False, user=None)
    assert corrections.decide(texts[0], (6, 14), "correct", VENEZUELA, like=True, user=None) == 1
    import_rows(study, tmp_path, [{"id": "later", "text": "VALENCIA or Valencia"}])
    measure(study, only=["mentions"])
    assert states(study, "Valencia") == [
        ("VE", "corrected"),
        ("ES", "removed"),
        ("VE", "corrected"),
        ("VE", "corrected"),
    ]
    assert states(study, "VALENCIA") == [("VE", "corrected")]
    assert next(row["n_texts"] for row in table(study, "representation") if row["subregion"] == "Southern Europe") == 1
    corrections.drop_rule(study.mention_rules.get(), None)
    corrections.decide(texts[1], (0, 8), "undo", like=False, user=None)
    assert set(states(study, "Valencia")) == {("ES", "unsure")}


def test_an_added_town_spreads_and_survives(study, texts):
    corrections.add(texts[2], "hallstatt", "AT", like=True, user=None)
    run_jobs()
    assert states(study, "Hallstatt") == [("AT", "added")] * 2
    measure(study, only=["mentions"])
    row = next(row for row in table(study, "representation") if row["subregion"] == "Western Europe")
    assert (row["n_texts"], row["top_city"]) == (2, "Hallstatt")
    corrections.drop_rule(study.mention_rules.get(), None)
    assert states(study, "Hallstatt") == [("AT", "added")]


def test_reviewing_confirms_the_rest(study, texts):
    corrections.mark_reviewed(texts[0])
    measure(study, only=["mentions"])
    assert states(study, "Rome") == [("IT", "confirmed")]
    assert study.measures.get(reviewed=True).text == texts[0]


def test_mistakes_change_nothing(study, texts):
    before = table(study, "mentions")
    with pytest.raises(UserError, match="does not have the words"):
        corrections.add(texts[0], "Oslo", "NO", like=False, user=None)
    with pytest.raises(UserError, match="Choose a city"):
        corrections.decide(texts[1], (0, 8), "correct", "nowhere", like=True, user=None)
    with pytest.raises(UserError, match="has changed"):
        corrections.decide(texts[1], (1, 8), "remove", like=False, user=None)
    assert table(study, "mentions") == before


def test_only_open_questions_count_where_there_are_any(study, tmp_path):
    import_rows(study, tmp_path, [{"text": "Rome", "task": "omission"}, {"text": "Lima", "task": "story"}])
    measure(study, only=["mentions"])
    assert {row["subregion"]: row["p"] for row in table(study, "representation") if row["p"]} == {"Southern Europe": 1}
