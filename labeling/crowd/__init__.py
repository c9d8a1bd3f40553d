"""Paid raters: joining, known items, rater quality, excluding and erasing."""
