"""One score for each text from the labels of one model, or of several."""

from collections.abc import Mapping, Sequence
from typing import TypeAlias

import numpy as np
import pandas as pd

from labeling.codebook import Codebook
from labeling.errors import UserError
from labeling.reliability.labels import ComparedLabel, codes_by_id, score_codes

ModelLabels: TypeAlias = pd.DataFrame | Sequence[pd.DataFrame] | Mapping[str, pd.DataFrame]


def labeller_frames(model_labels: ModelLabels | None) -> dict[str, pd.DataFrame]:
    """Each model's labels, under the words that an error calls them by."""
    if model_labels is None:
        return {}
    if isinstance(model_labels, pd.DataFrame):
        return {"model's labels": model_labels}
    if isinstance(model_labels, Mapping):
        frames = {f"labels of {name}": frame for name, frame in model_labels.items()}
    else:
        frames = {f"labels of model {n}": frame for n, frame in enumerate(model_labels, start=1)}
    if not all(isinstance(frame, pd.DataFrame) for frame in frames.values()):
        raise UserError("Give the model's labels as a DataFrame, or several models' as a list or dict of DataFrames.")
    return frames


class ModelScores:
    """It is false if no model has labelled anything."""

    def __init__(self, model_labels: ModelLabels | None, codebook: Codebook, ids: pd.Index) -> None:
        frames, self._n_texts = labeller_frames(model_labels), len(ids)
        self._codes = [codes_by_id(frame, what, codebook, ids) for what, frame in frames.items() if len(frame)]

    def __bool__(self) -> bool:
        return bool(self._codes)

    def of(self, label: ComparedLabel) -> np.ndarray:
        """In the order of `ids`, the mean score from the models that answered for each text, or NaN if none did."""
        total, n_answers = np.zeros(self._n_texts), np.zeros(self._n_texts)
        for codes in self._codes:
            scores = score_codes(codes[label.column.key], label)
            total += np.nan_to_num(scores)
            n_answers += ~np.isnan(scores)
        return total / np.where(n_answers > 0, n_answers, np.nan)
