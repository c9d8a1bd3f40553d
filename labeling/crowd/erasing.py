"""Erasing who a person was from one study. Their ratings stay, under a name that means nothing."""

import re
import secrets
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

from axes.models import AccessAttempt, AccessFailureLog, AccessLog
from django.conf import settings
from django.contrib.auth import SESSION_KEY
from django.contrib.auth.models import User
from django.contrib.sessions.models import Session
from django.db import models

from labeling import audit
from labeling.db import lock_round, mark_results_stale, writing
from labeling.errors import UserError
from labeling.imports.batches import KIND as IMPORT
from labeling.imports.label_layout import names_raters
from labeling.models import Job, Member, Skip, Study, Text
from labeling.models.crowd import Participant, Trial
from labeling.rating import queue
from labeling.studies import accounts
from labeling.tables.texts import extra_columns


def erase(member: Member, by: User | None = None) -> None:
    """This cannot be undone. An account that is in use elsewhere on the site only loses its tie to this study."""
    study, user = member.study, member.user
    if user and user == by:
        raise UserError("You cannot erase yourself. Ask another admin.")
    if study.jobs.filter(kind=IMPORT, state=Job.State.RUNNING, routine=False).exists():
        raise UserError("An import is under way, and may bring this name back. Erase it once that has finished.")
    accounts.check_not_last_admin(member)
    participant = Participant.objects.filter(member=member)
    names = {member.name, *participant.values_list("platform_id", flat=True), user.username if user else ""} - {""}
    new_name = f"erased-{secrets.token_hex(5)}"
    # These two searches are slow, so raters are not made to wait for them.
    sessions = [s.pk for s in Session.objects.iterator() if user and s.get_decoded().get(SESSION_KEY) == str(user.pk)]
    _rename_in_texts(study, names, new_name)
    with writing():
        queue.give_up_hold(lock_round(study), member)
        accounts.check_not_last_admin(member)
        member.name, member.user, member.erased, member.status_reason = new_name, None, True, ""
        member.save(update_fields=["name", "user", "erased", "status_reason"])
        member.invitations.all().delete()
        participant.update(platform_id="", session_digest="", task_session_digest="", browser_digest="")
        Skip.objects.filter(member=member).update(note="")
        member.trials.update(skip_note="")
        if user and (user.is_superuser or user.memberships.exists()):
            _detach(user, study)
        elif user:
            Session.objects.filter(pk__in=sessions).delete()
            user.delete()
        for name in names:
            # The failed sign-ins of an account that goes on are what protects it.
            if not User.objects.filter(username__iexact=name).exists():
                for attempts in (AccessAttempt, AccessFailureLog, AccessLog):
                    attempts.objects.filter(username__iexact=name).delete()
        _rename_in_messages(study, _renamer(names, new_name))
        mark_results_stale(study)
        audit.record(study, by, "Erased the identity", member)
    # An upload that still waits to be imported may be a workbook or a zip, which cannot be edited.
    for folder in Path(settings.TRIGPOINT_HOME, "uploads").glob(f"{study.pk}-*"):
        shutil.rmtree(folder, ignore_errors=True)


def _detach(user: User, study: Study) -> None:
    """Take the account off whatever it did in this study, in any app."""
    for relation in User._meta.get_fields(include_hidden=True):
        if isinstance(relation, models.ManyToOneRel) and relation.field.null:
            model, name = relation.field.model, relation.field.name
            if hasattr(model, "study"):
                model._base_manager.filter(study=study, **{name: user}).update(**{name: None})


def _renamer(names: set[str], new_name: str) -> Callable[[Any], Any]:
    """Replaces the names as whole words, in a string or in the strings of a JSON value."""
    # A rater called 1 or A is not identified by it, and "row 1" should stay as it is.
    telling = sorted((name for name in names if len(name) > 2 or len(name) == 2 and name.isalpha()), key=len)
    pattern = re.compile(rf"(?<![^\W_])(?:{'|'.join(map(re.escape, reversed(telling)))})(?![^\W_])", re.IGNORECASE)

    def rename(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: rename(item) for key, item in value.items()}
        if isinstance(value, list):
            return [rename(item) for item in value]
        return pattern.sub(new_name, value) if telling and isinstance(value, str) else value

    return rename


def _rename_in_messages(study: Study, rename: Callable[[Any], Any]) -> None:
    places: list[tuple[Any, list[str]]] = [
        (study.jobs.all(), ["title", "message", "problems"]),
        (study.jobs.filter(kind=IMPORT), ["params"]),
        (study.batches.all(), ["files"]),
        (study.audit_entries.all(), ["action"]),
        (study.members.exclude(status_reason=""), ["status_reason"]),
        (Skip.objects.filter(round__study=study).exclude(note=""), ["note"]),
        (Trial.objects.filter(item__study=study).exclude(skip_note=""), ["skip_note"]),
    ]
    for rows, fields in places:
        for old in list(rows.values("pk", *fields)):
            new = {name: rename(old[name]) for name in fields}
            if any(new[name] != old[name] for name in fields):
                limited = {name: new[name][:300] for name in ("title", "status_reason") if name in new}
                rows.filter(pk=old["pk"]).update(**new | limited)


def _rename_in_texts(study: Study, names: set[str], new_name: str) -> None:
    """A file of texts may have come with a column that says who rated each."""
    columns, folded = list(filter(names_raters, extra_columns(study))), {name.casefold() for name in names}
    changed = [
        Text(pk=pk, extra=extra | dict.fromkeys(naming, new_name))
        for pk, extra in (study.texts.values_list("pk", "extra").iterator() if columns else [])
        if (naming := [column for column in columns if extra.get(column, "").casefold() in folded])
    ]
    for start in range(0, len(changed), 200):
        with writing():
            Text.with_staged.bulk_update(changed[start : start + 200], ["extra"])
