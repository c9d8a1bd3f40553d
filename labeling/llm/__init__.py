"""Talking to language models, with no Django. Only `client` imports the `openai` package."""
