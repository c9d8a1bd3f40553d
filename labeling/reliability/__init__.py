"""Agreement between raters, and their consensus. DataFrames in, DataFrames out, with no Django.

`ratings` has a row per rating: `id` (the text), `rater`, and a column for each column of the codebook. A tick-all label
holds 0 or 1, a pick-one question a choice's key, and a scale its points. An empty cell was never asked, and is not 0.
Where a rater answered one label twice for one text, the later row counts.

With no codebook, a column of 0 and 1 is read as a tick-all label, other numbers as a scale, and words as choices.
"""

from labeling.codebook import Codebook
from labeling.codebook.toml_file import load_codebook
from labeling.reliability.coefficients import agreement, cohen_kappa
from labeling.reliability.labels import compared_labels
from labeling.reliability.voting import consensus, majority

__all__ = ["Codebook", "agreement", "cohen_kappa", "compared_labels", "consensus", "load_codebook", "majority"]
