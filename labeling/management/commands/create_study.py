from typing import Any

from django.core.management.base import CommandParser

from labeling.codebook.toml_file import DEFAULT, built_in_codebooks, load_codebook
from labeling.management.base import ProductCommand
from labeling.studies.managing import UNIT_FIELDS, create_study


class Command(ProductCommand):
    help = "Create a study."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("study", metavar="STUDY", help="a short name, used in commands and addresses")
        names = ", ".join(built_in_codebooks())
        parser.add_argument("--codebook", metavar="FILE|NAME", default=DEFAULT, help=f"a TOML file, or one of: {names}")
        parser.add_argument("--raters", type=int, default=3, help="raters per text (default: 3)")
        parser.add_argument("--name", default="", help="the title that pages show")
        parser.add_argument("--show-place", action="store_true", help="show raters the name of each text's place")
        parser.add_argument("--seed", type=int, help="for the order in which raters get the texts")
        unit = parser.add_argument_group("for other units than places")
        for name, meaning in UNIT_FIELDS.items():
            metavar = "COLUMN" if name.endswith("column") else "WORD"
            unit.add_argument(f"--{name.replace('_', '-')}", metavar=metavar, default="", help=meaning)

    def handle(self, *args: Any, **options: Any) -> None:
        settings = {name: options[name] for name in ("name", "raters", "show_place", "seed", *UNIT_FIELDS)}
        study = create_study(options["study"], load_codebook(options["codebook"]), **settings)
        self.stdout.write(f"Created the study {study.slug}.")
