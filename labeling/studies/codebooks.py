"""Changing a study's codebook, and opening the round that uses the change."""

from dataclasses import replace

from django.contrib.auth.models import User
from django.db.models import Max

from labeling import audit
from labeling.codebook import Codebook, Column, changes
from labeling.codebook.drafts import Draft, new_key
from labeling.codebook.toml_file import RESERVED
from labeling.db import lock_round, mark_results_stale, writing
from labeling.errors import Conflict, UserError
from labeling.jobs import rearranging
from labeling.models import CodebookVersion, Hold, ModelLabel, Rating, Round, Run, Study, Trial
from labeling.rating import rounds, sampling
from labeling.rating.reseating import Layout
from labeling.rating.strata import Strata
from labeling.studies import translations
from labeling.tables.units import default_options


def newest(study: Study) -> CodebookVersion:
    """The version that edits apply to: the round's own, or a later one that is waiting for its round."""
    return study.codebooks.latest("version")


def is_waiting(study: Study) -> bool:
    """Whether the newest version has yet to get its round."""
    return newest(study) != study.round.codebook


def revise(study: Study, codebook: Codebook, user: User | None = None, *, based_on: str = "") -> CodebookVersion:
    """Correct wording and worth in place. A change of labels is a new version, which needs a round if rating has begun.

    `based_on` is the digest of the codebook that was edited, if that was some time ago.
    """
    with writing():
        version = _revise(study, lock_round(study), codebook, user, based_on)
        translations.take_from_file(study, codebook.translations, user)
        return version


def _revise(study: Study, round: Round, codebook: Codebook, user: User | None, based_on: str) -> CodebookVersion:
    if is_already_saved(study, codebook, based_on):
        return newest(study)
    check_meanings(study, codebook)
    study.codebooks.filter(rounds=None, version__gt=round.codebook.version).delete()
    _record_new_worths(study, round.codebook.content, codebook, user)
    if codebook.shape == round.codebook.content.shape:
        return _reword(study, round.codebook, codebook, user)
    number = study.codebooks.aggregate(last=Max("version"))["last"] + 1
    version = CodebookVersion.objects.create(study=study, version=number, spec=codebook.to_dict())
    if not _has_begun(round):
        _swap_version(round, version)
        mark_results_stale(study)
    audit.record(study, user, f"Changed the labels, in codebook version {version.version}")
    return version


def is_already_saved(study: Study, codebook: Codebook, based_on: str) -> bool:
    """Whether this edit is being sent again. Raises `Conflict` if another edit has come in between."""
    current = newest(study).content
    if based_on in ("", current.digest):
        return False
    if _without_keys(codebook) == _without_keys(current):
        return True
    raise Conflict("The codebook has changed since you opened this page, so nothing was saved.")


def _without_keys(codebook: Codebook) -> list[object]:
    """An edit that is sent twice finds its new keys taken, and gets others."""
    questions = [
        (q.kind, q.text, q.highlight, q.only_if, [(label.name, label.help, q.points[label.key]) for label in q.labels])
        for q in codebook.questions
    ]
    return [codebook.guidelines, questions]


def from_draft(study: Study, draft: Draft) -> Codebook:
    """A question with new choices is a new question, and the editor has no place to give it a key."""
    books = [version.content for version in study.codebooks.all()] + _asked_of_models(study)
    used = {key for book in books for key in [*book.columns, *(question.key for question in book.questions)]}
    taken = {key.lower() for key in used} | RESERVED
    finished = draft.finish(newest(study).content, taken)
    changed = changed_meanings(study, finished.codebook) + [key for key in finished.renumbered if _in_use(study, key)]
    keys, questions = dict[str, str](), []
    for question in finished.codebook.questions:
        parent, colon, choice = question.only_if.partition(":")
        if question.key in changed or (parent in keys and question.key in finished.codebook.columns):
            keys[question.key] = new_key(question.key, taken)
        only_if = keys.get(parent, parent) + colon + choice
        questions.append(replace(question, key=keys.get(question.key, question.key), only_if=only_if))
    return replace(finished.codebook, questions=tuple(questions))


def needs_round(round: Round, codebook: Codebook) -> bool:
    return codebook.shape != round.codebook.content.shape and _has_begun(round)


def effects_on_results(study: Study, codebook: Codebook) -> list[str]:
    """What would become of the answers so far, if this codebook were in use."""
    return [effect for key, effect in changes.effects(study.codebook, codebook) if _is_answered(study, key)]


def check_meanings(study: Study, codebook: Codebook) -> None:
    if changed := changed_meanings(study, codebook):
        raise UserError(
            f"{changed[0]!r} has already been asked with other choices, or as another kind of question, "
            "or after another label. Give it a new key, or remove it and add it anew, "
            "so that the old answers are not read as answers to the new question."
        )


def changed_meanings(study: Study, codebook: Codebook) -> list[str]:
    """The columns whose keys have been asked before with another meaning."""
    round = study.round
    current = round.codebook.content.columns
    versions = [version.content for version in study.codebooks.filter(version__lte=round.codebook.version)]
    books = versions + _asked_of_models(study)
    changed = []
    for key, column in codebook.columns.items():
        if key in current and _sense(current[key]) == _sense(column):
            continue
        if any(key in old.columns and _sense(old.columns[key]) != _sense(column) for old in books):
            changed.append(key)
    return [key for key in changed if _is_answered(study, key) or _is_in_a_run(study, key)]


def _sense(column: Column) -> object:
    """A share of the texts with some label is not a share of all texts."""
    return column.meaning, column.question.only_if


def _is_answered(study: Study, key: str) -> bool:
    asking = [round for round in study.rounds.select_related("codebook") if key in round.codebook.content.columns]
    by_models = ModelLabel.with_staged.filter(labeller__study=study, values__has_key=key)
    return any(map(_has_begun, asking)) or by_models.exists()


def _is_in_a_run(study: Study, key: str) -> bool:
    """A run's replies may come in at any later time, from a job or from Batch files."""
    return any(key in codebook.columns for codebook in _asked_of_models(study))


def _in_use(study: Study, key: str) -> bool:
    return _is_answered(study, key) or _is_in_a_run(study, key) or study.items.filter(values__has_key=key).exists()


def _asked_of_models(study: Study) -> list[Codebook]:
    return [run.codebook for run in study.runs.filter(kind=Run.Kind.LABEL).only("study", "codebook_spec")]


def _record_new_worths(study: Study, old: Codebook, new: Codebook, user: User | None) -> None:
    for key, column in old.columns.items():
        if key in new.columns and (steps := changes.new_worths(column, new.columns[key])):
            audit.record(study, user, f"Changed what the steps of {key} are worth: {', '.join(steps)}")


def _reword(study: Study, version: CodebookVersion, codebook: Codebook, user: User | None) -> CodebookVersion:
    version.spec = codebook.to_dict()
    version.save(update_fields=["spec"])
    audit.record(study, user, f"Corrected the wording of codebook version {version.version}")
    mark_results_stale(study)
    return CodebookVersion.objects.get(pk=version.pk)


def _swap_version(round: Round, version: CodebookVersion) -> None:
    """Give a round that nobody has begun this version. It takes the old one's number, if no answer rests on that.

    The version is a new row all the same: that is how a rating page that is already open knows to reload.
    """
    old = round.codebook
    round.codebook = version
    round.save(update_fields=["codebook"])
    if not old.rounds.exists() and not round.study.labellers.exists():
        version.version = old.version
        old.delete()
        version.save(update_fields=["version"])


def state_of(round: Round, version: CodebookVersion) -> str:
    """Changes with what the codebook's page says of the next round."""
    return f"{round.number}-{version.content.digest}"


def discard_waiting(study: Study, user: User | None = None, seen: str = "") -> None:
    """Go back to the version that raters have. `seen` is the `state_of` the page that asked."""
    with writing():
        round, version = lock_round(study), newest(study)
        if version == round.codebook or seen not in ("", state_of(round, version)):
            raise Conflict("The codebook has changed since that page was opened, so nothing was discarded.")
        audit.record(study, user, f"Discarded codebook version {version.version}")
        version.delete()


def open_round(study: Study, size: int | None = None, user: User | None = None, seen: str = "") -> Round:
    """Start a round on the newest version, over all texts or a random sample of `size`.

    `seen` is the `state_of` the page that asked.
    """
    seed = rounds.seed_or_new(None)

    def make_plan(current: Round) -> tuple[Layout, Strata | None, int]:
        _check_may_open(current, seen)
        layout = rounds.layout_of_all(study, seed)
        if size is None:
            return layout, None, 0
        strata = Strata(study, default_options(study).by, rounds.seed_or_new(None))
        strata.read_for_new_round(layout.order)
        minimum = sampling.allocate(strata, size, None)
        return strata.layout(), strata, minimum

    with rearranging.planned(study, make_plan) as (current, (layout, strata, minimum)):
        _check_may_open(current, seen)
        version = newest(study)
        round = rounds.start_round(study, version, current.raters, seed, layout)
        audit.record(study, user, f"Opened round {round.number}, on codebook version {version.version}")
        if strata:
            sampling.record_draw(round, strata, minimum, user)
    round.refresh_from_db()
    return round


def _check_may_open(current: Round, seen: str) -> None:
    if seen not in ("", state_of(current, newest(current.study))):
        raise Conflict(
            "The round or the codebook has changed since that page was opened, so no round was opened. "
            f"Raters are on round {current.number}."
        )
    if not _has_begun(current):
        raise UserError(f"Nobody has begun round {current.number} yet, so there is no need for another.")


def _has_begun(round: Round) -> bool:
    # A rater whose hold has expired may still have the old form open, or a rating waiting to be sent.
    met = (Hold.objects, Trial.objects, Rating.objects)
    return bool(round.last_ticket) or any(rows.filter(round=round).exists() for rows in met)
