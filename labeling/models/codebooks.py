from functools import cached_property

from django.db import models

from labeling.codebook import Codebook
from labeling.models.studies import Study


class CodebookVersion(models.Model):
    """Its keys freeze at the first rating. Names, help, worth and guidelines may always be corrected."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="codebooks")
    version = models.PositiveIntegerField()
    spec = models.JSONField()
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "version"], name="one_codebook_per_version")]

    @cached_property
    def content(self) -> Codebook:
        return Codebook.from_dict(self.spec)
