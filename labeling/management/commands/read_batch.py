from contextlib import ExitStack
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from labeling.jobs import runner
from labeling.management.base import ProductCommand
from labeling.runs import batch_api, lifecycle
from labeling.studies.managing import find_study


class Command(ProductCommand):
    help = "Read the output and error files of an OpenAI Batch into their run."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("study", metavar="STUDY")
        parser.add_argument("files", metavar="FILE", type=Path, nargs="+")

    def handle(self, *args: Any, files: list[Path], **options: Any) -> None:
        with ExitStack() as stack:
            opened = [(path.name, stack.enter_context(path.open("rb"))) for path in files]
            found = batch_api.read_results(find_study(options["study"]), opened)
        for run in found:
            self.stdout.write(
                f"Run {run.number}: {runner.run_now(lifecycle.start(run, None, foreground=True)).message}"
            )
