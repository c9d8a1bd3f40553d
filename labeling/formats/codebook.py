"""The released import path of `Codebook`, and of what it is built from."""

from labeling.codebook import Codebook, Column, Label, Question, Values

__all__ = ["Codebook", "Column", "Label", "Question", "Values"]
