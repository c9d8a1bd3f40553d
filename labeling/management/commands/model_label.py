from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from labeling.llm.designs import read_text
from labeling.llm.prompts import labelling_prompt
from labeling.llm.settings import REPLY_FORMATS
from labeling.management.model_runs import RunCommand
from labeling.models import Study
from labeling.models.runs import Run
from labeling.runs import lifecycle
from labeling.studies.managing import find_study


class Command(RunCommand):
    help = "Have a model label a study's texts, with the raters' codebook."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--prompt", metavar="FILE", type=Path, help="in place of the one built from the codebook")
        parser.add_argument("--show-prompt", action="store_true", help="print the codebook's prompt; send nothing")
        parser.add_argument("--reply-format", choices=REPLY_FORMATS, help="the strictest structured output to ask for")

    def handle(self, *args: Any, **options: Any) -> None:
        if options["show_prompt"]:
            self.stdout.write(labelling_prompt(find_study(options["study"]).codebook))
        else:
            super().handle(*args, **options)

    def set_up(self, study: Study, model: str, options: dict[str, Any]) -> Run:
        return lifecycle.labelling(study, options["prompt"] and read_text(options["prompt"]), model, options["set"])
