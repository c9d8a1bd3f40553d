from typing import TYPE_CHECKING

from django.conf import settings
from django.db import models

if TYPE_CHECKING:
    from labeling.codebook import Codebook
    from labeling.models.rounds import Hold, Round


class Shown(models.Manager["Study"]):
    def get_queryset(self) -> models.QuerySet["Study"]:
        return super().get_queryset().filter(is_hidden=False)


class Study(models.Model):
    slug = models.SlugField(max_length=60, unique=True)
    name = models.CharField(max_length=200)
    language = models.CharField(max_length=8, blank=True, default="")  # of its codebook and forms, if it has said
    show_place = models.BooleanField(default=False)
    hold_minutes = models.PositiveIntegerField(default=30)
    # For a study of something else than places in regions. See `tables/units.py`.
    unit_column = models.CharField(max_length=200, blank=True, default="")
    unit_name = models.CharField(max_length=40, blank=True, default="")
    unit_plural = models.CharField(max_length=40, blank=True, default="")
    group_column = models.CharField(max_length=200, blank=True, default="")
    planned_design = models.CharField(max_length=60, blank=True, default="")  # the built-in one that it set out to run
    made_up = models.BooleanField(default=False)  # Its findings were planted, as the demo's are.
    # Whether it has a `Crowd` row. Kept here, so that other studies' raters pay no query to find out.
    has_crowd = models.BooleanField(default=False)
    # Goes up with every change that can move a result. See `db.mark_results_stale`.
    revision = models.PositiveBigIntegerField(default=0)
    created_at = models.DateTimeField(auto_now_add=True)
    is_hidden = models.BooleanField(default=False, db_default=False)  # while it is deleted, or comes from an archive

    objects = Shown()
    with_hidden = models.Manager["Study"]()

    def __str__(self) -> str:
        return self.name

    @property
    def round(self) -> "Round":
        """The newest round: the only one that hands out texts."""
        return self.rounds.select_related("codebook").latest("number")

    @property
    def codebook(self) -> "Codebook":
        return self.round.codebook.content

    def fingerprint(self) -> str:
        """Changes whenever a result could, so a stored result with this fingerprint is current."""
        rounds = self.rounds.values_list("study__revision", "revision")
        return f"{rounds[0][0]}.{sum(revision for _, revision in rounds)}"

    def has_simulated_ratings(self) -> bool:
        return self.members.filter(simulated=True).exists()


class Member(models.Model):
    """A person in one study. Raters from a file, and people not yet signed up, have no account."""

    class Role(models.TextChoices):
        RATER = "rater"
        RESEARCHER = "researcher"
        ADMIN = "admin"

    class Status(models.TextChoices):
        ACTIVE = "active"
        PAUSED = "paused"  # gets no more texts; their ratings count
        EXCLUDED = (
            "excluded"  # gets no more texts, and has only a rater's rights; their ratings are outside the results
        )

    study = models.ForeignKey(Study, models.CASCADE, related_name="members")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="memberships")
    name = models.CharField(max_length=150)
    role = models.CharField(max_length=12, choices=Role, default=Role.RATER)
    status = models.CharField(max_length=12, choices=Status, default=Status.ACTIVE)
    status_reason = models.CharField(max_length=300, blank=True)
    simulated = models.BooleanField(default=False)
    erased = models.BooleanField(default=False)  # nothing says any more who this was
    created_at = models.DateTimeField(auto_now_add=True)
    removed = models.BooleanField(default=False)  # cannot open the study; their ratings and decisions stay

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["study", "name"], name="one_member_per_name"),
            models.UniqueConstraint(fields=["study", "user"], name="one_member_per_account"),
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def hold(self) -> "Hold":
        """The seat of the text that they have open on the site. Raises `Hold.DoesNotExist` if there is none."""
        return self.holds.get(packet=None, is_ahead=False)
