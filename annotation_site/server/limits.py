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
        address, token = client_address(request), request.headers.get("Authorization")
        who = digest(token) if token else address
        if request.user.is_authenticated:
            who = f"user {request.user.pk}"
        allowed = settings.TRIGPOINT_RATE_LIMIT // (10 if who == address else 1)
        # A made-up token is a new one each time, so its refusals are charged to the address.
        is_guessing = token and not self.counts[who] and self.counts[address] > settings.TRIGPOINT_RATE_LIMIT // 10
        if self.counts[who] >= allowed or is_guessing:
            response = error_page(request, 429, "Too many requests. Wait a minute, then try again.")
            response["Retry-After"] = str(60 - second)
            return response
        self.counts[who] += 1
        length = request.headers.get("Content-Length", "")
        if length.isdecimal() and int(length) > settings.DATA_UPLOAD_MAX_MEMORY_SIZE:
            most = FILE_BYTES if _may_upload(request) else settings.DATA_UPLOAD_MAX_MEMORY_SIZE
            if int(length) > most:
                return error_page(request, 413, f"The request is over the limit of {most / 1e6:,.1f} MB.")
        answer = self.get_response(request)
        if answer.status_code == 401 and who != address:
            del self.counts[who]
            self.counts[address] += 1
        return answer


def _may_upload(request: HttpRequest) -> bool:
    if request.content_type != "multipart/form-data":
        return False
    user, secret = request.user, request.headers.get("Authorization", "").rpartition(" ")[2]
    owner = user if isinstance(user, User) else User.objects.filter(api_tokens__digest=digest(secret)).first()
    return bool(owner and (owner.is_superuser or owner.memberships.filter(role=Member.Role.ADMIN).exists()))
