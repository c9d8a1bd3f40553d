"""From a job's stored kind to its code. Each app lists its kinds in its own `job_kinds` module.

A kind is only a name, so the code can move. It is stored with every job, so it can never change.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

from django.utils.module_loading import autodiscover_modules

from labeling.errors import UserError
from labeling.jobs.leases import Work
from labeling.models import Job, Study


def _nothing(_: object) -> None:
    pass


@dataclass(frozen=True)
class JobKind:
    # Does one unit. It runs again after a crash, so it resumes or starts afresh. A `UserError` fails the job.
    run_unit: Callable[[Work], None]
    # Called once, in the transaction that completes the last unit.
    finish: Callable[[Job], None] = _nothing
    # Clears up after the job has failed or been cancelled.
    abandon: Callable[[Job], None] = _nothing
    # Called for each study every few seconds, to start such a job if one is due.
    upkeep: Callable[[Study], object] = _nothing


KINDS: dict[str, JobKind] = {}
# Likewise, from a stored rearrangement's kind to the function that takes its `rearranging.Steps`.
REARRANGEMENTS: dict[str, Callable[[Any], None]] = {}


@cache
def all_kinds() -> dict[str, JobKind]:
    autodiscover_modules("job_kinds")
    return KINDS


def kind_of(job: Job) -> JobKind:
    if job.kind not in all_kinds():
        raise UserError(f"This worker does not know jobs of the kind {job.kind!r}. Upgrade it, then resume the job.")
    return all_kinds()[job.kind]
