from typing import Any

from django.core.management.base import CommandParser

from analysis.management.options import ReportCommand
from labeling import audit
from labeling.studies.managing import find_study


class Command(ReportCommand):
    help = "Write a study's report, with its figures and tables, to a folder."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("study", metavar="STUDY")
        self.add_report_options(parser)

    def handle(self, *args: Any, **given: Any) -> None:
        study = find_study(given["study"])
        self.write_report(study, given)
        audit.record(study, None, "Exported a report with the texts and ratings")
