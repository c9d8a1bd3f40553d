"""How long raters wait while an admin changes a study of 300,000 texts with three simulated ratings each.

python -m benchmarks.busy_raters [--size 300000] [--only WORDS] [--folder KEPT]
"""

import argparse
import random
import re
import shutil
import sqlite3
import statistics
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from benchmarks import harness
from benchmarks.full_size import STATES, build, import_one_rating, reopened, wait_for_results, while_rating
from benchmarks.harness import Person, seconds
from tests.site import Site

PAGE = "/studies/study/"


class Admin:
    """Acts through the pages and the API."""

    def __init__(self, site: Site, person: Person, size: int) -> None:
        self.site, self.person = site, person
        self.more_texts = harness.write_texts(site.home / "more.csv", size, "n")
        self.more_ratings = harness.write_ratings(site.home / "more_ratings.csv", size, "n")
        rows = ((f"t{n}", random.choice("abc")) for n in range(size))
        self.columns = harness.write_csv(site.home / "columns.csv", ["id", "batch_name"], rows)

    def actions(self) -> dict[str, Callable[[], object]]:
        return {
            "Nothing": lambda: time.sleep(30),
            "Importing one rating, 20 times": lambda: [import_one_rating(self.person) for _ in range(20)],
            "Excluding a rater of a quarter of the texts": lambda: self.set_status("excluded"),
            "Letting them back in": lambda: self.set_status("active"),
            "Changing the raters per text": lambda: self.set_raters(5),
            "Importing as many texts again": lambda: self.upload(self.more_texts, "texts"),
            "Importing three ratings for each": lambda: self.upload(self.more_ratings, "ratings"),
            "Undoing the ratings": self.undo,
            "Undoing the texts": self.undo,
            "Importing a column": lambda: self.upload(self.columns, "columns"),
            "Opening a round": lambda: self.post("codebook/round/"),
            "Drawing a sample": lambda: self.person.call("POST", self.person.api + "draws/", json={"size": 10_000}),
            "Archiving": self.archive,
            "Bringing the archive in": lambda: self.site.run("unarchive", "study.trigpoint", "--as", "copy"),
            "Deleting that copy": lambda: self.site.run("delete_study", "copy", "--yes"),
        }

    def post(self, path: str, **form: object) -> None:
        page = self.person.call("POST", PAGE + path, data=form).text
        assert not re.search(r'class="(notice error|errorlist)', page), page
        while self.ask("SELECT count(*) FROM labeling_rearrangement"):
            time.sleep(0.25)

    def upload(self, path: Path, kind: str) -> None:
        self.person.wait_for(self.person.upload(path, kind), 0.25)

    def set_status(self, status: str) -> None:
        member = self.ask("SELECT id FROM labeling_member WHERE name = 'simulated0'")
        self.post("quality/", member=member, status=status)

    def set_raters(self, raters: int) -> None:
        self.post("settings/", name="study", raters=raters, hold_minutes=30)

    def undo(self) -> None:
        """The newest import, until its rows have been cleared away."""
        batch = self.ask("SELECT max(id) FROM labeling_batch")
        self.post(f"uploads/{batch}/undo/", with_answers="on")
        while self.ask(f"SELECT count(*) FROM labeling_batch WHERE id = {batch}"):
            time.sleep(0.5)

    def archive(self) -> None:
        with (self.site.home / "study.trigpoint").open("wb") as file:
            file.writelines(self.person.call("GET", self.person.api + "archive/", stream=True).iter_content(1 << 20))

    def ask(self, query: str) -> int:
        with closing(sqlite3.connect(self.site.database)) as database:
            return int(database.execute(query).fetchone()[0])


def measure(site: Site, size: int, only: str) -> None:
    person, *raters = reopened(site, 6)
    admin = Admin(site, person, size)
    wait_for_results(person, ["agreement/"])
    print("| Five raters during | It takes | Ratings | p95 | Ratio to idle | Slowest | Got no text |")
    print("| --- " * 7 + "|")
    idle = 0.0
    for name, action in admin.actions().items():
        if idle and not re.search(only, name):
            continue
        took: list[float] = []
        STATES.clear()
        times = while_rating(raters, lambda: took.append(seconds(action)))  # noqa: B023 - it runs at once
        p95 = statistics.quantiles(times, n=20)[-1]
        idle = idle or p95
        figures = f"{took[0]:.0f} s | {len(times):,} | {p95 * 1000:.0f} ms | {p95 / idle:.1f} | {max(times):.2f} s"
        print(f"| {name} | {figures} | {STATES.total() - STATES['text']} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=300_000)
    parser.add_argument("--only", default="", help="a pattern for the actions' names")
    parser.add_argument("--folder", type=Path, help="keep the site here, and use a copy of one that is there")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        original, _ = build(arguments.folder or Path(scratch), arguments.size)
        with Site(Path(shutil.copytree(original.home, Path(scratch, "copy")))).serve() as site:
            measure(site, arguments.size, arguments.only)


if __name__ == "__main__":
    main()
