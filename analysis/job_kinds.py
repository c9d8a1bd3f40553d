"""This app's background jobs. See `labeling.jobs.registry`."""

from analysis.findings import stored_results
from analysis.measures import frequencies, measuring, stored_summaries
from analysis.mentions import corrections
from analysis.report import storing
from labeling.jobs.registry import KINDS, JobKind

KINDS[measuring.KIND] = JobKind(measuring.run_unit, finish=measuring.finish, abandon=measuring.abandon)
KINDS[frequencies.KIND] = JobKind(frequencies.run_unit)
KINDS[corrections.KIND] = JobKind(corrections.run_unit)
KINDS[storing.KIND] = JobKind(storing.run_unit, finish=storing.finish, abandon=storing.abandon)
KINDS[stored_results.KIND] = JobKind(stored_results.run_unit)
KINDS[stored_summaries.KIND] = JobKind(stored_summaries.run_unit)
