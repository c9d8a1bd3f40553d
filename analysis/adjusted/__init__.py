"""Gaps between groups, beside what is left of them once length or other columns are allowed for."""
