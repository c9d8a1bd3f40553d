"""The Celery app, and the dispatcher that feeds it from the database."""

import logging
import os
import time

from celery import Celery

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "annotation_site.settings")
app = Celery("trigpoint", include=["labeling.jobs.tasks"])
app.config_from_object("django.conf:settings", namespace="CELERY")
logger = logging.getLogger(__name__)
TICK, UPKEEP_EVERY = 0.15, 5.0  # seconds


def dispatch_forever() -> None:
    from django.db import connection

    from labeling.jobs.dispatch import due_units, upkeep

    kept_at = 0.0
    while True:
        try:
            for unit_id in due_units():
                app.send_task("labeling.run_unit", [unit_id], ignore_result=True, retry=False)
            if time.monotonic() > kept_at + UPKEEP_EVERY:
                kept_at = time.monotonic()
                upkeep()
        except Exception as error:
            # The database or the broker is away. What is due stays recorded, so just try again.
            logger.warning("Could not hand out work (%s: %s). Trying again.", type(error).__name__, error)
            connection.close()
            time.sleep(2)
        time.sleep(TICK)
