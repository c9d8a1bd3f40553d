import secrets

from django.db import models
from django.db.models import Q

from labeling.models.codebooks import CodebookVersion
from labeling.models.packets import Packet
from labeling.models.studies import Member, Study
from labeling.models.texts import Text


def new_secret() -> str:
    return secrets.token_hex(16)


class Round(models.Model):
    """A set of texts, a codebook version and a number of raters. Its row is the queue's lock."""

    class LocalTo(models.TextChoices):
        COUNTRY = "country"
        REGION = "region"

    study = models.ForeignKey(Study, models.CASCADE, related_name="rounds")
    number = models.PositiveIntegerField()
    codebook = models.ForeignKey(CodebookVersion, models.RESTRICT, related_name="rounds")
    raters = models.PositiveSmallIntegerField()
    seed = models.PositiveBigIntegerField()
    secret = models.CharField(max_length=32, default=new_secret)  # signs handles
    last_ticket = models.PositiveBigIntegerField(default=0)
    # Who may rate which text. See `rating/audiences.py`.
    language_column = models.CharField(max_length=200, blank=True, default="", db_default="")
    local_to = models.CharField(max_length=12, choices=LocalTo, default=LocalTo.COUNTRY, db_default="country")
    local_raters = models.PositiveSmallIntegerField(default=0, db_default=0)  # a text's extra seats, beside `raters`
    locals_only = models.BooleanField(default=False, db_default=False)  # in the usual seats
    regions = models.JSONField(null=True)  # of each country, while the round wants locals
    # Running totals over the drawn texts, so that no page has to recount.
    n_texts = models.PositiveIntegerField(default=0)
    n_complete = models.PositiveIntegerField(default=0)
    n_filled = models.PositiveIntegerField(default=0)  # seats that have their rating
    n_local_seats = models.PositiveIntegerField(default=0, db_default=0)
    n_local_filled = models.PositiveIntegerField(default=0, db_default=0)
    revision = models.PositiveBigIntegerField(default=0)
    created_at = models.DateTimeField(auto_now_add=True)

    is_rearranging = False  # `db.lock_round` sets it: whether the study's slots may be behind its ratings and rules

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "number"], name="one_round_per_number")]

    @property
    def n_seats(self) -> int:
        return self.n_texts * self.raters

    @property
    def n_wanted(self) -> int:
        """The ratings that are still to come, those of the extra seats for locals included."""
        return self.n_seats - self.n_filled + self.n_local_seats - self.n_local_filled

    @property
    def wants_locals(self) -> bool:
        return bool(self.local_raters or self.locals_only)

    @property
    def is_matched(self) -> bool:
        return bool(self.language_column) or self.wants_locals


class Slot(models.Model):
    """A text's standing in a round. Every text has one, whether or not raters get it."""

    round = models.ForeignKey(Round, models.CASCADE, related_name="slots", db_index=False)
    text = models.ForeignKey(Text, models.CASCADE, related_name="slots", db_index=False)
    position = models.BigIntegerField()  # its place in the shuffle
    drawn = models.BooleanField(default=True)
    # Texts had equal chances of being rated only if they share both of these.
    wave = models.PositiveIntegerField(default=0)  # goes up when texts arrive after rating has begun
    stratum = models.TextField(blank=True)  # its group in the draws
    open_seats = models.PositiveSmallIntegerField()
    n_ratings = models.PositiveIntegerField(default=0)
    ticket = models.PositiveBigIntegerField(null=True)  # given each time a seat reopens
    # Who may take its usual seats, and who its extra ones. Both are empty in a round that does no matching.
    audience = models.TextField(null=True)
    local_audience = models.TextField(null=True)
    open_local_seats = models.PositiveSmallIntegerField(default=0, db_default=0)
    n_local_ratings = models.PositiveIntegerField(default=0, db_default=0)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["text", "round"], name="one_slot_per_text"),
            models.UniqueConstraint(fields=["round", "position"], name="one_slot_per_position"),
        ]
        indexes = [
            models.Index(fields=["round", "position"], condition=Q(open_seats__gt=0), name="open_slots"),
            models.Index(
                fields=["round", "ticket"], condition=Q(open_seats__gt=0, ticket__isnull=False), name="reopened_slots"
            ),
            models.Index(
                fields=["round", "audience", "position"],
                condition=Q(open_seats__gt=0, audience__isnull=False),
                name="open_slots_by_audience",
            ),
            models.Index(
                fields=["round", "local_audience", "position"],
                condition=Q(open_local_seats__gt=0),
                name="open_local_slots",
            ),
            models.Index(
                fields=["round", "ticket"],
                condition=Q(open_local_seats__gt=0, ticket__isnull=False),
                name="reopened_local_slots",
            ),
        ]


class Cursor(models.Model):
    """How far a rater has come through a round's order and its tickets."""

    round = models.ForeignKey(Round, models.CASCADE, related_name="cursors")
    member = models.ForeignKey(Member, models.CASCADE, related_name="cursors")
    position = models.BigIntegerField(default=-1)
    ticket = models.PositiveBigIntegerField(default=0)
    local_position = models.BigIntegerField(default=-1, db_default=-1)  # The extra seats have a walk of their own.
    local_ticket = models.PositiveBigIntegerField(default=0, db_default=0)
    n_ratings = models.PositiveIntegerField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["round", "member"], name="one_cursor_per_rater")]


class Hold(models.Model):
    """A seat that a rater has taken and not yet filled: for the text on their page, the one ahead, or a packet's."""

    slot = models.ForeignKey(Slot, models.CASCADE, related_name="holds", db_index=False)
    member = models.ForeignKey(Member, models.CASCADE, related_name="holds", related_query_name="hold")
    round = models.ForeignKey(Round, models.CASCADE, related_name="holds", db_index=False)
    packet = models.ForeignKey(Packet, models.CASCADE, null=True, related_name="holds", db_index=False)
    expires_at = models.DateTimeField()
    is_local = models.BooleanField(default=False, db_default=False)  # one of the extra seats
    is_ahead = models.BooleanField(default=False, db_default=False)  # for the text after the one on their page

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["round", "member", "is_ahead"], condition=Q(packet=None), name="one_open_text_and_one_ahead"
            ),
            models.UniqueConstraint(fields=["slot", "member"], name="one_seat_per_rater"),
        ]
        indexes = [
            # Packets hold thousands of seats, which a claim must not read through.
            models.Index(fields=["round", "expires_at"], name="holds_by_expiry"),
            models.Index(fields=["packet"], condition=Q(packet__isnull=False), name="holds_of_packets"),
        ]


class Draw(models.Model):
    """The record of a stratified random sample, or of a top-up."""

    round = models.ForeignKey(Round, models.CASCADE, related_name="draws")
    seed = models.PositiveBigIntegerField()
    by = models.CharField(max_length=200)
    minimum = models.PositiveIntegerField()
    strata = models.JSONField()  # a row each: group, wave, texts, before, drawn, and `model` if it is an added one's
    created_at = models.DateTimeField(auto_now_add=True)

    @property
    def added_model(self) -> str:
        """The model whose share of the sample it drew, if it did only that."""
        return next((stratum["model"] for stratum in self.strata if "model" in stratum), "")
