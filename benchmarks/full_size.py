"""How costs grow up to 300,000 texts with three simulated ratings each.

python -m benchmarks.full_size [--size 300000] [--only commands,rating,pages,busy] [--folder KEPT]
"""

import argparse
import statistics
import tempfile
import threading
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks import harness
from benchmarks.harness import Person, cost_of, in_parallel, median_seconds, seconds
from tests.site import Site

PAGES = ["", "results/", "agreement/", "people/", "texts/", "texts/?q=t1234", "texts/?q=no+such+words"]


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


def pages(folder: Path, size: int) -> None:
    times = []
    for count in (size // 10, size):
        with build(folder, count)[0].serve() as site:
            (admin,) = reopened(site, 1)
            while any("data-job" in admin.call("GET", f"/studies/study/{page}").text for page in PAGES[1:3]):
                time.sleep(2)
            times.append([median_seconds(partial(admin.call, "GET", f"/studies/study/{page}"), 5) for page in PAGES])
    print(f"| Page | {size // 10:,} texts | {size:,} texts |\n| --- | --- | --- |")
    for page, small, large in zip(PAGES, *times, strict=True):
        print(f"| `/{page}` | {small * 1000:.0f} ms | {large * 1000:.0f} ms |")


def while_rating(raters: list[Person], action: Callable[[], object]) -> list[float]:
    """The time of each rating that is made while `action` runs. Any error ends the benchmark."""
    over, times = threading.Event(), []

    def work(rater: Person | None) -> None:
        try:
            if rater is None:
                action()
            while rater and not over.wait(0.25):
                times.append(seconds(rater.rate))
        finally:
            over.set()

    in_parallel(work, [None, *raters])
    return times


def busy(folder: Path, size: int) -> None:
    with build(folder, size)[0].serve() as site:
        admin, *raters = reopened(site, 6)
        more = harness.write_texts(site.home / "more.csv", size, f"n{int(time.time())}-")
        for rater in raters:
            rater.rate()
        while "data-job" in admin.call("GET", "/studies/study/agreement/").text:
            time.sleep(2)
        jobs: dict[str, Callable[[], object]] = {
            "Nothing": lambda: time.sleep(30),
            "A report": lambda: admin.wait_for(admin.call("POST", admin.api + "reports/").json()["id"], 1),
            "A measure job": lambda: site.run("measure", "study", "--only", "uniqueness,ttr"),
            "An import": lambda: admin.wait_for(admin.upload(more), 1),
        }
        print("| Five raters during | Ratings | p95 | Ratio to idle | Slowest |\n| --- | --- | --- | --- | --- |")
        idle = 0.0
        for name, job in jobs.items():
            times = while_rating(raters, job)
            p95 = statistics.quantiles(times, n=20)[-1]
            idle = idle or p95
            print(
                f"| {name} | {len(times):,} | {p95 * 1000:.0f} ms | {p95 / idle:.1f} | {max(times):.2f} s |", flush=True
            )


def main() -> None:
    parts = {part.__name__: part for part in (commands, rating, pages, busy)}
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
