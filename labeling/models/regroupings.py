from django.db import models

from labeling.models.studies import Study


class Regrouping(models.Model):
    """An admin's own groups of one column's values. It is a further column of the texts, under `name`."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="regroupings")
    name = models.CharField(max_length=60)
    column = models.TextField()
    groups = models.JSONField(default=dict)  # value -> group
    others = models.CharField(max_length=200, blank=True)  # the group of any other value, now or later
    revision = models.PositiveIntegerField(default=1)  # goes up with each edit

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "name"], name="one_regrouping_per_name")]

    def group_of(self, value: str) -> str:
        """An empty cell stays empty: not knowing a text's language does not make it "another language"."""
        return self.groups.get(value, self.others) if value else ""

    @property
    def group_names(self) -> list[str]:
        return sorted({*self.groups.values(), self.others} - {""})
