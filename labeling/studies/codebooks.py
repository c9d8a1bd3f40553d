"""Changing a study's codebook, and opening the round that uses the change."""

from django.contrib.auth.models import User
from django.db.models import Max

from labeling import audit
from labeling.codebook import Codebook
from labeling.db import lock_round, mark_results_stale, writing
from labeling.errors import UserError
from labeling.models import CodebookVersion, Round, Study
from labeling.rating import rounds, sampling


def newest(study: Study) -> CodebookVersion:
    """The version that edits apply to: the round's own, or a later one that is waiting for its round."""
    return study.codebooks.latest("version")


def revise(study: Study, codebook: Codebook, user: User | None = None) -> CodebookVersion:
    """Correct the wording in place. A change of labels is a new version, which needs a round if rating has begun."""
    with writing():
        round = lock_round(study)
        if changed := changed_meanings(study, codebook):
            raise UserError(
                f"{changed[0]!r} has already been asked with other choices, or as another kind of question. "
                "Give it a new key, so that the old answers are not read as answers to the new question."
            )
        study.codebooks.filter(rounds=None).delete()
        if codebook.shape == round.codebook.content.shape:
            return _reword(study, round.codebook, codebook, user)
        number = study.codebooks.aggregate(last=Max("version"))["last"] + 1
        version = CodebookVersion.objects.create(study=study, version=number, spec=codebook.to_dict())
        if not _has_begun(round):
            _swap_version(round, version)
            mark_results_stale(study)
        audit.record(study, user, f"Changed the labels, in codebook version {version.version}")
        return version


def _reword(study: Study, version: CodebookVersion, codebook: Codebook, user: User | None) -> CodebookVersion:
    version.spec = codebook.to_dict()
    version.save(update_fields=["spec"])
    audit.record(study, user, f"Corrected the wording of codebook version {version.version}")
    mark_results_stale(study)
    return CodebookVersion.objects.get(pk=version.pk)


def _swap_version(round: Round, version: CodebookVersion) -> None:
    """Give a round that nobody has begun this version. It takes the old one's number, if no other round uses that.

    The version is a new row all the same: that is how a rating page that is already open knows to reload.
    """
    old = round.codebook
    round.codebook = version
    round.save(update_fields=["codebook"])
    if not old.rounds.exists():
        version.version = old.version
        old.delete()
        version.save(update_fields=["version"])


def changed_meanings(study: Study, codebook: Codebook) -> list[str]:
    """The columns whose keys have been answered before with another meaning."""
    used = [
        round.codebook.content
        for round in study.rounds.select_related("codebook")
        if _has_begun(round) or study.labellers.exists()
    ]
    return [
        key
        for key, column in codebook.columns.items()
        if any(key in old.columns and old.columns[key].meaning != column.meaning for old in used)
    ]


def open_round(study: Study, size: int | None = None, user: User | None = None) -> Round:
    """Start a round on the newest version, over all texts or a random sample of `size`."""
    with writing():
        current, version = lock_round(study), newest(study)
        if not _has_begun(current):
            raise UserError(f"Nobody has begun round {current.number} yet, so there is no need for another.")
        round = rounds.start_round(study, version, current.raters)
        audit.record(study, user, f"Opened round {round.number}, on codebook version {version.version}")
        if size is not None:
            sampling.draw_sample(study, size, user=user)
    return round


def _has_begun(round: Round) -> bool:
    # A rater whose hold has expired may still have the old form open, or a rating waiting to be sent.
    return bool(round.last_ticket) or round.holds.exists() or round.ratings(manager="with_staged").exists()
