"""The report: the subjects' sections, assembled and stored."""
