from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture(scope="session")
def shared():
    """Find a file of the public data that sits beside the checkout, or skip."""

    def find(name):
        if not (SHARED / name).exists():
            pytest.skip(f"../shared/{name} is absent; that data is not part of the project")
        return SHARED / name

    return find


@pytest.fixture
def study(db):
    from labeling.services.studies import create_study

    return create_study("study", seed=1)


@pytest.fixture
def as_admin(study):
    """A client signed in as an admin of `study`."""
    from tests.helpers import add_member, client_for

    return client_for(add_member(study, "admin", "admin"))
