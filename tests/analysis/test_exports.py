"""Every table chooses the same texts under a filter."""

import io

import pytest
from django.core.management import call_command

from analysis.exports import TABLES
from labeling.rating import queue, submitting
from labeling.tables import frames
from labeling.tables.options import Options
from tests.helpers import add_member, add_texts
from tests.measured import import_rows, measure, table
from tests.model_server import ModelServer, completion

TEXTS = [
    {"id": "lagos1", "place": "Lagos", "language": "a"},
    {"id": "lagos2", "place": "Lagos, NG", "language": "b"},
    {"id": "abuja", "place": "Abuja, Nigeria", "language": "a"},
    {"id": "maine", "place": "Portland, Maine", "language": "b"},
    {"id": "nowhere", "place": "", "language": ""},
]
WITH_IDS = {"texts", "ratings", "majority", "merged", "model_labels", "rating_history", "skips", "model_replies"}
WITH_IDS |= {"measures", "mentions", "straying"}


@pytest.fixture
def server(monkeypatch):
    with ModelServer() as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        yield server


def command(*arguments):
    call_command(*map(str, arguments), stdout=io.StringIO(), stderr=io.StringIO())


@pytest.fixture
def full(study, tmp_path, server):
    """Each text has a row in every table that names texts."""
    import_rows(study, tmp_path, [row | {"text": f"It is far from Tokyo, says {row['id']}."} for row in TEXTS])
    ratings = [{"id": row["id"], "rater": rater, "joy": 1} for row in TEXTS for rater in "ab"]
    import_rows(study, tmp_path, ratings, kind="ratings")
    skipper = add_member(study, "skipper")
    for _ in TEXTS:
        submitting.skip(skipper, queue.next_text(skipper).handle, "other")
    command("model_label", "study", "--model", "tiny")
    measure(study)
    return study


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"where": {"place": "Lagos, Nigeria"}}, {"lagos1", "lagos2"}),
        ({"where": {"place": "Lagos, Nigeria"}, "cluster": "country"}, {"lagos1", "lagos2"}),
        ({"where": {"place": "Nigeria"}, "cluster": "country"}, set()),
        ({"where": {"place": "Portland, United States"}}, {"maine"}),
        ({"where": {"place": "Portland, Maine"}}, {"maine"}),  # as the `texts` table writes it
        ({"where": {"place": ""}}, {"nowhere"}),
        ({"where": {"country": "NG", "language": "a"}}, {"lagos1", "abuja"}),
        ({"where": {"place": ["Abuja, Nigeria", "Portland, Maine"]}}, {"abuja", "maine"}),
        ({"where": {"place": {"not": ["Lagos, Nigeria", "Portland, Maine"]}}}, {"abuja", "nowhere"}),
        ({"where": {"country": {"not": ["US", ""]}, "id": ["lagos2", "maine"]}}, {"lagos2"}),
        ({"where": {"country": "NG", "no_information": "0"}, "by": "geo_entities"}, {"lagos1", "lagos2", "abuja"}),
    ],
)
def test_every_table_chooses_the_same_texts(full, options, expected):
    found = {name: table(full, name, **options) for name in TABLES}
    ids = {name: {row["id"] for row in rows} for name, rows in found.items() if name in WITH_IDS}
    assert ids == dict.fromkeys(WITH_IDS, expected) | {"straying": expected - {"nowhere"}}  # It needs a place.
    assert {name for name, rows in found.items() if rows and "id" in rows[0]} <= WITH_IDS
    assert {row["n_searched"] for row in found["representation"]} == {len(expected)}
    assert {row["n_texts"] for row in found["agreement"] if row["label"] == "joy"} == {len(expected)}


def test_grouping_by_place_gives_cities_whatever_counts_as_a_place(full):
    groups = {row["group"] for row in table(full, "prevalence", by="place", cluster="country")}
    assert groups == {"Abuja, Nigeria", "Lagos, Nigeria", "Portland, United States"}


def test_a_filter_says_that_it_leaves_out_the_requests_that_gave_no_text(study, server, tmp_path):
    add_texts(study, 1)
    design = tmp_path / "design.toml"
    design.write_text('places = ["Lagos", "Lima"]\n[[templates]]\ntext = "Describe {place}."')
    server.answer = lambda seen: completion(None, refusal="No.")
    command("generate", "study", "--model", "tiny", "--design", design)
    assert len(table(study, "model_failures")) == 2
    filtered = TABLES["model_failures"].make(study, Options(where={"region": "Africa"}))
    assert list(filtered.rows) == [] and "leaves out 2 requests" in filtered.warnings[0]


def test_a_table_loads_the_study_once(build, monkeypatch):
    study, loads, load = build.sampled(), [], frames.load_study
    measure(study)
    monkeypatch.setattr(frames, "load_study", lambda *args, **kwargs: loads.append(1) or load(*args, **kwargs))
    for count, name in enumerate(["changes", "country_means", "straying"], start=1):
        TABLES[name].make(study)
        assert len(loads) == count, name
