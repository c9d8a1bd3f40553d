"""Figures as SVG, drawn in about a millisecond so that a page can show any view of its results and link every mark.

They are black on white, for print. `results.css` recolours them for dark pages.
"""
