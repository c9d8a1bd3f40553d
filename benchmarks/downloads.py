"""What four large downloads at once cost the raters, and what memory the web processes keep afterwards.

python -m benchmarks.downloads [--size 300000] [--folder KEPT]
"""

import argparse
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from benchmarks.full_size import build, reopened, while_rating
from benchmarks.harness import Person, in_parallel
from benchmarks.simulated_study import print_table
from tests.site import Site

DOWNLOADS = ["tables/majority.csv", "tables/merged.parquet", "tables/tests.csv", "release.zip"]


def fetch(person: Person, path: str) -> None:
    with person.call("GET", person.api + path, stream=True) as reply:
        received = sum(map(len, reply.iter_content(1 << 20)))
    assert received == int(reply.headers["Content-Length"]), path


def web_megabytes(site: Site) -> float:
    """Of the largest web process. They are the web server's children."""
    (server,) = [each for each in site.processes() if each.ppid() == site.server.pid]
    return max(process.memory_info().rss for process in server.children()) / 1e6


def measure(site: Site) -> list[list[str]]:
    people = reopened(site, len(DOWNLOADS) + 5)
    downloads, raters = list(zip(people, DOWNLOADS, strict=False)), people[len(DOWNLOADS) :]
    for rater in raters:
        rater.rate()
    actions: dict[str, Callable[[], object]] = {
        "Nothing": lambda: time.sleep(30),
        "Four downloads": lambda: in_parallel(lambda download: fetch(*download), downloads),
    }
    rows, idle = [], 0.0
    for name, action in actions.items():
        times = while_rating(raters, action)
        p95 = statistics.quantiles(times, n=20)[-1]
        idle = idle or p95
        figures = [f"{len(times):,}", f"{p95 * 1000:.0f} ms", f"{p95 / idle:.1f}", f"{max(times):.2f} s"]
        rows.append([name, *figures, f"{web_megabytes(site):,.0f} MB"])
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=300_000)
    parser.add_argument("--folder", type=Path, help="keep the site here, or use the one that is there")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        site, _ = build(given.folder or Path(scratch), given.size)
        with site.serve("--no-worker"):
            rows = measure(site)
    print_table(["Five raters during", "Ratings", "p95", "Ratio to idle", "Slowest", "Web process afterwards"], rows)


if __name__ == "__main__":
    main()
