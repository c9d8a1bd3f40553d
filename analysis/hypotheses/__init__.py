"""What a researcher expects to find, on record before the results. `analysis.findings` tests it."""
