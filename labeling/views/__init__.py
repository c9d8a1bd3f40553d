"""Pages. A view parses the request, checks access, and calls a subject."""
