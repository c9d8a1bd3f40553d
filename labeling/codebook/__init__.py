"""The questions that raters and models answer. No Django."""

from labeling.codebook.codebook import Codebook
from labeling.codebook.columns import Column
from labeling.codebook.questions import Label, Question, Values

__all__ = ["Codebook", "Column", "Label", "Question", "Values"]
