"""Turns labels and texts into findings."""
