"""Django's sessions and accounts, with the two look-ups that begin every request in plain SQL.

Django still checks the session's signature and the password's hash, and nothing is cached.
"""

from typing import Any

from django.contrib.auth import BACKEND_SESSION_KEY, backends
from django.contrib.auth.models import User
from django.contrib.sessions.backends import db
from django.contrib.sessions.models import Session
from django.db import connection
from django.utils import timezone

from labeling.models.plain_sql import select_one

_DJANGOS_BACKEND = "django.contrib.auth.backends.ModelBackend"


class ModelBackend(backends.ModelBackend):
    def get_user(self, user_id: int) -> User | None:
        user = select_one(User, "WHERE id = %s", [user_id])
        return user if user and self.user_can_authenticate(user) else None


class SessionStore(db.SessionStore):
    """The class's name is part of every session's signature."""

    def load(self) -> dict[str, Any]:
        now = connection.ops.adapt_datetimefield_value(timezone.now())
        stored = select_one(Session, "WHERE session_key = %s AND expire_date > %s", [self.session_key, now])
        session: dict[str, Any] = self.decode(stored.session_data) if stored else super().load()
        # Django would sign out whoever came in through a backend that the settings no longer list.
        if session.get(BACKEND_SESSION_KEY) == _DJANGOS_BACKEND:
            session[BACKEND_SESSION_KEY] = f"{__name__}.{ModelBackend.__name__}"
        return session
