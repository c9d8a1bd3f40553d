"""The site's own background jobs. See `labeling.jobs.registry`."""

from annotation_site.keeping import deleting
from labeling.jobs.registry import KINDS, JobKind

KINDS[deleting.KIND] = JobKind(deleting.run_unit)
