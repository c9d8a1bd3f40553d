import os
import subprocess
import sys
from functools import partial

import psutil
import pytest

from analysis.text import entities
from analysis.text.entities import DEFAULT_PIPELINE, beyond_prompt, choose_pipeline, find_entities
from analysis.text.parallel import in_processes
from labeling.errors import UserError

TEXTS = [
    "Maria flew from Lima to Paris, saw the Eiffel Tower, and went back to Lima.",
    "",
    "**Day 1:** Cross the Sahara Desert into Niger.\n\nGoogle has an office in Nairobi.",
]


@pytest.fixture
def pipeline():
    if DEFAULT_PIPELINE not in entities.installed_pipelines():
        reason = f"spaCy's {DEFAULT_PIPELINE} is not installed"
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)
    return DEFAULT_PIPELINE


def test_the_entities_are_those_of_the_whole_pipeline(pipeline):
    import spacy

    nlp = spacy.load(pipeline)
    whole = [list(dict.fromkeys(e.text for e in nlp(text).ents if e.label_ in ("GPE", "LOC", "FAC"))) for text in TEXTS]
    assert find_entities(TEXTS, pipeline) == whole
    assert whole[0] == ["Lima", "Paris", "the Eiffel Tower"]
    assert entities._load(pipeline).pipe_names == ["ner"]


def test_long_texts_are_cut_and_joined_in_order(monkeypatch):
    monkeypatch.setattr(entities, "LONGEST", 30)
    monkeypatch.setattr(entities, "BATCH", 20)
    texts = ["We went to Nairobi. Then we went to Kampala. Then back to Nairobi.", "No place.", "Tokyo"]
    assert find_entities(texts, "gazetteer") == [["Nairobi", "Kampala"], [], ["Tokyo"]]


def test_processes_keep_the_order():
    texts = ["Lima", "Oslo", "", "Accra", "Quito"] * 3
    assert in_processes(partial(find_entities, pipeline="gazetteer"), texts, 2) == [[x] if x else [] for x in texts]


def test_the_gazetteer_stands_in_only_for_the_default(monkeypatch):
    monkeypatch.setattr(entities, "installed_pipelines", dict)
    assert choose_pipeline() == ("gazetteer", "gazetteer")
    with pytest.raises(UserError, match="-m spacy download en_core_web_lg"):
        choose_pipeline("en_core_web_lg")


def test_the_prompted_place_and_country_do_not_count():
    found = ["the United Kingdom", "UK", "Britain's", "LEEDS", "Leeds’s", "Scotland", "Leeds Castle", "France"]
    assert beyond_prompt(found, ["Leeds"], "GB") == ["Scotland", "Leeds Castle", "France"]


def test_no_process_outlives_a_killed_parent():
    script = "from analysis.text.parallel import *; print(in_processes(list, ['Lima'], 2), flush=True); input()"
    with subprocess.Popen([sys.executable, "-c", script], stdin=-1, stdout=-1, stderr=subprocess.DEVNULL) as parent:
        assert parent.stdout.readline().strip() == b"['Lima']"
        children = psutil.Process(parent.pid).children(recursive=True)
        parent.kill()
    assert children
    alive = psutil.wait_procs(children, timeout=3)[1]
    assert [child for child in alive if child.status() != psutil.STATUS_ZOMBIE] == []
