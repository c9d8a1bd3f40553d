"""A form that is sent twice, by a double click or a reload, is acted on once and gets the same reply.

Django masks the CSRF token afresh for each page, so the token says which page a form was on. A repeat has the same
token, address and content as that form's last sending. A view has acted if it redirects with no error message, or
if it calls `keep_for_reload`. Any other sending is forgotten, so a refused form can be sent again.
"""

import hashlib
import json
import logging
from base64 import urlsafe_b64encode
from dataclasses import asdict, dataclass
from datetime import timedelta
from time import monotonic, sleep
from typing import Any, cast

from cryptography.fernet import Fernet
from django.conf import settings
from django.contrib import messages
from django.contrib.messages.storage.base import BaseStorage, Message
from django.db import Error as DatabaseError
from django.http import HttpRequest, HttpResponseBase, HttpResponseRedirect
from django.middleware.csrf import CSRF_TOKEN_LENGTH, rotate_token
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext, gettext_noop

from annotation_site.server.middleware import Handler, explain
from annotation_site.server.sessions import SessionStore
from annotation_site.views import error_page
from labeling.db import writing
from labeling.files.turns import Stuck
from labeling.models import SentForm
from labeling.studies.accounts import INVITATION_DAYS

logger = logging.getLogger(__name__)
KEPT_FOR = timedelta(days=INVITATION_DAYS)  # so that no reload cancels a link that still works
WAIT_SECONDS = 30
SENT_TWICE = gettext_noop("This form was sent twice. The second time changed nothing.")
UNFINISHED = gettext_noop(
    "This form was already sent, and has not finished. Open its page afresh to see whether it worked."
)


@dataclass(frozen=True)
class Reply:
    user_id: int
    location: str  # empty if the view showed a page
    messages: list[tuple[int, str]]
    secrets_shown: list[str] | None
    new_session: str | None  # its key, if the form signed someone in


@dataclass(frozen=True)
class FirstSending:
    record: SentForm
    n_older_messages: int


class SentTwice:
    def __init__(self, get_response: Handler) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        response = self.get_response(request)
        if first := getattr(request, "first_sending", None):
            try:
                _finish(request, response, first)
            except (DatabaseError, Stuck) as error:  # The view's work is stored, so its reply must still go out.
                logger.error("The reply to a form could not be kept: %s", error)
        elif response.status_code == 403 and request.user.is_authenticated and _is_from_a_page(request):
            return _repeat_of_sign_in(request) or response
        return response

    def process_view(self, request: HttpRequest, *_: Any) -> HttpResponseBase | None:
        """Runs after the CSRF check, or another site could sign a visitor in by repeating a form of its own."""
        if not _is_from_a_page(request):
            return None
        try:
            return _start_or_repeat(request)
        except (DatabaseError, Stuck) as error:  # `ExplainErrors` sees only what a view raises.
            if page := explain(request, error):
                return page
            raise


def _is_from_a_page(request: HttpRequest) -> bool:
    """A script sends no token, or the cookie's, which is shorter and always the same."""
    return (
        request.method == "POST" and not request.path.startswith("/api/") and len(_token(request)) == CSRF_TOKEN_LENGTH
    )


def _start_or_repeat(request: HttpRequest) -> HttpResponseBase | None:
    """The reply to a repeat, once the first sending has finished. None lets the view run."""
    identity, deadline = _identity(request), monotonic() + WAIT_SECONDS
    while monotonic() < deadline:
        record = SentForm.objects.filter(**identity).first()
        if record is None:
            with writing():
                record, is_first = SentForm.objects.get_or_create(**identity)
            if is_first:
                cast(Any, request).first_sending = FirstSending(record, len(_messages(request)))
                return None
        if record.reply is not None:
            return _repeat(request, _decrypt(request, bytes(record.reply)))
        sleep(0.1)
    return error_page(request, 409, UNFINISHED)


def _finish(request: HttpRequest, response: HttpResponseBase, first: FirstSending) -> None:
    record, reply = first.record, _reply_to_keep(request, response, first)
    with writing():
        SentForm.objects.filter(sent_at__lt=timezone.now() - KEPT_FOR).delete()
        if reply is None:
            record.delete()
            return
        if reply.new_session:
            request.session.save()  # A repeat may take it up before Django has saved it.
        # Whoever goes back and changes a form, and then changes it back, means it each time.
        SentForm.objects.filter(form=record.form, reply__isnull=False).delete()
        SentForm.objects.filter(pk=record.pk).update(reply=_encrypt(request, reply))


def _reply_to_keep(request: HttpRequest, response: HttpResponseBase, first: FirstSending) -> Reply | None:
    said = [(message.level, str(message)) for message in _messages(request)[first.n_older_messages :]]
    location, secrets_shown = response.get("Location", ""), getattr(request, "secrets_to_keep", None)
    is_refused = response.status_code >= 400 or any(level == messages.ERROR for level, _ in said)
    has_acted = not is_refused and (location or secrets_shown is not None)
    if not has_acted or not request.user.is_authenticated:
        return None
    session = request.session.session_key
    is_new_session = session != request.COOKIES.get(settings.SESSION_COOKIE_NAME)
    return Reply(request.user.pk, location, said, secrets_shown, session if is_new_session else None)


def _repeat(request: HttpRequest, reply: Reply) -> HttpResponseBase | None:
    if reply.new_session and request.session.exists(reply.new_session):
        # The browser may have dropped the first reply, and its cookies with it.
        request.session = SessionStore(reply.new_session)
        request.session.modified = True
        rotate_token(request)
    elif request.user.pk != reply.user_id:
        return None  # They have signed out since, and the view decides what a stranger gets.
    waiting = _messages(request)
    for level, text in reply.messages:
        if Message(level, text) not in waiting:
            messages.add_message(request, level, text)
    if not reply.new_session:
        messages.info(request, gettext(SENT_TWICE))
    if reply.location:
        return HttpResponseRedirect(reply.location)
    cast(Any, request).secrets_shown_before = reply.secrets_shown
    return None


def _repeat_of_sign_in(request: HttpRequest) -> HttpResponseBase | None:
    """Signing in replaces the CSRF cookie, so a browser that got it fails the check with the same form."""
    if record := SentForm.objects.filter(**_identity(request)).exclude(reply=None).first():
        reply = _decrypt(request, bytes(record.reply or b""))
        if reply.location and reply.user_id == request.user.pk:
            return HttpResponseRedirect(reply.location)
    return None


def _messages(request: HttpRequest) -> list[Message]:
    """Reading them here does not count as showing them."""
    storage = cast(BaseStorage, messages.get_messages(request))
    was_used, found = storage.used, list(storage)
    storage.used = was_used
    return found


def _token(request: HttpRequest) -> str:
    return request.POST.get("csrfmiddlewaretoken", "")


def _identity(request: HttpRequest) -> dict[str, Any]:
    files = []
    for field, uploads in request.FILES.lists():
        for upload in uploads:
            digest = hashlib.sha256()
            for chunk in upload.chunks():
                digest.update(chunk)
            upload.seek(0)
            files.append((field, upload.name, digest.hexdigest()))
    content = json.dumps([list(request.POST.lists()), files])
    return {"form": _digest(request, request.get_full_path()), "content": _digest(request, content)}


def _digest(request: HttpRequest, text: str) -> str:
    """Keyed by the page's token, which is never stored. So the database gives no way to try passwords against it."""
    return salted_hmac(_token(request), text, algorithm="sha256").hexdigest()


def _encrypt(request: HttpRequest, reply: Reply) -> bytes:
    return _cipher(request).encrypt(json.dumps(asdict(reply)).encode())


def _decrypt(request: HttpRequest, stored: bytes) -> Reply:
    return Reply(**json.loads(_cipher(request).decrypt(stored)))


def _cipher(request: HttpRequest) -> Fernet:
    """A reply can hold links, tokens and the names of people who are later erased. Only its page can read it."""
    return Fernet(urlsafe_b64encode(bytes.fromhex(_digest(request, "the reply's key"))))
