"""Any `DisplayTable` as LaTeX that fits an article's page, in one column or two."""

from analysis.display.latex.document import latex

__all__ = ["latex"]
