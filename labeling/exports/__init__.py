"""The tables of texts, labels, raters and runs, and the dataset release."""
