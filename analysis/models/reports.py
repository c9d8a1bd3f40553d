from django.conf import settings
from django.db import models

from labeling.models import Study


class Report(models.Model):
    """A report as it stood when it was made. It never changes."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="reports")
    job_id = models.PositiveBigIntegerField()
    ready = models.BooleanField(default=False)  # all its pieces are stored
    page_ready = models.BooleanField(default=False, db_default=False)  # all but its zip are, so a restart keeps it
    description = models.TextField()
    fingerprint = models.CharField(max_length=50)
    data_hash = models.CharField(max_length=64)
    simulated = models.BooleanField()
    created_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)


class ReportPiece(models.Model):
    """Part of a report's file. Files are in the database because web servers and workers may share no disk, and in
    pieces so that storing one never holds up a rater.
    """

    report = models.ForeignKey(Report, models.CASCADE, related_name="pieces")
    ending = models.CharField(max_length=4)  # html, zip, or part until the zip is whole
    content = models.BinaryField()
