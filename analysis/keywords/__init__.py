"""The words that mark out the texts with each label."""
