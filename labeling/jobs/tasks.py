from celery import shared_task
from django.db import connection

from labeling.jobs import runner


@shared_task(name="labeling.run_unit")
def run_unit(unit_id: int) -> None:
    try:
        runner.run_unit(unit_id)
    finally:
        connection.close()
