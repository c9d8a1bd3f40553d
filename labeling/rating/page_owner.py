"""Whose rating page a request comes from."""

from labeling.models import Member


def page_owner(member: Member) -> str:
    """Names a rater to their browser. The time tells them from one who had the same key in another database."""
    return f"{member.pk}-{int(member.created_at.timestamp())}"
