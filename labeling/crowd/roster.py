"""Everyone who rates in a study."""

from dataclasses import dataclass

from django.db.models import Count, Sum

from labeling.crowd.rater_figures import Quality, RaterFigures
from labeling.models import Cursor, Member, Participant, Skip, Study


@dataclass(frozen=True)
class RosterEntry:
    member: Member
    participant: Participant | None
    rated: int
    skipped: int
    figures: RaterFigures  # as last stored. The rest is as it is now.

    @property
    def came_by_link(self) -> bool:
        return self.participant is not None and self.participant.quota is not None

    @property
    def rates(self) -> bool:
        """Researchers and admins count as raters once they have rated, or been paused or excluded."""
        has_begun = self.rated > 0 or self.skipped > 0
        return self.member.role == Member.Role.RATER or has_begun or self.member.status != Member.Status.ACTIVE


def roster(study: Study, quality: Quality | None = None) -> list[RosterEntry]:
    return [entry for entry in everyone(study, quality) if entry.rates]


def everyone(study: Study, quality: Quality | None = None, only: list[int] | None = None) -> list[RosterEntry]:
    """Every member, or those with these primary keys, by name."""
    members = study.members.all() if only is None else Member.objects.filter(pk__in=only)
    rated = dict(Cursor.objects.filter(member__in=members).values_list("member").annotate(Sum("n_ratings")))
    skipped = dict(Skip.objects.filter(member__in=members).values_list("member").annotate(Count("pk")))
    participants = {rater.member_id: rater for rater in Participant.objects.filter(member__in=members)}
    figures = quality.raters if quality else {}
    return [
        RosterEntry(
            member=member,
            participant=participants.get(member.pk),
            rated=rated.get(member.pk, 0),
            skipped=skipped.get(member.pk, 0),
            figures=figures.get(member.pk, RaterFigures()),
        )
        for member in members.select_related("user").order_by("name")
    ]
