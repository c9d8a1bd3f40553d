"""This app's background jobs. See `labeling.jobs.registry`."""

from labeling.crowd import quality
from labeling.imports import importing
from labeling.jobs.registry import KINDS, JobKind
from labeling.rating import agreement
from labeling.runs import lifecycle, sending

KINDS[importing.KIND] = JobKind(importing.run_unit, abandon=importing.abandon)
KINDS[lifecycle.KIND] = JobKind(sending.run_unit, abandon=sending.abandon)
KINDS[agreement.KIND] = JobKind(agreement.run_unit, upkeep=agreement.refresh)
KINDS[quality.KIND] = JobKind(quality.run_unit)
