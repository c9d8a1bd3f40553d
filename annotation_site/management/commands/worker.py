import os
import signal
import threading
import warnings
from typing import Any

from django.core.management.base import CommandParser

from annotation_site.server.occupancy import working
from annotation_site.server.processes import exit_with_supervisor, switch_threads_often
from labeling.errors import UserError
from labeling.management.base import ProductCommand


class Command(ProductCommand):
    help = "Run background jobs. `serve` starts one worker itself."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--threads", type=int, default=8, help="units of work at once (default: 8)")

    def handle(self, *args: Any, threads: int, **options: Any) -> None:
        from celery.signals import worker_ready

        from annotation_site.celery import app, dispatch_forever

        if threads < 1:
            raise UserError("--threads must be at least 1.")
        exit_with_supervisor()
        switch_threads_often()
        if hasattr(os, "nice"):
            os.nice(10)  # raters come first

        def on_ready(**_: Any) -> None:
            # Jobs survive a sudden stop, so there is no need to wait hours for one to end.
            for number in (signal.SIGTERM, signal.SIGINT):
                signal.signal(number, lambda *_: os._exit(0))
            threading.Thread(target=dispatch_forever, daemon=True).start()

        worker_ready.connect(on_ready)
        os.environ.setdefault("CELERY_SKIP_CHECKS", "1")
        # That warning is about pickled messages, and only JSON is accepted here.
        warnings.filterwarnings("ignore", "You're running the worker with superuser")
        flags = ["--without-gossip", "--without-mingle", "--without-heartbeat", "--loglevel=WARNING"]
        with working():
            app.worker_main(["--quiet", "worker", "--pool=threads", f"--concurrency={threads}", *flags])
