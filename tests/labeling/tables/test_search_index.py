"""A search finds the same with an index as without, whatever has happened since the index was made."""

import random

import pytest
from django.db import connection

from annotation_site.keeping.deleting import delete_study
from labeling.files import signatures
from labeling.imports import indexing
from labeling.jobs import runner
from labeling.models import Batch, Job, Text
from labeling.rating import rounds
from labeling.tables import search, search_index
from tests.helpers import add_texts, run_jobs

WORDS = ["Évora", "São", "МОСКВА", "Βόλος", "İnönü", "Straße", "北京", "ſtop", "ﬁne", "50%", "a_b", "🙂", "kelvin"]


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch, settings, tmp_path):
    settings.TRIGPOINT_HOME = tmp_path
    monkeypatch.setattr(search_index, "PIECE", 32)
    monkeypatch.setattr(search_index, "_KEYS_AT_ONCE", 3)
    monkeypatch.setattr(indexing, "FEWEST_TEXTS", 8)
    monkeypatch.setattr(indexing, "_SPARE_BYTES", 0)


def index(study):
    study.refresh_from_db()
    indexing.keep_current(study)
    run_jobs()


def found(study, words, after=0, most=1000):
    return search.first_texts(study, study.texts.all(), words, after, most)


def n_read(study, words):
    return sum(study.texts.filter(part).count() for part in search_index.where_to_look(study, words))


def test_it_finds_what_reading_every_text_finds(study):
    chance, batch = random.Random(1), Batch.objects.create(study=study, kind="texts")
    bodies = [" ".join(chance.sample(WORDS, 2)) for _ in range(150)]
    Text.objects.bulk_create(Text(study=study, batch=batch, key=f"k{n}", body=body) for n, body in enumerate(bodies))
    rounds.publish(batch)
    index(study)
    sorted(search_index.pieces(study).items())[2][1].unlink()
    for word in [*WORDS, "stop", "fine", "strasse", "inönü", "a s", "%", "_", "nowhere"]:
        for words in {word, word.upper(), word.lower(), word[1:3] or word, word[-1]}:
            holding = study.texts.filter(search.contains("body", words)).order_by("pk")
            wanted = list(holding.values_list("pk", flat=True))
            assert found(study, words) == wanted, words
            assert not wanted or found(study, words, wanted[len(wanted) // 2], 4) == wanted[len(wanted) // 2 + 1 :][:4]
    assert n_read(study, "nowhere") < 50


def test_every_form_of_a_letter_has_the_same_signature():
    for letter in map(chr, range(0x1F000)):
        forms = {letter.upper(), letter.lower(), *search._MORE_FORMS.get(letter, "")}
        assert {signatures.fold(form) for form in forms} == {signatures.fold(letter)}


def test_texts_that_came_later_are_found_at_once_and_indexed_next(study):
    add_texts(study, 70)
    index(study)
    later = add_texts(study, 70, body="A lighthouse.")
    assert found(study, "LIGHTHOUSE") == [text.pk for text in later] and n_read(study, "nowhere") >= 70
    index(study)
    assert n_read(study, "nowhere") < 16
    n_jobs = Job.objects.count()
    index(study)
    assert Job.objects.count() == n_jobs


def test_a_piece_that_is_cut_short_or_of_other_texts_with_the_same_keys_is_not_believed(study):
    texts = add_texts(study, 96)
    index(study)
    _, path = sorted(search_index.pieces(study).items())[1]
    path.write_bytes(path.read_bytes()[:2000])
    assert [found(study, text.body) for text in texts] == [[text.pk] for text in texts]

    other = Batch.objects.create(study=study, kind="texts", published=True)
    with connection.cursor() as sql:
        sql.execute("UPDATE labeling_text SET body = 'A lighthouse.', batch_id = %s", [other.pk])
    assert len(found(study, "lighthouse")) == 96


def test_it_gives_way_to_other_jobs_and_leaves_a_full_disk_alone(study, monkeypatch):
    add_texts(study, 40)
    other = runner.start(study, "labeling.importing", "Import")
    indexing.keep_current(study)
    assert Job.objects.count() == 1
    other.delete()
    monkeypatch.setattr(indexing, "_SPARE_BYTES", 10**18)
    index(study), index(study)
    assert Job.objects.get().state == "failed" and not search_index.pieces(study)


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("is_under_way", [False, True])
def test_nothing_of_it_outlasts_its_study(study, monkeypatch, is_under_way):
    add_texts(study, 40)
    if is_under_way:
        pieces = search_index.pieces

        def deleting_first(study):
            delete_study(study)
            search_index.folder(study).mkdir()
            return pieces(study)

        monkeypatch.setattr(search_index, "pieces", deleting_first)
        indexing.keep_current(study)
        runner.run_unit(Job.objects.get().units.get().pk)
    else:
        index(study)
        assert search_index.pieces(study)
        delete_study(study)
    assert not search_index.folder(study).exists()
