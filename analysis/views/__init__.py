"""Thin: parse, check access, and show stored results."""
