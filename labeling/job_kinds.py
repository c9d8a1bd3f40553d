"""This app's background jobs. See `labeling.jobs.registry`."""

from labeling.crowd.quality import QUALITY
from labeling.imports import corrections, importing, indexing, removing
from labeling.jobs import rearranging
from labeling.jobs.registry import KINDS, REARRANGEMENTS, JobKind
from labeling.rating import agreement, reseating
from labeling.rating.highlight_agreement import HIGHLIGHT_AGREEMENT
from labeling.runs import adding, lifecycle, sending

KINDS[importing.KIND] = JobKind(importing.run_unit, abandon=importing.abandon)
KINDS[indexing.KIND] = JobKind(indexing.run_unit, upkeep=indexing.keep_current)
KINDS[lifecycle.KIND] = JobKind(sending.run_unit, abandon=sending.abandon)
KINDS[adding.KIND] = JobKind(adding.run_unit)
KINDS[agreement.AGREEMENT.kind] = JobKind(agreement.AGREEMENT.run_unit, upkeep=agreement.keep_current)
KINDS[HIGHLIGHT_AGREEMENT.kind] = JobKind(HIGHLIGHT_AGREEMENT.run_unit)
KINDS[QUALITY.kind] = JobKind(QUALITY.run_unit)
KINDS[rearranging.KIND] = JobKind(rearranging.run_unit, upkeep=rearranging.keep_going)

REARRANGEMENTS[reseating.RESEAT] = reseating.carry_out_reseat
REARRANGEMENTS[reseating.LAY_OUT] = reseating.carry_out_layout
REARRANGEMENTS[reseating.TAKE_IN] = reseating.carry_out_take_in
REARRANGEMENTS[corrections.KIND] = corrections.carry_out
REARRANGEMENTS[reseating.UNDO] = removing.carry_out
