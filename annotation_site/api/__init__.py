"""The API's OpenAPI schema and its reference page."""
