from typing import Any

from labeling.management.importing import ImportCommand
from labeling.services.importing import ImportOptions


class Command(ImportCommand):
    help = "Add texts to a study from files."

    def handle(self, *args: Any, **options: Any) -> None:
        self.run_import(ImportOptions("texts"), options)
