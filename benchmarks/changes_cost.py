"""What the tables `changes` and `adjusted` cost beside `tests`, on simulated ratings of texts from two models.

python -m benchmarks.changes_cost [--size 300000] [--folder KEPT]
"""

import argparse
import tempfile
from pathlib import Path

from benchmarks import harness
from benchmarks.simulated_study import print_table
from tests.site import Site

TABLES = {
    "tests": [],
    "changes": ["--compare", "model"],
    "adjusted": ["--control", "words", "--control", "population", "--control", "template"],
}


def build(folder: Path, size: int) -> Site:
    site = Site(folder)
    if not (ratings := folder / "ratings.csv").exists():
        rows = (
            (key, city, country, text[: 600 + n % 601], "ab"[n % 2], f"template{n % 5}")
            for n, (key, city, country, text) in enumerate(harness.made_up_texts(size))
        )
        texts = harness.write_csv(folder / "texts.csv", ["id", "city", "country", "text", "model", "template"], rows)
        site.run("create_study", "study")
        site.run("import_texts", "study", texts)
        site.run("import_labels", "study", harness.write_ratings(ratings, size))
    return site


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=300_000)
    parser.add_argument("--folder", type=Path)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        site = build(given.folder or Path(scratch), given.size)
        costs = {
            name: harness.cost_of(site, "export", "study", name, *more, "-o", "out.csv")
            for name, more in TABLES.items()
        }
    rows = [
        [name, f"{seconds:.1f} s", f"{seconds / costs['tests'][0]:.2f}", f"{memory:,.0f} MB"]
        for name, (seconds, memory) in costs.items()
    ]
    print_table(["Table", "Time", "Against `tests`", "Peak memory"], rows)


if __name__ == "__main__":
    main()
