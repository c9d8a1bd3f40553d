"""Bulk reads, as DataFrames or streams of rows. Nothing here writes."""
