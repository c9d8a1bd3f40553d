"""Time and peak memory of the import commands, at two sizes, on made-up texts of 1,200 characters in 4,000 cities.

Run `python -m benchmarks.importing`. It exits with 1 if an import takes 500 MB, or if ten times the rows take more than
twelve times as long. Times are processor seconds, since the machine may be shared.
"""

import argparse
import os
import random
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from labeling import geo
from labeling.formats.codebook_file import load_codebook
from labeling.formats.writers import FORMATS, write_table


def texts(count: int) -> Iterator[list[object]]:
    rng = random.Random(0)
    words = ["".join(rng.choices("etaoinshrdlu", k=rng.randint(2, 9))) for _ in range(5000)] + ["café,", '"so".\n'] * 40
    prose = " ".join(rng.choices(words, k=200_000))
    cities = [city for code in geo.countries() for city in list(geo.cities_in(code))[:25]][:4000]
    for number in range(count):
        city, start = cities[number % len(cities)], rng.randrange(len(prose) - 1200)
        yield [f"t{number}", f"A{prose[start : start + 1198]}.", city.name, city.country, "model-a"]


def ratings(count: int, labels: int) -> Iterator[list[object]]:
    rng = random.Random(0)
    for number in range(count):
        for rater in rng.sample(range(20), 3):
            yield [f"t{number}", f"rater{rater}", *(int(rng.random() < 0.3) for _ in range(labels))]


def measure(home: Path, *arguments: object) -> tuple[float, float]:
    command = [sys.executable, "-m", "annotation_site", *map(str, arguments)]
    with tempfile.TemporaryFile("w+") as log:
        process = subprocess.Popen(command, env=os.environ | {"TRIGPOINT_HOME": str(home)}, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            log.seek(0)
            raise SystemExit(log.read())
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def run(count: int, format: str) -> dict[str, tuple[float, float]]:
    labels = list(load_codebook().columns)
    tables = {
        "texts": (["id", "text", "city", "country", "model"], texts(count)),
        "labels": (["id", "rater", *labels], ratings(count, len(labels))),
    }
    with tempfile.TemporaryDirectory() as folder:
        home, results = Path(folder, "home"), {}
        measure(home, "create_study", "study")
        for name, (columns, rows) in tables.items():
            path = Path(folder, f"{name}.{format}")
            with path.open("wb") as file:
                file.writelines(write_table(columns, rows, format))
            results[name] = measure(home, f"import_{name}", "study", path)
    return results


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--texts", type=int, default=300_000)
    parser.add_argument("--format", choices=FORMATS, default="csv")
    options = parser.parse_args()
    small, large = run(options.texts // 10, options.format), run(options.texts, options.format)
    for name, (seconds, megabytes) in large.items():
        tenth = small[name][0]
        print(
            f"{name}: {seconds:.1f} s and {megabytes:.0f} MB; {seconds / tenth:.1f} times the {tenth:.1f} s of a tenth"
        )
    return int(any(megabytes >= 500 or seconds > 12 * small[name][0] for name, (seconds, megabytes) in large.items()))


if __name__ == "__main__":
    sys.exit(main())
