"""Kill things while people rate and jobs run, then count what was lost.

    python -m benchmarks.faults sqlite
    python -m benchmarks.faults postgres        two web servers and two workers, on throw-away PostgreSQL and Redis
    python -m benchmarks.faults disk FOLDER     FOLDER is on a file system of about 60 MB that may be filled

It kills only processes that it started, and exits non-zero if anything is lost or doubled.
"""

import random
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import psutil
import requests

from benchmarks import harness
from benchmarks.harness import Person, in_parallel
from tests.site import Site, eventually

TEXTS, RATERS, FAULTS, IMPORT_SIZE = 6000, 10, 16, 15_000
SERVICES = Path(__file__).parents[1] / "scripts" / "services.sh"
Ticks = dict[tuple[str, str], set[str]]


def until_answered(action: Callable[[], Any]) -> Any:
    """Try again as the rating page does: after a lost connection or a 5xx, and never after a refusal."""
    for _ in range(300):
        try:
            return action()
        except requests.RequestException as error:
            if error.response is not None and error.response.status_code < 500:
                raise
            time.sleep(0.3)
    raise TimeoutError("The site did not come back.")


def keep_rating(rater: Person, over: threading.Event, acknowledged: Ticks) -> None:
    turn = until_answered(lambda: rater.ask("next/", {}, {}))
    while turn["state"] == "text" and not over.wait(0.1):
        text, answers = turn["text"].split()[0], harness.some_answers()
        turn = until_answered(partial(rater.submit, turn, answers))
        acknowledged[text, rater.name] = {label for labels in answers.values() for label in labels}


def check_ratings(site: Site, acknowledged: Ticks) -> None:
    rows = site.table("study", "rating_history")
    stored = {(row["id"], row["rater"]): {key for key in harness.CODEBOOK.columns if row[key] == "1"} for row in rows}
    lost = sum(stored.get(key) != ticks for key, ticks in acknowledged.items())
    fourth = sum(count > 3 for count in Counter(text for text, _ in stored).values())
    print(
        f"{len(acknowledged):,} ratings acknowledged: {lost} lost, {len(rows) - len(stored)} doubled, {fourth} fourth"
    )
    assert (stored, len(rows), fourth) == (acknowledged, len(stored), 0)


def kill(site: Site, word: str) -> None:
    """kill -9 every process under `serve` that has this word in its command."""
    for process in site.processes():
        with suppress(psutil.Error):
            if word in process.cmdline():
                process.kill()


def new_study(site: Site) -> tuple[Person, list[Person]]:
    site.run("create_study", "study")
    site.run("import_texts", "study", harness.write_texts(site.home / "texts.csv", TEXTS))
    return harness.people(site, "study", "admin", 1)[0], harness.people(site, "study", "rater", RATERS)


def storm(sites: list[Site], faults: dict[str, Callable[[], object]], folder: Path) -> None:
    admin, raters = new_study(sites[0])
    for rater, site in zip(raters, cycle(sites)):
        rater.url = site.url
    over, acknowledged, dealt, n_imports = threading.Event(), Ticks(), Counter[str](), FAULTS // 4
    files = [harness.write_texts(folder / f"{n}.csv", IMPORT_SIZE, f"file{n}-") for n in range(n_imports)]

    def deal_faults() -> None:
        for n, name in enumerate(islice(cycle(faults), FAULTS)):
            if n % 4 == 0:
                until_answered(lambda n=n: admin.upload(files[n // 4]))
                until_answered(lambda: admin.call("POST", admin.api + "reports/"))
            time.sleep(random.uniform(1, 4))
            faults[name]()
            dealt[name] += 1
            time.sleep(3)

    def work(rater: Person | None) -> None:
        try:
            keep_rating(rater, over, acknowledged) if rater else deal_faults()
        finally:
            over.set()

    in_parallel(work, [None, *raters])

    def states() -> Counter[str]:
        jobs = until_answered(lambda: admin.call("GET", admin.api + "jobs/")).json()["results"]
        return Counter(job["message"] if job["state"] == "failed" else job["state"] for job in jobs)

    eventually(lambda: time.sleep(1) or not states()["running"], 600)
    n_texts = len(sites[0].table("study", "texts"))
    print(f"Faults: {dict(dealt)}\nJobs: {dict(states())}\nTexts: {n_texts:,} of {TEXTS + n_imports * IMPORT_SIZE:,}")
    check_ratings(sites[0], acknowledged)
    assert (set(states()), n_texts) == ({"done"}, TEXTS + n_imports * IMPORT_SIZE)


def on_sqlite(folder: Path) -> None:
    with Site(folder / "site").serve() as site:

        def kill_all() -> None:
            for process in [psutil.Process(site.server.pid), *site.processes()]:
                with suppress(psutil.Error):
                    process.kill()
            site.server.wait()
            time.sleep(0.5)
            site.serve()

        faults = {"worker": lambda: kill(site, "worker"), "web": lambda: kill(site, "granian"), "everything": kill_all}
        storm([site], faults, folder)


def on_postgres(folder: Path) -> None:
    def services(action: str) -> str:
        return subprocess.run([SERVICES, action, folder], check=True, stdout=subprocess.PIPE, text=True).stdout

    with ExitStack() as stack:
        urls = dict(line.removeprefix("TEST_").split("=") for line in services("start").split())
        stack.callback(services, "stop")
        (folder / "uploads").mkdir()
        sites = [Site(folder / name, TRIGPOINT_SECRET_KEY="only for a fault run", **urls) for name in "ab"]
        for site in sites:
            (site.home / "uploads").symlink_to(folder / "uploads")  # the one folder that machines share
            stack.enter_context(site.serve("--processes", 1))
        faults = {
            "workers": lambda: [kill(site, "worker") for site in sites],
            "web": lambda: kill(random.choice(sites), "granian"),
            "Redis": lambda: services("kill-redis"),
            "PostgreSQL": lambda: services("restart-postgres"),
        }
        storm(sites, faults, folder)


def on_a_full_disk(folder: Path) -> None:
    with tempfile.TemporaryDirectory(dir=sys.argv[2]) as small, Site(Path(small)).serve() as site:
        _, (rater, *_) = new_study(site)
        filler, acknowledged = Path(small, "filler"), Ticks()
        more = harness.write_texts(folder / "more.csv", IMPORT_SIZE, "more")

        def fill() -> None:
            with suppress(OSError), filler.open("ab", buffering=0) as file:
                for _ in range(2000):
                    file.write(bytes(100_000))

        Path(small, "spare").write_bytes(bytes(3_000_000))
        fill()
        Path(small, "spare").unlink()
        refused = site.attempt("import_texts", "study", more)
        print(f"An import with 3 MB free: {refused.stderr.strip()}")
        assert "disk is full" in refused.stderr
        fill()
        over, complaints = threading.Event(), Counter[str]()
        rater.hooks["response"] = [lambda reply, **_: None if reply.ok else complaints.update([reply.json()["detail"]])]
        rating = threading.Thread(target=keep_rating, args=(rater, over, acknowledged))
        rating.start()
        eventually(lambda: complaints.total() > 3, 120)
        before = len(acknowledged)
        filler.unlink()
        eventually(lambda: len(acknowledged) > before + 5)
        over.set()
        rating.join()
        print(f"A rater with nothing free: {dict(complaints)}")
        check_ratings(site, acknowledged)
        assert all("disk is full" in complaint for complaint in complaints)
        assert len(site.table("study", "texts")) == TEXTS
        code = (
            "from django.db import connection; print(connection.cursor().execute('PRAGMA integrity_check').fetchone())"
        )
        assert "('ok',)" in site.run("shell", "-c", code)


if __name__ == "__main__":
    runs = {"sqlite": on_sqlite, "postgres": on_postgres, "disk": on_a_full_disk}
    if not sys.argv[1:] or sys.argv[1] not in runs:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        runs[sys.argv[1]](Path(scratch))
