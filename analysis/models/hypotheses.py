from django.db import models

from labeling.models import Study


class RecordedHypothesis(models.Model):
    """It is never edited or deleted. A change withdraws it and records another, so that the report can say so."""

    class Expect(models.TextChoices):
        HIGHER = "higher"
        LOWER = "lower"
        DIFFERENT = "different"
        SAME = "same"

    study = models.ForeignKey(Study, models.CASCADE, related_name="hypotheses")
    label = models.CharField(max_length=200)
    by = models.CharField(max_length=200)  # the column that has its groups
    group = models.TextField()
    versus = models.TextField()  # another group, or "rest"
    expect = models.CharField(max_length=10, choices=Expect)
    margin = models.FloatField(null=True)  # of `same`: a share, or points of a scale
    # With a column here, it is about how the gap changes from the value `before` to the value `after`.
    compare = models.CharField(max_length=200, blank=True, default="")
    before = models.TextField(blank=True, default="")
    after = models.TextField(blank=True, default="")
    controls = models.JSONField(default=list)  # what the gap is adjusted for
    statement = models.TextField()  # in words, as they were then
    recorded_at = models.DateTimeField(auto_now_add=True)
    n_ratings = models.PositiveIntegerField()  # that the study had then
    n_model_labels = models.PositiveIntegerField()
    replaces = models.ForeignKey("self", models.SET_NULL, null=True, related_name="+")
    withdrawn_at = models.DateTimeField(null=True)
    n_ratings_when_withdrawn = models.PositiveIntegerField(default=0)
    n_model_labels_when_withdrawn = models.PositiveIntegerField(default=0)
