from django.db import models


class SentForm(models.Model):
    """A form that was acted on, kept so that it is not acted on twice. See `annotation_site/server/sent_twice.py`."""

    form = models.CharField(max_length=64)  # a digest of the page that it was on, and the address that it went to
    content = models.CharField(max_length=64)  # a digest of its fields and files
    reply = models.BinaryField(null=True)  # encrypted; null while the view is at work
    sent_at = models.DateTimeField(auto_now_add=True, db_index=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["form", "content"], name="form_is_sent_once")]
