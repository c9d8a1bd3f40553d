from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from labeling.llm.designs import built_in_designs, design_source
from labeling.management.model_runs import RunCommand
from labeling.models import Study
from labeling.models.runs import Run
from labeling.runs import lifecycle


class Command(RunCommand):
    help = "Have a model write a study's texts, from a design."

    def add_arguments(self, parser: CommandParser) -> None:
        names = ", ".join(built_in_designs())
        parser.add_argument("--design", metavar="FILE|NAME", required=True, help=f"a TOML file, or one of: {names}")
        super().add_arguments(parser)

    def set_up(self, study: Study, model: str, options: dict[str, Any]) -> Run:
        design = options["design"]
        return lifecycle.generation(study, design_source(design), Path(design).name, model, options["set"])
