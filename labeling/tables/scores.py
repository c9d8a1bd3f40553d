"""What each text is worth for each label, by the raters and by a model."""

import numpy as np
import pandas as pd

from labeling import reliability
from labeling.reliability.labellers import ModelScores
from labeling.reliability.labels import look_up, positions_in
from labeling.tables.frames import StudyData
from labeling.tables.subsets import Subset, once


@once
def label_scores(subset: Subset) -> dict[str, pd.DataFrame]:
    """By source: `human`, and `model` (the chosen models' mean) if there is one. Each is indexed like the texts."""
    data, method = subset.data, subset.options.consensus
    ids = pd.Index(data.texts["id"])
    scores = {
        "human": reliability.consensus(
            data.ratings, data.codebook, data.raters, adjudications=data.adjudications, method=method
        )
    }
    if subset.correcting_labels:
        labels = reliability.compared_labels(data.codebook)
        models = ModelScores(subset.correcting_labels, data.codebook, ids)
        scores["model"] = pd.DataFrame({key: models.of(label) for key, label in labels.items()}, index=ids)
    return {source: look_up(frame, ids).set_axis(data.texts.index) for source, frame in scores.items()}


def coverage_by_source(scores: dict[str, pd.DataFrame], label: str) -> dict[str, int]:
    """How many texts have a score for the label, for each source that has any."""
    return {source: int(frame[label].count()) for source, frame in scores.items() if frame[label].notna().any()}


def raters_speak_for(data: StudyData, column: str) -> np.ndarray:
    """For each text, whether merged labels follow the raters and not the model: they do once it has all its ratings.

    A tie is the raters' answer too. The model does not get to break it. A follow-up goes with the question before it.
    """
    answered = data.ratings["id"][data.ratings[data.codebook.first_asked(column)].notna()]
    n_answers = np.bincount(positions_in(pd.Index(data.texts["id"]), pd.Index(answered)), minlength=len(data.texts))
    return n_answers >= data.raters.to_numpy()
