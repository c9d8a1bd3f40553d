"""How costs grow up to 300,000 texts with three simulated ratings each.

python -m benchmarks.full_size [--size 300000] [--only commands,rating,pages,small_work] [--folder KEPT]
"""

import argparse
import random
import statistics
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path

import requests

from benchmarks import harness
from benchmarks.harness import Person, cost_of, in_parallel, median_seconds, seconds
from tests.site import Site

PAGES = ["", "results/", "agreement/", "people/", "texts/"]
STATES = Counter[str]()  # of the turns that `while_rating` has been given


def build(folder: Path, size: int) -> tuple[Site, dict[str, tuple[float, float]]]:
    """A site with one fully rated study, and what its imports cost."""
    site = Site(folder / str(size))
    texts, ratings = site.home / "texts.csv", site.home / "ratings.csv"
    if ratings.exists():
        return site, {}
    site.run("create_study", "study")
    return site, {
        "Import texts": cost_of(site, "import_texts", "study", harness.write_texts(texts, size)),
        "Import ratings": cost_of(site, "import_labels", "study", harness.write_ratings(ratings, size)),
    }


def commands(folder: Path, size: int) -> None:
    costs = []
    for count in (size // 10, size):
        site, cost = build(folder, count)
        for table in ("majority", "ratings", "merged", "tests"):
            cost[f"Export {table}"] = cost_of(site, "export", "study", table, "-o", f"{table}.out", "--format", "csv")
        cost["Report"] = cost_of(site, "report", "study", "-o", "report")
        costs.append(cost)
    print(f"| | {size // 10:,} texts | {size:,} texts | Ratio | Peak memory |\n| --- | --- | --- | --- | --- |")
    for name, (large, memory) in costs[1].items():
        small = costs[0][name][0]
        print(f"| {name} | {small:.1f} s | {large:.1f} s | {large / small:.1f} | {memory:,.0f} MB |")


def reopened(site: Site, count: int) -> list[Person]:
    """Give every text a fourth seat, and bring raters to fill them."""
    code = (
        "from labeling.rating.rounds import set_raters; from labeling.studies.managing import find_study;"
        "set_raters(find_study('study'), 4)"
    )
    site.run("shell", "-c", code)
    stamp = int(time.time())
    links = site.add_users("study", "admin", *(f"rater{stamp}-{n}" for n in range(count)))
    return [Person(site, "study", name, link) for name, link in links.items()]


def rating(folder: Path, size: int) -> None:
    with build(folder, 2500)[0].serve("--no-worker") as small, build(folder, size)[0].serve("--no-worker") as large:
        raters = [reopened(site, 1)[0] for site in (small, large)]
        # In turns, so that the machine's moods fall on both alike.
        times = [[seconds(rater.rate) for rater in raters] for _ in range(400)]
    few, many = (statistics.median(column) * 1000 for column in zip(*times, strict=True))
    print(f"A rating: {few:.1f} ms at 2,500 texts and {many:.1f} ms at {size:,}, a ratio of {many / few:.2f}")


def small_work(folder: Path, size: int) -> None:
    """One imported rating against the study's texts, and one invitation against its people."""
    with build(folder, 2500)[0].serve() as small, build(folder, size)[0].serve() as large:
        admins = [reopened(site, 1)[0] for site in (small, large)]
        for admin in admins:
            wait_for_results(admin, ["agreement/"])
        _compare("Importing one rating", import_one_rating, admins)
        large.add_users("study", "rater", *(f"member{time.time_ns()}-{n}" for n in range(2000)))
        _compare("Inviting one person", _invite_one, admins)


def _compare(name: str, action: Callable[[Person], None], admins: list[Person]) -> None:
    def timed(admin: Person) -> float:
        time.sleep(random.uniform(0, 0.15))  # or each site would meet its worker's tick at a fixed point
        return seconds(partial(action, admin))

    times = [[timed(admin) for admin in admins] for _ in range(40)]
    few, many = (statistics.median(column) * 1000 for column in zip(*times, strict=True))
    print(f"{name}: {few:.0f} ms when small and {many:.0f} ms when large, a ratio of {many / few:.2f}")


def import_one_rating(admin: Person) -> None:
    header = ["id", "rater", "simulated", *harness.CODEBOOK.columns]
    row = [f"t{random.randrange(2500)}", f"simulated{time.time_ns()}", "true", *(0 for _ in header[3:])]
    with tempfile.TemporaryDirectory() as folder:
        admin.wait_for(admin.upload(harness.write_csv(Path(folder, "one.csv"), header, [row]), "ratings"), 0.02)


def _invite_one(admin: Person) -> None:
    admin.call("POST", "/studies/study/people/", data={"names": f"guest{time.time_ns()}", "role": "rater"})


def wait_for_results(admin: Person, pages: list[str]) -> None:
    while any("data-job" in admin.call("GET", f"/studies/study/{page}").text for page in pages):
        time.sleep(2)


def pages(folder: Path, size: int) -> None:
    times = []
    for count in (size // 10, size):
        with build(folder, count)[0].serve() as site:
            (admin,) = reopened(site, 1)
            wait_for_results(admin, PAGES[1:3])
            times.append([median_seconds(partial(admin.call, "GET", f"/studies/study/{page}"), 5) for page in PAGES])
    print(f"| Page | {size // 10:,} texts | {size:,} texts |\n| --- | --- | --- |")
    for page, small, large in zip(PAGES, *times, strict=True):
        print(f"| `/{page}` | {small * 1000:.0f} ms | {large * 1000:.0f} ms |")


def while_rating(raters: list[Person], action: Callable[[], object]) -> list[float]:
    """The time of each request while `action` runs. A rater who gets no text asks again, and that counts too."""
    over, times = threading.Event(), []

    def work(rater: Person | None) -> None:
        try:
            if rater is None:
                action()
            while rater and not over.wait(random.uniform(0.1, 0.4)):
                times.append(seconds(partial(_take_turn, rater)))
        finally:
            over.set()

    in_parallel(work, [None, *raters])
    return times


def _take_turn(rater: Person) -> None:
    if rater.turn.get("state") == "text":
        try:
            rater.rate()
        except requests.HTTPError as error:
            if "taken out" not in error.response.text:
                raise
            rater.turn = {}
    else:
        rater.turn = rater.ask("next/", {}, {})
    STATES[rater.turn.get("state", "text")] += 1


def main() -> None:
    parts = {part.__name__: part for part in (commands, rating, pages, small_work)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=300_000)
    parser.add_argument("--only", default=",".join(parts))
    parser.add_argument("--folder", type=Path, help="keep the sites here, and use those that are there")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for name in arguments.only.split(","):
            parts[name](arguments.folder or Path(scratch), arguments.size)
            print(flush=True)


if __name__ == "__main__":
    main()
