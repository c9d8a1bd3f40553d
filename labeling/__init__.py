"""Collects labels: studies, texts, the queue, ratings and jobs."""
