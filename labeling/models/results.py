from django.db import models

from labeling.models.studies import Study


class StoredResult(models.Model):
    """What a page shows, so that no page recounts the study. It can always be worked out again. See `jobs.results`."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="stored_results")
    kind = models.CharField(max_length=60)
    key = models.CharField(max_length=64)  # a hash of its options
    code_version = models.CharField(max_length=64)  # a hash of the code that made it
    fingerprint = models.CharField(max_length=200)  # of the data that it was made from
    seconds = models.FloatField()  # how long it took, which sets how soon it is refreshed unasked
    created_at = models.DateTimeField(auto_now_add=True)
    content = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "kind", "key"], name="one_stored_result_per_key")]
