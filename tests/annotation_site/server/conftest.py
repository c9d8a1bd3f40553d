import os

import pytest
import requests

from tests.site import Site


@pytest.fixture
def site(request, tmp_path):
    """A site with one study, on PostgreSQL where the tests are given it. It is not yet served."""
    database = (
        {"DATABASE_URL": request.getfixturevalue("empty_postgres")} if os.environ.get("TEST_DATABASE_URL") else {}
    )
    with Site(tmp_path, **database) as site:
        site.run("create_study", "study")
        site.api = f"{site.url}/api/v1/studies/study"
        yield site
    assert "Traceback" not in site.log, site.log


@pytest.fixture
def scripts(site):
    """Make a client with an API token for each name."""

    def make(role, *names):
        sessions = []
        for token in site.add_users("study", role, *names, token=True).values():
            session = requests.Session()
            session.trust_env, session.headers["Authorization"] = False, f"Token {token}"
            sessions.append(session)
        return sessions

    return make
