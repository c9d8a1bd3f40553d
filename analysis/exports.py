"""The one list of tables. To add one, write a function from a `Subset` to a `Table`, and list it here.

The function's name is the table's, and the first line of its docstring describes it to users.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from analysis.adjusted.stored import adjusted
from analysis.changes.stored import changes
from analysis.entities.listing import entities
from analysis.findings import tables as findings
from analysis.group_words.stored import group_words
from analysis.keywords import tables as keywords
from analysis.measures import tables as measures
from analysis.mentions import tables as mentions
from analysis.perspectives.stored import perspectives, perspectives_for_report
from analysis.straying.stored import straying, straying_contrasts
from labeling.access import ADMIN
from labeling.exports import explanations, labels, raters, runs
from labeling.jobs import rearranging
from labeling.models import Study
from labeling.tables.options import Options
from labeling.tables.subsets import Subset
from labeling.tables.table import Table

ONLY_ADMINS = "Raters' backgrounds are personal data, so only the study's admins can download them."


@dataclass(frozen=True)
class Export:
    function: Callable[[Subset], Table]
    has_every_model: bool = False  # unless some are named. Any other table that uses model labels must be told whose.
    is_about_raters: bool = False  # Only admins get it, from the rater dashboard.
    needs_backgrounds: bool = False  # The page lists it only if some rater has one.
    needs_words: bool = False  # The page lists it only if the study has highlights or free text.
    is_personal: bool = False  # Only admins get it.
    for_researchers: Callable[[Subset], Table] | None = None  # in its place, if only admins may see all of it
    warning: str = ""  # shown beside its name

    @property
    def name(self) -> str:
        return self.function.__name__

    @property
    def description(self) -> str:
        return (self.function.__doc__ or "").partition("\n")[0]

    def is_for(self, role: str) -> bool:
        return role == ADMIN or not self.is_personal

    def make(self, study: Study, options: Options | None = None, role: str = ADMIN) -> Table:
        rearranging.finish(study)
        subset = Subset(study, options)
        table = (self.for_researchers if self.for_researchers and role != ADMIN else self.function)(subset)
        table.warnings = list(dict.fromkeys([*table.warnings, *subset.warnings]))
        return table


EXPORTS = [
    Export(labels.texts),
    Export(labels.ratings),
    Export(labels.majority),
    Export(labels.merged, warning="not the corrected estimates"),
    Export(labels.agreement),
    Export(labels.model_labels, has_every_model=True),
    Export(labels.rating_history),
    Export(labels.skips),
    Export(explanations.highlights, has_every_model=True, needs_words=True),
    Export(explanations.highlight_agreement, needs_words=True),
    Export(explanations.free_answers, needs_words=True),
    Export(raters.raters, needs_backgrounds=True, is_personal=True),
    Export(findings.hypotheses),
    Export(findings.contrasts),
    Export(findings.checks),
    Export(findings.prevalence),
    Export(findings.tests),
    Export(changes),
    Export(adjusted),
    Export(perspectives, needs_backgrounds=True, for_researchers=perspectives_for_report),
    Export(findings.accounting),
    Export(findings.model_check, has_every_model=True),
    Export(runs.model_failures),
    Export(runs.model_replies),
    Export(measures.measures),
    Export(measures.country_means),
    Export(measures.correlations),
    Export(measures.measure_gaps),
    Export(entities),
    Export(mentions.mentions),
    Export(mentions.representation),
    Export(mentions.representation_splits),
    Export(straying),
    Export(straying_contrasts),
    Export(keywords.keywords),
    Export(group_words),
    Export(raters.rater_quality, is_about_raters=True),
    Export(raters.time_worked, is_about_raters=True),
]
TABLES = {export.name: export for export in EXPORTS if not export.is_about_raters}
RATER_TABLES = {export.name: export for export in EXPORTS if export.is_about_raters}


def table_file(
    study: Study, name: str, options: Options | None, role: str, format: str, *, excel: bool = False
) -> Iterator[bytes]:
    return (TABLES | RATER_TABLES)[name].make(study, options, role).write(format, excel=excel)
