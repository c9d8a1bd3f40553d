from math import log, sqrt

import numpy as np
import pandas as pd
import pytest

from analysis.text import keywords as module
from analysis.text.keywords import keywords, log_odds, terms


def test_log_odds_follow_the_published_formula():
    # The prior of 10 is shared out as 4 and 6.
    delta = log((30 + 4) / (50 + 10 - 30 - 4)) - log((10 + 4) / (50 + 10 - 10 - 4))
    assert log_odds(np.array([30, 20]), np.array([10, 40]), 10)[0] == pytest.approx(delta / sqrt(1 / 34 + 1 / 14))


def test_pairs_stop_at_stop_words_and_punctuation():
    found = list(terms("Lima's old port, fish and 20 boats", {"and"}))
    assert found == ["lima", "old", "lima old", "port", "old port", "fish", "boats"]


@pytest.mark.parametrize("room", [1_000_000, 30])
def test_a_labels_own_words_come_first(monkeypatch, room):
    monkeypatch.setattr(module, "_COUNTED", room)
    texts = ["A city with an art museum."] * 20 + [f"A city with banks, {'x' * n}y." for n in range(1, 41)]
    texts += ["Zed " * 500, "An art museum."]
    labels = pd.DataFrame({"culture": [1] * 20 + [0] * 40 + [1, 0.5], "unused": 0})
    table = keywords(lambda: texts, labels, stop_words={"a", "an", "with"})
    assert table[["label", "word", "rank", "n_with", "n_without"]].to_numpy().tolist() == [
        ["culture", "art", 1, 20, 0],
        ["culture", "art museum", 2, 20, 0],
        ["culture", "museum", 3, 20, 0],
    ]
