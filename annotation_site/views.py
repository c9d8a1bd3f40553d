"""The health check and the error pages."""

from collections.abc import Sequence
from typing import Any

from django.db import connection
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string

from labeling.access import public
from labeling.db import stuck_writer

TITLES = {400: "That didn't work", 403: "Not allowed", 404: "Page not found", 413: "Too large", 429: "Too many tries"}


@public
def healthz(request: HttpRequest) -> HttpResponse:
    with connection.cursor() as cursor:
        cursor.execute("SELECT 1")
    if complaint := stuck_writer():
        return HttpResponse(complaint, content_type="text/plain", status=503)
    return HttpResponse("ok", content_type="text/plain")


def error_page(request: HttpRequest, status: int, message: str, problems: Sequence[str] = ()) -> HttpResponse:
    if request.path.startswith("/api/"):
        return JsonResponse({"detail": message, "problems": problems}, status=status)
    context = {"title": TITLES.get(status, "Something went wrong"), "message": message, "problems": problems}
    # With no request in the context, the page needs neither a login nor the database.
    return HttpResponse(render_to_string("error.html", context), status=status)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    message = (
        "The request is malformed or too large, or names a host that this site does not serve (see TRIGPOINT_URL)."
    )
    return error_page(request, 400, message)


def forbidden(request: HttpRequest, exception: Exception) -> HttpResponse:
    return error_page(request, 403, str(exception) or "You may not open this page.")


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return error_page(request, 404, "There is no such page, or it belongs to a study that you are not in.")


def server_error(request: HttpRequest) -> HttpResponse:
    return error_page(request, 500, "This is a fault in Trigpoint. The server's log has the details.")


def csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponse:
    return error_page(request, 403, "The form was out of date. Go back, reload the page and try again.")


def locked_out(request: HttpRequest, *args: Any) -> HttpResponse:
    return error_page(request, 429, "Too many wrong passwords. Try again in 15 minutes.")
