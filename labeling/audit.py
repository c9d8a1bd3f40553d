"""The log of admin actions and exports."""

from django.contrib.auth.models import User

from labeling.db import writing
from labeling.models import AuditEntry, Member, Study


def record(study: Study, user: User | None, action: str, member: Member | None = None) -> None:
    """Name a person through `member`, never in `action`, so that their identity can be erased."""
    with writing():
        AuditEntry.objects.create(study=study, user=user, action=action, member=member)
