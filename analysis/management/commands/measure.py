from dataclasses import replace
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from analysis.measures import measuring
from analysis.measures.warnings import NO_PIPELINE
from analysis.text import catalogue
from analysis.text.entities import install_command
from analysis.text.tokens import KINDS, read_stop_words
from labeling.files.encodings import decode
from labeling.jobs import runner
from labeling.management.base import ProductCommand, progress_bar
from labeling.studies.managing import find_study
from labeling.tables.subsets import Subset


class Command(ProductCommand):
    help = "Take the automatic measures of a study's texts. Run again after a stop, it goes on where it was."

    def add_arguments(self, parser: CommandParser) -> None:
        add, every = parser.add_argument, ",".join(catalogue.selectable())
        add("study", metavar="STUDY")
        add("--only", metavar="MEASURE,...", default=every, help=f"(default: {', '.join(catalogue.selectable())})")
        add("--tokens", choices=KINDS, default="words", help="runs of letters (default), or what lies between spaces")
        add("--stop-words", metavar="FILE", type=Path, help="words that uniqueness passes over (default: spaCy's)")
        add("--language", metavar="CODE", default="", help="count only the texts in this language, such as en")
        add("--pipeline", metavar="NAME", default="", help="spaCy's, or `gazetteer` (default: en_core_web_sm)")

    def handle(self, *args: Any, stop_words: Path | None, **given: Any) -> None:
        study, only = find_study(given["study"]), given["only"].lower().replace(",", " ").split()
        settings = measuring.Settings(
            only, given["tokens"], language=given["language"].lower(), pipeline=given["pipeline"]
        )
        if stop_words:
            words = read_stop_words(decode(stop_words.read_bytes(), stop_words.name))
            settings = replace(
                settings, stop_words=list(words), stop_words_name=f"{stop_words.name} ({len(words):,} words)"
            )
        with progress_bar() as on_progress:
            job = runner.run_now(measuring.start(study, settings, foreground=True), on_progress)
        # Only here, since the command names this installation's Python, which a page or a report must not.
        problems = [f"{each} Run: {install_command()}" if each == NO_PIPELINE else each for each in job.problems]
        for warning in [*problems, *_warnings(Subset(study), only, has_named_pipeline=bool(problems))]:
            self.tell(f"Warning: {warning}")
        self.stdout.write(job.message)


def _warnings(subset: Subset, only: list[str], *, has_named_pipeline: bool) -> list[str]:
    from analysis.measures.frames import measured_texts
    from analysis.mentions.frames import searched_texts

    if only == ["mentions"]:
        return searched_texts(subset).warnings
    warnings = []
    for message, cause in measured_texts(subset).warnings:
        if cause == "languages":
            warnings.append(f"{message} Add --language en, or another code.")
        elif cause != "gazetteer" or not has_named_pipeline:
            warnings.append(message)
    return warnings
