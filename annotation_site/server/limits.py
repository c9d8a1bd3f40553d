"""Limits on how large and how frequent requests may be."""

from collections import Counter
from time import time

from django.conf import settings
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponseBase

from annotation_site.server.middleware import Handler, client_address
from annotation_site.views import error_page
from labeling.files.limits import FILE_BYTES
from labeling.models import Member
from labeling.studies.accounts import digest


class Limits:
    """Runs before anything reads the body, so a refused upload never reaches the disk."""

    def __init__(self, get_response: Handler) -> None:
        self.get_response = get_response
        self.minute, self.counts = 0, Counter[str]()

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        minute, second = divmod(int(time()), 60)
        if minute != self.minute:
            self.minute, self.counts = minute, Counter()
        who, allowed = self._account(request), settings.TRIGPOINT_RATE_LIMIT
        if not who:
            who, allowed = f"address {client_address(request)}", allowed // 10
        if self.counts[who] >= allowed:
            response = error_page(request, 429, "Too many requests. Wait a minute, then try again.")
            response["Retry-After"] = str(60 - second)
            return response
        self.counts[who] += 1
        length = request.headers.get("Content-Length", "")
        if length.isdecimal() and int(length) > settings.DATA_UPLOAD_MAX_MEMORY_SIZE:
            most = FILE_BYTES if _may_upload(request) else settings.DATA_UPLOAD_MAX_MEMORY_SIZE
            if int(length) > most:
                return error_page(request, 413, f"The request is over the limit of {most / 1e6:,.1f} MB.")
        return self.get_response(request)

    def _account(self, request: HttpRequest) -> str:
        """The user or the token. Empty for a stranger, whatever credentials they make up."""
        if request.user.is_authenticated:
            return f"user {request.user.pk}"
        if "Authorization" not in request.headers:
            return ""
        token = f"token {_token_digest(request)}"
        # Only a real token is ever counted, so each is looked up once a minute.
        return token if token in self.counts or _owner_of_token(request) else ""


def _token_digest(request: HttpRequest) -> str:
    return digest(request.headers.get("Authorization", "").rpartition(" ")[2])


def _owner_of_token(request: HttpRequest) -> User | None:
    return User.objects.filter(api_tokens__digest=_token_digest(request), is_active=True).first()


def _may_upload(request: HttpRequest) -> bool:
    if request.content_type != "multipart/form-data":
        return False
    owner = request.user if isinstance(request.user, User) else _owner_of_token(request)
    return bool(owner and (owner.is_superuser or owner.memberships.filter(role=Member.Role.ADMIN).exists()))
