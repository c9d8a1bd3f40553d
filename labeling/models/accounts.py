from django.conf import settings
from django.db import models

from labeling.models.studies import Member, Study


class Invitation(models.Model):
    """A link that works once. With no member, it makes an admin of the whole site."""

    member = models.ForeignKey(Member, models.CASCADE, null=True, related_name="invitations")
    digest = models.CharField(max_length=64, unique=True)
    expires_at = models.DateTimeField()


class ApiToken(models.Model):
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="api_tokens")
    digest = models.CharField(max_length=64, unique=True)
    hint = models.CharField(max_length=8)  # the first characters, to tell tokens apart
    created_at = models.DateTimeField(auto_now_add=True)


class AuditEntry(models.Model):
    study = models.ForeignKey(Study, models.CASCADE, related_name="audit_entries")
    # Empty for a command, or once the account is erased.
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    action = models.TextField()
    # Kept apart from `action`, so that erasing a person's name leaves none of it in the log.
    member = models.ForeignKey(Member, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
