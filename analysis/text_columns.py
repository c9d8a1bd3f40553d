"""The measures, as columns of the texts. See `labeling.tables.measured`."""

from analysis.measures import columns
from labeling.tables.measured import MEASURERS, Measurer

MEASURERS.append(Measurer(columns.NAMES, columns.columns_of, columns.unmeasured_warning))
