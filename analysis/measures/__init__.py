"""The automatic measures of texts, set against GDP and other indicators."""
