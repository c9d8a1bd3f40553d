"""Bringing files of texts, ratings and model labels into a study, all or nothing."""
