"""The checks that come before a verdict. `screening.Screening` runs them all, and docs/methods.md gives their rules."""
