"""Automatic measures of texts. Strings in, numbers out, with no Django. Import each from its module.

spaCy and NumPy load only when a function needs them.
"""
