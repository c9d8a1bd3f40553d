"""What a study of paid strangers needs. None of it is a `Text` or a `Rating`, so none of it can reach a result."""

import secrets

from django.db import models

from labeling.codebook import Values
from labeling.models.ratings import Explained, Rating
from labeling.models.rounds import Round
from labeling.models.studies import Member, Study
from labeling.models.texts import Text


def new_link() -> str:
    return secrets.token_urlsafe(16)


class Crowd(models.Model):
    """A study's open link, and its rules for the test and the gold checks. Marks are percentages."""

    study = models.OneToOneField(Study, models.CASCADE, related_name="crowd")
    link = models.CharField(max_length=32, unique=True, default=new_link)
    is_open = models.BooleanField(default=False)
    quota = models.PositiveIntegerField(default=50)
    max_raters = models.PositiveIntegerField(default=200)
    consent = models.TextField(blank=True)
    id_parameter = models.CharField(max_length=50, blank=True)
    session_parameter = models.CharField(max_length=50, blank=True)
    completion_code = models.CharField(max_length=100, blank=True)
    screen_out_code = models.CharField(max_length=100, blank=True)
    review_code = models.CharField(max_length=100, blank=True)
    return_url = models.CharField(max_length=500, blank=True)
    pass_mark = models.PositiveSmallIntegerField(default=60)
    test_tries = models.PositiveSmallIntegerField(default=2)
    gold_every = models.PositiveSmallIntegerField(default=8)
    gold_mark = models.PositiveSmallIntegerField(default=50)
    min_checks = models.PositiveSmallIntegerField(default=5)

    @property
    def is_on_prolific(self) -> bool:
        return self.id_parameter.upper() == "PROLIFIC_PID"


class ConsentForm(models.Model):
    """The words that some rater agreed to. It is never edited."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="consent_forms")
    language = models.CharField(max_length=8, blank=True)  # empty if it is not known
    text = models.TextField()


class Item(models.Model):
    """A text whose right answers are known."""

    class Kind(models.TextChoices):
        PRACTICE = "practice", "Practice"
        TEST = "test", "Qualifying test"
        GOLD = "gold", "Gold check"

    study = models.ForeignKey(Study, models.CASCADE, related_name="items")
    kind = models.CharField(max_length=12, choices=Kind)
    text = models.ForeignKey(Text, models.SET_NULL, null=True, related_name="+")  # the study's own copy of it
    place = models.CharField(max_length=200, blank=True)
    values = models.JSONField()  # a column that it lacks is not scored
    explanation = models.TextField(blank=True)
    removed = models.BooleanField(default=False)  # kept, since the time spent on it is still owed
    body = models.TextField()


class Trial(Explained):
    """One rater's turn at an item. Its highlights and free answers are the last form's, and are not scored."""

    item = models.ForeignKey(Item, models.CASCADE, related_name="trials")
    member = models.ForeignKey(Member, models.CASCADE, related_name="trials", db_index=False)
    round = models.ForeignKey(Round, models.CASCADE, related_name="trials")
    attempt = models.PositiveSmallIntegerField(default=1)
    forms = models.JSONField(default=list)  # the values sent, then each correction
    skip_reason = models.CharField(max_length=12, blank=True)
    skip_note = models.TextField(blank=True)
    seconds = models.FloatField(null=True)
    answered_at = models.DateTimeField(null=True)
    n_late = models.PositiveIntegerField(default=0)  # how many of the last forms came too late to be scored

    class Meta:
        constraints = [models.UniqueConstraint(fields=["member", "item", "attempt"], name="one_trial_per_attempt")]

    @property
    def scored_form(self) -> Values:
        """Empty for a skip."""
        return self.forms[-1 - self.n_late] if self.forms else {}

    @property
    def last_form(self) -> Rating:
        """As an unsaved rating, so that a gold check is corrected just as a real text is."""
        return Rating(values=self.forms[-1], highlights=self.highlights, free_answers=self.free_answers)


class TrialCorrection(models.Model):
    """When a gold check was corrected, and how long that took. The answers are in the trial's `forms`."""

    trial = models.ForeignKey(Trial, models.CASCADE, related_name="corrections")
    seconds = models.FloatField(null=True)
    created_at = models.DateTimeField(auto_now_add=True)


class Participant(models.Model):
    """A rater's way through training, gold checks and their quota."""

    class Outcome(models.TextChoices):
        FINISHED = "finished", "finished"
        NO_TEXTS = "no_texts", "finished early: no texts left"
        FAILED = "failed", "failed the test"
        SKIPPED = "skipped", "skipped most texts"
        FULL = "full", "found the study full"
        RETURNED = "returned", "returned or timed out"

    COMPLETED = (Outcome.FINISHED, Outcome.NO_TEXTS)  # the outcomes that earn the completion code

    member = models.OneToOneField(Member, models.CASCADE, related_name="participant")
    quota = models.PositiveIntegerField(null=True)  # as it stood when they joined; empty for an invited rater
    platform_id = models.CharField(max_length=200, blank=True, db_index=True)
    session_digest = models.CharField(max_length=64, blank=True)
    browser_digest = models.CharField(max_length=64, blank=True)
    wrong_sessions = models.PositiveIntegerField(default=0)
    consented_at = models.DateTimeField(null=True)
    consent_form = models.ForeignKey(ConsentForm, models.SET_NULL, null=True, related_name="+")
    attempt = models.PositiveSmallIntegerField(default=1)
    test_score = models.FloatField(null=True)
    qualified = models.BooleanField(default=False)
    pending = models.ForeignKey(Trial, models.SET_NULL, null=True, related_name="+")
    ahead = models.ForeignKey(Trial, models.SET_NULL, null=True, related_name="+")  # a gold check that comes next
    n_checks = models.PositiveIntegerField(default=0)
    next_check = models.PositiveIntegerField(null=True)  # due once they have rated this many
    reviewed_at = models.DateTimeField(null=True)  # checks from before it cannot pause them again
    outcome = models.CharField(max_length=12, choices=Outcome, blank=True)
    outcome_before_return = models.CharField(max_length=12, blank=True)  # so that it can be undone
    completion_code = models.CharField(max_length=100, blank=True)  # as it stood when they earned it
    # The platform's task that their work is for: its study's id and their submission's. Neither opens the account.
    task_study_digest = models.CharField(max_length=64, blank=True)
    task_session_digest = models.CharField(max_length=64, blank=True)
    is_repeat = models.BooleanField(default=False)  # their work had ended, and they last came for another task

    # Both are set by `rating.training.participant_of`.
    n_rated: int  # ratings and gold checks together
    member_status: str

    @property
    def has_returned(self) -> bool:
        return self.outcome == self.Outcome.RETURNED


class QualitySnapshot(models.Model):
    """A copy of the rater dashboard's last figures, for programs that read them here. It knows raters by key alone."""

    study = models.OneToOneField(Study, models.CASCADE, related_name="quality")
    fingerprint = models.CharField(max_length=200)
    raters = models.JSONField()
    stranded = models.JSONField()
    seconds = models.FloatField()
    created_at = models.DateTimeField(auto_now=True)
