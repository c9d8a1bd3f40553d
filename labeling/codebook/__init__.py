"""The questions that raters and models answer. No Django."""

from labeling.codebook.questions import Codebook, Column, Label, Question, Values

__all__ = ["Codebook", "Column", "Label", "Question", "Values"]
