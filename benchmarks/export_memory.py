"""The peak memory of every export, of the release and of an archive, on texts with three simulated ratings each.

python -m benchmarks.export_memory [--size 300000] [--only tests,majority.xlsx,release] [--folder KEPT]
"""

import argparse
import tempfile
from pathlib import Path

from benchmarks.full_size import build
from benchmarks.harness import cost_of
from benchmarks.simulated_study import print_table
from tests.site import Site

# A format changes only how the rows are written, so the others are tried on the tables with the most to write.
OTHER_FORMATS = [f"{name}.{ending}" for name in ("ratings", "merged") for ending in ("jsonl", "parquet", "xlsx")]


def every_export(site: Site) -> list[str]:
    tables = site.run("shell", "-v0", "-c", "from analysis.exports import TABLES; print(*TABLES)").split()
    return [*tables, *OTHER_FORMATS, "release", "archive"]


def cost(site: Site, export: str) -> tuple[float, float]:
    name, _, ending = export.partition(".")
    output = site.home / f"exported.{'zip' if name == 'release' else ending or 'csv'}"
    try:
        if name == "archive":
            return cost_of(site, "archive", "study", output)
        return cost_of(site, "export", "study", name, "-o", output)
    finally:
        output.unlink(missing_ok=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=300_000)
    parser.add_argument("--only", help="names, each with an ending unless it is CSV")
    parser.add_argument("--folder", type=Path, help="keep the site here, or use the one that is there")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        site, _ = build(given.folder or Path(scratch), given.size)
        costs = {export: cost(site, export) for export in (given.only.split(",") if given.only else every_export(site))}
    rows = [[export, f"{seconds:.1f} s", f"{memory:,.0f} MB"] for export, (seconds, memory) in costs.items()]
    print_table(["Export", "Time", "Peak memory"], rows)


if __name__ == "__main__":
    main()
