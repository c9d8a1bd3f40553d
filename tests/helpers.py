"""Shortcuts for building a study in a test."""

from django.contrib.auth.models import User
from django.test import Client

from labeling.models import Batch, Job, Member, Text
from labeling.services import jobs, rounds


def add_texts(study, count, **fields):
    """Publish `count` plain texts, with ids t0, t1..."""
    start = study.texts.count()
    batch = Batch.objects.create(study=study, kind="texts")
    texts = Text.objects.bulk_create(
        Text(study=study, batch=batch, key=f"t{n}", **{"body": f"Text number {n}.", **fields})
        for n in range(start, start + count)
    )
    rounds.publish(batch)
    return texts


def add_member(study, name, role="rater"):
    user = User.objects.create_user(f"{study.slug}-{name}")
    return Member.objects.create(study=study, user=user, name=name, role=role)


def client_for(member):
    client = Client()
    client.force_login(member.user, backend="django.contrib.auth.backends.ModelBackend")
    return client


def run_jobs():
    """Do what a worker would. A job that fails is left failed, for the test to look at."""
    while job := Job.objects.filter(state="running").order_by("pk").first():
        try:
            jobs.run_now(job)
        except ValueError:
            job.refresh_from_db()
            assert job.state != "running"
