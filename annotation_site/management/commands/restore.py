from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from annotation_site.backups import restore
from labeling.management.base import ProductCommand
from labeling.models import Study


class Command(ProductCommand):
    help = "Load a backup into this site, on SQLite or PostgreSQL."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", metavar="FILE", type=Path)
        parser.add_argument("--overwrite", action="store_true", help="replace the site's data, after backing it up")

    def handle(self, *args: Any, file: Path, overwrite: bool, **options: Any) -> None:
        if kept := restore(file, overwrite=overwrite):
            self.tell(f"The data that was replaced is kept as {kept}")
        studies = ", ".join(Study.objects.order_by("slug").values_list("slug", flat=True))
        self.stdout.write(f"Restored {file}. Studies: {studies or 'none'}.")
