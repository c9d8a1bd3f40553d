from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from analysis.hypotheses import recording
from analysis.hypotheses.preregistration import preregistration
from analysis.hypotheses.stating import Stating
from labeling.errors import UserError
from labeling.files.encodings import decode
from labeling.files.saving import write_file
from labeling.management.base import ProductCommand
from labeling.studies.managing import find_study

MAX_BYTES = 1_000_000


class Command(ProductCommand):
    help = "Record a study's hypotheses. Those that the file no longer has are withdrawn."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("study", metavar="STUDY")
        parser.add_argument("file", metavar="FILE", type=Path, nargs="?", help="TOML; without it, they are only listed")
        parser.add_argument("--preregistration", metavar="FILE", type=Path, help="also write the plan, as Markdown")

    def handle(self, *args: Any, file: Path | None, **given: Any) -> None:
        study = find_study(given["study"])
        if file:
            if file.stat().st_size > MAX_BYTES:
                raise UserError(f"{file.name} is over 1 MB, too large for hypotheses.")
            stated = Stating(study).from_toml(decode(file.read_bytes(), file.name), file.name)
            done = recording.replace_all(study, stated)
            self.tell(f"Recorded: {done['recorded']}. Unchanged: {done['unchanged']}. Withdrawn: {done['withdrawn']}.")
        for number, each in enumerate(recording.standing(study), start=1):
            self.stdout.write(f"{number}. {each.statement}")
        if given["preregistration"]:
            write_file(given["preregistration"], [preregistration(study).encode()])
