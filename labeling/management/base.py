"""What Trigpoint's commands share."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from django.core.management.base import BaseCommand, CommandError
from django.db import InterfaceError, OperationalError

from labeling.db import READ_ONLY, is_read_only
from labeling.errors import UserError
from labeling.jobs.runner import DISK_FULL, is_disk_full
from labeling.models import Job


class ProductCommand(BaseCommand):
    """Turns a user's mistake into a message and a non-zero exit. `trigpoint --help` lists these commands."""

    requires_system_checks: list[str] = []
    suppressed_base_arguments = {
        "--version",
        "--verbosity",
        "--settings",
        "--pythonpath",
        "--traceback",
        "--no-color",
        "--force-color",
    }

    def execute(self, *args: Any, **options: Any) -> str | None:
        try:
            return super().execute(*args, **options)
        except UserError as error:
            raise CommandError(str(error)) from error
        except Exception as error:
            if is_disk_full(error):
                raise CommandError(DISK_FULL) from error
            if is_read_only(error):
                raise CommandError(READ_ONLY) from error
            if isinstance(error, OperationalError | InterfaceError):
                raise CommandError(f"Trigpoint cannot use its database: {str(error).strip()}") from error
            if isinstance(error, OSError) and error.filename:
                raise CommandError(f"{error.filename}: {error.strerror}") from error
            raise

    def tell(self, message: str) -> None:
        """Progress and warnings go to standard error, in plain type."""
        self.stderr.write(message, style_func=str)


@contextmanager
def progress_bar() -> Iterator[Callable[[Job], None] | None]:
    """Gives the `on_progress` of `runner.run_now`. It draws only on a terminal."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Starting", total=None)
        yield lambda job: bar.update(
            task, description=escape(job.message or job.title), completed=job.done, total=job.total or None
        )
