"""What the pages' forms share."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, cast

from django import forms
from django.http import HttpRequest

from labeling.errors import UserError


def posted(request: HttpRequest) -> dict[str, Any]:
    """A form's `data` and `files`, if it was sent."""
    return {"data": request.POST, "files": request.FILES} if request.method == "POST" else {}


def keep_for_reload(request: HttpRequest, secrets: list[str]) -> None:
    """For a view that acts and then shows a page, where others redirect. It must first ask `shown_before`."""
    cast(Any, request).secrets_to_keep = secrets


def shown_before(request: HttpRequest) -> list[str] | None:
    """What `keep_for_reload` kept, if this form has been sent before. The view must then change nothing."""
    return getattr(request, "secrets_shown_before", None)


@contextmanager
def errors_to(form: forms.BaseForm) -> Iterator[None]:
    """Show a refusal on the form, and carry on after the block."""
    try:
        yield
    except UserError as error:
        form.add_error(None, forms.ValidationError([error.message, *error.problems]))
