"""What the automatic measures store."""

from django.db import models

from labeling.models import Study, Text


class Corpus(models.Model):
    """The texts of one model and task that uniqueness was worked out against. It exists once all have their score."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="corpora")
    key = models.CharField(max_length=32, unique=True)
    model = models.TextField(blank=True)
    task = models.TextField(blank=True)
    n_texts = models.PositiveIntegerField()
    tokens = models.CharField(max_length=12)
    stop_words = models.TextField()  # where they came from
    language = models.CharField(max_length=8, blank=True)  # texts in any other are left out


class TextMeasures(models.Model):
    """A measure is null until it is taken."""

    text = models.OneToOneField(Text, models.CASCADE, primary_key=True, related_name="measures")
    study = models.ForeignKey(Study, models.CASCADE, related_name="measures")
    language = models.CharField(max_length=8, db_default="")
    uniqueness = models.FloatField(null=True)
    corpus = models.CharField(max_length=32, db_default="")  # The score counts only while a `Corpus` has this key.
    n_words = models.PositiveIntegerField(null=True)
    ttr = models.FloatField(null=True)
    moving_ttr = models.FloatField(null=True)
    tokens = models.CharField(max_length=12, db_default="")  # of those three
    geo_entities = models.PositiveIntegerField(null=True)
    pipeline = models.TextField(db_default="")
    no_information = models.BooleanField(null=True)
    searched = models.BooleanField(db_default=False)  # for the cities that it names
    reviewed = models.BooleanField(db_default=False)
    admission = models.TextField(db_default="")
    entities = models.JSONField(null=True)  # with the prompted place, so that they can be counted again if that moves
    rarest = models.JSONField(null=True)  # [word, texts that hold it]

    class Meta:
        indexes = [models.Index(fields=["study", "reviewed", "text"], name="texts_to_review")]


class Mention(models.Model):
    """A city's name in a text."""

    class Status(models.TextChoices):
        FOUND = "found"
        UNSURE = "unsure"
        CONFIRMED = "confirmed"
        CORRECTED = "corrected"
        ADDED = "added"
        REMOVED = "removed"  # the only one that does not count

    study = models.ForeignKey(Study, models.CASCADE, related_name="mentions", db_index=False)
    text = models.ForeignKey(Text, models.CASCADE, related_name="mentions", db_index=False)
    start = models.PositiveIntegerField()
    end = models.PositiveIntegerField()
    surface = models.TextField()
    # Like mentions share these two: the folded name, and the city that the search took it for (0 if it missed it).
    key = models.TextField()
    found_id = models.PositiveIntegerField()
    found_unsure = models.BooleanField()
    geonames_id = models.PositiveIntegerField()  # 0 for a town that the gazetteer lacks
    city = models.TextField()
    country = models.CharField(max_length=2)
    subregion = models.CharField(max_length=100)
    status = models.CharField(max_length=12, choices=Status)
    by_hand = models.BooleanField()  # A person decided this very one, so neither a search nor a rule changes it.

    class Meta:
        constraints = [models.UniqueConstraint(fields=["text", "start", "end"], name="one_mention_per_span")]
        indexes = [
            models.Index(fields=["study", "key"], name="like_mentions"),
            models.Index(fields=["study", "status", "text"], name="mentions_by_status"),
            models.Index(fields=["study", "subregion", "text"], name="mentions_by_subregion"),
        ]


class MentionRule(models.Model):
    """A person's decision about every like mention, now and in later searches."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="mention_rules")
    key = models.TextField()
    found_id = models.PositiveIntegerField()
    surface = models.TextField()
    status = models.CharField(max_length=12, choices=Mention.Status)
    geonames_id = models.PositiveIntegerField()
    city = models.TextField()
    country = models.CharField(max_length=2)
    subregion = models.CharField(max_length=100)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "key", "found_id"], name="one_rule_per_name")]


class Indicator(models.Model):
    """A number for each country. With no study, it serves them all."""

    study = models.ForeignKey(Study, models.CASCADE, null=True, related_name="indicators")
    name = models.CharField(max_length=60)
    source = models.TextField()
    by_country = models.JSONField()  # ISO alpha-2 code -> value


class CorpusCount(models.Model):
    """One of infini-gram's answers. Its indexes never change, so none is asked for twice."""

    index = models.CharField(max_length=100)
    query = models.CharField(max_length=200)
    count = models.PositiveBigIntegerField()
    token_ids = models.JSONField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["index", "query"], name="one_count_per_query")]


class Summary(models.Model):
    """What a page of measures, cities or words shows. It can always be worked out again."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="summaries")
    key = models.CharField(max_length=64)
    fingerprint = models.CharField(max_length=50)
    seconds = models.FloatField()
    created_at = models.DateTimeField(auto_now_add=True)
    content = models.TextField()  # JSON, as text so that its order is kept

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "key"], name="one_summary_per_key")]
