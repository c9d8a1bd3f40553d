"""Everything that the results pages and the report show, worked out once (`compute`) and kept as JSON (`stored`)."""
