import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from analysis.exports import TABLES
from analysis.management.options import AnalysisCommand
from labeling import audit
from labeling.errors import UserError
from labeling.exports.release import release_zip
from labeling.files.saving import write_file
from labeling.files.writers import FORMATS
from labeling.jobs import rearranging
from labeling.studies.managing import find_study
from labeling.tables.units import default_options


class Command(AnalysisCommand):
    help = "Write one of a study's tables, or its dataset release."

    def add_arguments(self, parser: CommandParser) -> None:
        names = [*TABLES, "release"]
        parser.add_argument("study", metavar="STUDY")
        parser.add_argument("table", metavar="TABLE", choices=names, help=f"one of: {', '.join(names)} (a zip)")
        parser.add_argument("-o", "--output", metavar="FILE", type=Path, help="(default: standard output)")
        parser.add_argument("--format", choices=FORMATS, help="(default: the file's ending, else csv)")
        parser.add_argument(
            "--excel", action="store_true", help="start a CSV with the mark that Excel needs for accents"
        )
        parser.add_argument("--backgrounds", action="store_true", help="put the raters' backgrounds in a release")
        self.add_analysis_options(parser)

    def handle(self, *args: Any, table: str, output: Path | None, **given: Any) -> None:
        study = find_study(given["study"])
        options = self.analysis_options(given, study)
        output = None if output == Path("-") else output
        if given["backgrounds"] and table != "release":
            raise UserError("Only a release takes --backgrounds. They are also the table raters.")
        with rearranging.snapshot(study):
            if table == "release":
                if given["format"] or options != default_options(study):
                    raise UserError("A release is a zip of the whole study, so it takes no format or analysis option.")
                format, pieces, warnings = "zip", release_zip(study, backgrounds=given["backgrounds"]), []
            else:
                format = given["format"] or _format_of(output)
                made = TABLES[table].make(study, options)
                pieces, warnings = made.write(format, excel=given["excel"]), made.warnings
            _write(output, pieces, format)
        audit.record(study, None, f"Exported {table} as {format}")
        self.warn(warnings, simulated=study.has_simulated_ratings())


def _format_of(output: Path | None) -> str:
    ending = output.suffix.lower().removeprefix(".") if output else ""
    if ending in ("json", "xls", "tsv", "zip", "gz", "ods"):
        raise UserError(f"Tables are not written as .{ending}. End the file's name with one of: {', '.join(FORMATS)}.")
    return ending if ending in FORMATS else "csv"


def _write(output: Path | None, pieces: Iterable[bytes], format: str) -> None:
    if output:
        write_file(output, pieces)
    elif format not in ("csv", "jsonl") and sys.stdout.isatty():
        raise UserError(f"A {format} file cannot be read on the screen. Name a file with -o.")
    else:
        sys.stdout.buffer.writelines(pieces)
        sys.stdout.buffer.flush()
