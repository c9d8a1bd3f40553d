import pytest

from labeling.codebook import Codebook, Label, Question
from labeling.codebook.scoring import reaches, score, usable


def question(key, kind, labels):
    return Question(key, kind, key, tuple(Label(name, name) for name in labels))


BOOK = Codebook((question("t", "many", "abcdefghij"), question("o", "one", "xy"), question("s", "scale", "12345")))


def ticks(keys):
    return {key: int(key in keys) for key in "abcdefghij"}


@pytest.mark.parametrize(
    ("given", "right", "expected"),
    [
        (ticks("ab"), ticks("ab"), 1),
        (ticks(""), ticks("a"), 0),  # nine boxes of ten are right
        (ticks("abcdefghij"), ticks("a"), 2 / 11),
        (ticks("ab"), ticks("abc"), 0.8),
        (ticks(""), ticks(""), 1),
        (ticks("") | {"o": "x", "s": "2"}, ticks("a") | {"o": "x", "s": "2"}, 0),
        ({"o": "y", "s": "2"}, {"o": "x", "s": "2"}, 0.5),
        ({"s": "3"}, {"s": "2"}, 0.5),
        ({"s": "4"}, {"s": "2"}, 0),
        ({}, {"o": "x"}, 0),
        (ticks("ab"), {"a": 1}, 1),
        ({"a": 1}, ticks("ab"), 1),
        (ticks("a"), {"gone": 1, "o": "no longer offered"}, None),
    ],
)
def test_score(given, right, expected):
    assert score([(given, right)], BOOK) == pytest.approx(expected)


def test_texts_where_nothing_applies_earn_no_marks_for_ticking_nothing():
    assert score([(ticks(""), ticks(key)) for key in ["", "", "", "", "a"]], BOOK) == 0


def test_only_answers_that_the_codebook_offers_are_usable():
    assert usable({"a": 0, "gone": 1, "o": "z", "s": "5"}, BOOK) == {"a": 0, "s": "5"}


def test_a_score_exactly_on_the_mark_reaches_it():
    assert reaches(57 / 100, 57) and not reaches(0.569, 57)
