"""Comparisons between groups of texts. DataFrames in, DataFrames out, with no Django.

`texts` has a row per text: `id`, `place` (empty if it has none) and grouping columns such as `region`. `ratings` is as
in `labeling.reliability`. A model's labels and adjudications have `id` and the same label columns, a row per text.
"""

from analysis.stats.comparison import Comparison, compare, compare_means

__all__ = ["Comparison", "compare", "compare_means"]
