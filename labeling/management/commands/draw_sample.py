from typing import Any

from django.core.management.base import CommandParser

from labeling.management.base import ProductCommand
from labeling.rating import sampling
from labeling.studies.managing import find_study
from labeling.tables.table import Table


class Command(ProductCommand):
    help = "Draw the random sample of texts that raters get, or change its size."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("study", metavar="STUDY")
        parser.add_argument("--size", type=int, required=True, help="of the whole sample, earlier draws included")
        parser.add_argument("--seed", type=int)
        parser.add_argument("--by", metavar="COLUMN", default="", help="the groups (default: the study's, else region)")
        most = sampling.GROUP_MINIMUM
        parser.add_argument("--minimum", type=int, help=f"for each group (default: {most}, or what the size allows)")

    def handle(self, *args: Any, size: int, **options: Any) -> None:
        choices = {name: options[name] for name in ("seed", "by", "minimum")}
        draw = sampling.draw_sample(find_study(options["study"]), size, **choices)
        columns = ["group", "wave", "unlabelled", "picked", "texts", "before", "drawn"]
        table = Table(columns, [[stratum[name] for name in columns] for stratum in draw.strata])
        self.stdout.write(b"".join(table.write("csv")).decode(), ending="")
        self.tell(f"The sample now has {size:,} texts, drawn with seed {draw.seed}.")
        if warning := sampling.warning(draw):
            self.tell(warning)
