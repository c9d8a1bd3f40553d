import csv
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from django.core.management import call_command

from tests.helpers import add_member, add_texts, rate
from tests.site import Site

MANUAL = (Path(__file__).parents[2] / "docs/api.md").read_text()
MAKE_TOKEN = (
    "from django.contrib.auth.models import User; from labeling.studies.accounts import create_token;"
    "print(create_token(User.objects.create_superuser('admin')))"
)


@pytest.fixture
def site(request, tmp_path):
    """On PostgreSQL and Redis where the tests are given them."""
    servers = {}
    if os.environ.get("TEST_DATABASE_URL"):
        servers["DATABASE_URL"] = request.getfixturevalue("empty_postgres")
        servers["CELERY_BROKER_URL"] = os.environ.get("TEST_CELERY_BROKER_URL", "")
    with Site(tmp_path, **servers) as site:
        site.token = site.run("shell", "-v0", "-c", MAKE_TOKEN).strip()
        yield site.serve("--processes", 1)
    assert "Traceback" not in site.log, site.log


def test_the_manuals_script_runs_a_whole_study(site):
    script = re.search(r"```python\n(.*?)```", MANUAL, re.S)[1]
    environment = site.env | {"SITE": site.url, "TOKEN": site.token, "NO_PROXY": "127.0.0.1"}
    subprocess.run([sys.executable, "-c", script], cwd=site.home, env=environment, check=True, timeout=300)
    rows = list(csv.DictReader((site.home / "majority.csv").read_text().splitlines()))
    assert [(row["country"], row["n_raters"], row["trade"]) for row in rows] == [
        (country, "3", "1" if country in ("NG", "KE") else "0") for country in ("NG", "KE", "SN", "DE", "FR", "PL")
    ]
    assert "simulated" in (site.home / "report.html").read_text()


def test_schemathesis_finds_no_server_error(site):
    site.run("shell", "-c", "from labeling.demo import create_demo; create_demo()")
    (site.home / "schemathesis.toml").write_text('[parameters]\n"path.slug" = "demo"\n')
    options = "--checks not_a_server_error --seed 1 --phases examples,fuzzing --mode all --request-timeout 120"
    options += f" --max-examples {os.environ.get('SCHEMATHESIS_EXAMPLES', 12)} --suppress-health-check all"
    command = [Path(sys.executable).parent / "st", "run", f"{site.url}/api/v1/schema/", *options.split()]
    command += ["-H", f"Authorization: Token {site.token}", "--url", site.url]
    done = subprocess.run(
        command, cwd=site.home, env=site.env | {"NO_PROXY": "127.0.0.1"}, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout[-6000:] + site.log[-3000:]
    assert int(re.search(r"Tested: (\d+)", done.stdout)[1]) > 20


def test_lists_come_in_pages_and_leave_nothing_out(study, as_admin):
    add_texts(study, 5, region="Asia")
    rate(add_member(study, "rater1"), "joy")
    address, rows = "/api/v1/studies/study/texts/?limit=2", []
    while address:
        page = as_admin.get(address).json()
        address, rows = page["next"], rows + page["results"]
    assert [(row["id"], row["region"]) for row in rows] == [(f"t{n}", "Asia") for n in range(5)]
    (label,) = as_admin.get("/api/v1/studies/study/labels/").json()["results"]
    assert (label["rater"], label["values"]["joy"]) == ("rater1", 1)
    assert study.audit_entries.filter(action="Listed the texts through the API").count() == 1


@pytest.mark.parametrize("name", ["texts", "labels", "jobs", "reports"])
def test_an_empty_study_has_empty_lists(as_admin, name):
    assert as_admin.get(f"/api/v1/studies/study/{name}/").json()["results"] == []


def test_a_request_cannot_name_a_codebook_file_on_the_server(admin_client, tmp_path):
    (tmp_path / "book.toml").write_text('[[questions]]\nkey = "a"\nkind = "many"\nlabels = ["b"]')
    body = {"slug": "new", "codebook": str(tmp_path / "book.toml")}
    assert admin_client.post("/api/v1/studies/", body, content_type="application/json").status_code == 400


def test_the_schema_is_valid_and_its_page_lists_every_route(client, db, tmp_path):
    from drf_spectacular.management.commands.spectacular import Command

    call_command(Command(), "--validate", "--fail-on-warn", "--format=openapi-json", "--file", tmp_path / "schema")
    paths, page = json.loads((tmp_path / "schema").read_text())["paths"], client.get("/api/v1/docs/").text
    assert "/api/v1/studies/{slug}/ratings/" in paths
    assert [path for path in paths if path not in page] == []
