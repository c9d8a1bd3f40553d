"""What `trigpoint report` costs now and at an earlier commit, on the same texts and simulated ratings.

python -m benchmarks.report_cost [--size 300000] [--against 398b9f6] [--folder KEPT]
"""

import argparse
import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from benchmarks import harness
from benchmarks.simulated_study import print_table
from tests.site import Site

CHECKOUT = Path(__file__).resolve().parents[1]


class Cost(NamedTuple):
    to_page: float
    seconds: float
    processor_seconds: float
    megabytes: float
    n_files: int


def extract(commit: str, folder: Path) -> Path:
    packed = folder / "source.tar"
    subprocess.run(["git", "archive", "-o", packed, commit], cwd=CHECKOUT, check=True)
    shutil.unpack_archive(packed, folder / "source")
    return folder / "source"


def build(folder: Path, size: int, commit: str, source: Path) -> tuple[Site, Site]:
    """The earlier version imports the study, and this one upgrades a copy."""
    earlier = Site(folder / f"{size}-at-{commit}", PYTHONPATH=str(source))
    now = Site(folder / f"{size}-since-{commit}", PYTHONPATH=str(CHECKOUT))
    if not now.database.exists():
        earlier.run("create_study", "study")
        earlier.run("import_texts", "study", harness.write_texts(earlier.home / "texts.csv", size))
        earlier.run("import_labels", "study", harness.write_ratings(earlier.home / "ratings.csv", size))
        for path in earlier.home.glob(f"{earlier.database.name}*"):
            shutil.copy(path, now.home)
    for site in (earlier, now):
        site.run("export", "study", "skips")  # so that neither is timed while it compiles or upgrades
    return earlier, now


def cost(site: Site) -> Cost:
    folder, started, used = site.home / "report", time.time(), processor_seconds()
    seconds, memory = harness.cost_of(site, "report", "study", "-o", folder)
    to_page, n_files = (folder / "report.html").stat().st_mtime - started, len(list(folder.rglob("*.*")))
    shutil.rmtree(folder)
    return Cost(to_page, seconds, processor_seconds() - used, memory, n_files)


def processor_seconds() -> float:
    """Of all the commands that have ended."""
    times = os.times()
    return times.children_user + times.children_system


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=300_000)
    parser.add_argument("--against", default="398b9f6", help="a commit")
    parser.add_argument("--folder", type=Path, help="keep the sites here, and use those that are there")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        source = extract(given.against, Path(scratch))
        sites = build(given.folder or Path(scratch), given.size, given.against, source)
        costs = dict(zip([given.against, "Now"], map(cost, sites), strict=True))
    earlier = costs[given.against].seconds
    rows = [
        [name, *(f"{span:.1f} s" for span in (each.to_page, each.seconds, each.processor_seconds))]
        + [f"{each.seconds / earlier:.2f}", f"{each.megabytes:,.0f} MB", str(each.n_files)]
        for name, each in costs.items()
    ]
    print_table(["Version", "Page", "Whole report", "Processor", "Ratio of the whole", "Peak memory", "Files"], rows)


if __name__ == "__main__":
    main()
