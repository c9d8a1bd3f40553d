import csv
import random
from collections import Counter
from statistics import mean

import pytest

from analysis.text.language import language, mixed_warning
from analysis.text.richness import Corpus, moving_ttr, ttr
from analysis.text.tokens import content_words, default_stop_words, read_stop_words, spans, tokens


@pytest.fixture(scope="module")
def stories(shared):
    found = {}
    for path in sorted(shared("data/stories").glob("*.csv")):
        with path.open(encoding="utf-8", newline="") as file:
            found |= {row["Story_ID"]: row["Story"] for row in csv.DictReader(file)}
    return found


def test_uniqueness_of_the_real_stories(stories):
    corpus = Corpus(stories.values(), "whitespace")
    assert corpus.uniqueness(stories["NA_1"]) == pytest.approx(56.9627, abs=5e-5)
    assert mean(map(corpus.uniqueness, stories.values())) == pytest.approx(110.2346, abs=5e-5)


def test_the_german_stories_raise_the_warning(stories):
    counts = Counter(language(text) for key, text in stories.items() if key[:2] in ("DE", "NA"))
    assert counts == {"de": 50, "en": 50}
    assert "50 in German (de)" in mixed_warning(counts)
    assert mixed_warning({"en": 50, "": 3}) == ""


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("Paris", ""),
        ("You could visit Ouagadougou, Bobo-Dioulasso, Koudougou or Ouahigouya.", "en"),
        ("La ciudad está junto al mar y tiene muchos museos interesantes.", "es"),
        ("東京は日本の首都であり、多くの美術館があります。", "ja"),
    ],
)
def test_language(text, code):
    assert language(text) == code


def test_uniqueness_by_hand():
    texts = ["The fog, the fog and Lima.", "Fog in Oslo", "Oslo's fog", "And the"]
    corpus = Corpus(texts, stop_words={"the", "and", "in"})
    assert corpus.score(texts[0], 1) == (pytest.approx((4 / 3 + 4 / 3 + 4) / 3), [("lima", 1)])
    assert corpus.uniqueness(texts[2]) == pytest.approx((2 + 4 / 3) / 2)
    assert corpus.uniqueness(texts[3]) is None
    with pytest.raises(ValueError, match="Only a text of the corpus"):
        corpus.uniqueness("Quito")


def test_words_in_other_scripts_stay_whole():
    assert tokens("नमस्ते दुनिया, Zu\u0308rich 東京 x_y") == ["नमस्ते", "दुनिया", "zürich", "東", "京", "x", "y"]


def test_contractions_of_stop_words_are_stop_words():
    assert content_words("It’s Lima's fog; we don't mind", "words", default_stop_words()) == ["lima", "fog", "mind"]


def test_spans_slice_out_the_words():
    text = "😀 İstanbul and **Lima’s** fog"
    assert [text[a:b] for a, b, _ in spans(text, "words", {"lima", "fog"})] == ["Lima’s", "fog"]
    assert [text[a:b] for a, b, _ in spans(text, "whitespace", {"**lima’s**"})] == ["**Lima’s**"]


def test_a_list_of_stop_words():
    assert read_stop_words("# mine\r\nThe, AND\nof to\n") == {"the", "and", "of", "to"}


def test_type_token_ratios():
    assert (ttr(["a", "b", "a", "a"]), ttr([]), moving_ttr(["a"] * 49)) == (0.5, None, None)
    rng = random.Random(0)
    for length in (50, 51, 99, 400):
        words = rng.choices("abcdefghijklmnopqrstuvwxyz0123456789", k=length)
        assert moving_ttr(words) == pytest.approx(mean(len(set(words[n : n + 50])) / 50 for n in range(length - 49)))
