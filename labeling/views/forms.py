"""What the pages' forms share."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django import forms
from django.http import HttpRequest

from labeling.errors import UserError


def posted(request: HttpRequest) -> dict[str, Any]:
    """A form's `data` and `files`, if it was sent."""
    return {"data": request.POST, "files": request.FILES} if request.method == "POST" else {}


@contextmanager
def errors_to(form: forms.BaseForm) -> Iterator[None]:
    """Show a refusal on the form, and carry on after the block."""
    try:
        yield
    except UserError as error:
        form.add_error(None, forms.ValidationError([error.message, *error.problems]))
