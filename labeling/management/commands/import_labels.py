from typing import Any

from django.core.management.base import CommandParser

from labeling.imports.importing import ImportOptions
from labeling.management.importing import ImportCommand


class Command(ImportCommand):
    help = "Add ratings made elsewhere, or a model's labels, from files."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--model", metavar="NAME", help="these are the labels of this model, not people's ratings")
        parser.add_argument("--random-sample", action="store_true", help="the rated texts were drawn at random")
        parser.add_argument(
            "--blanks", choices=["no", "missing"], default="", help="what an empty cell means in a label's column"
        )

    def handle(self, *args: Any, **options: Any) -> None:
        kind = "ratings" if options["model"] is None else "model_labels"
        chosen = {name: options[name] for name in ("random_sample", "blanks")}
        self.run_import(ImportOptions(kind, model=options["model"] or "", **chosen), options)
