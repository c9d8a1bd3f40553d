"""What is kept so that undoing an import takes away no more than it brought."""

from django.db import models

from labeling.models.ratings import ModelLabel, Rating
from labeling.models.rounds import Round
from labeling.models.studies import Member
from labeling.models.texts import Batch, Text


class Repeat(models.Model):
    """An import's row for a text, a rating or a model's label that the study already had. It points to one of them."""

    batch = models.ForeignKey(Batch, models.CASCADE, related_name="repeats")
    text = models.ForeignKey(Text, models.CASCADE, null=True, related_name="+")
    rating = models.ForeignKey(Rating, models.CASCADE, null=True, related_name="+")
    label = models.ForeignKey(ModelLabel, models.CASCADE, null=True, related_name="+")
    # For a text: the cells in which the file differs, and once they are applied, those that they replaced.
    cells = models.JSONField(null=True)
    replaced = models.JSONField(null=True)


class RemovedWork(models.Model):
    """A rating, correction or skip whose text was taken out. It still counts towards the rater's quota and time."""

    round = models.ForeignKey(Round, models.CASCADE, related_name="removed_work")
    member = models.ForeignKey(Member, models.CASCADE, related_name="removed_work")
    revision = models.PositiveIntegerField()  # of the rating, or 0 for a skip
    seconds = models.FloatField(null=True)
    created_at = models.DateTimeField()
