"""Background work, and the results that it keeps current."""
