"""Geo-entities beside spaCy's whole pipeline in a loop, on one core and on two.

Run `python -m benchmarks.geo_entities FILE...` with CSV files of texts. Loading the pipeline is not timed.
It exits with 1 if any entity differs, if one core is under 2.3 times as fast, or if a second core gains nothing.
"""

import argparse
import csv
import sys
from pathlib import Path
from time import perf_counter, process_time

import psutil
import spacy

from analysis.text import parallel
from analysis.text.entities import DEFAULT_PIPELINE, LABELS, find_entities
from analysis.text.parallel import in_processes
from benchmarks.simulated_study import print_table


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--column", default="text")
    parser.add_argument("--texts", type=int, default=2000, help="how many to take, evenly spaced")
    options = parser.parse_args()
    texts = []
    for path in options.files:
        with path.open(encoding="utf-8-sig", newline="") as file:
            texts += [row[options.column] for row in csv.DictReader(file)]
    texts = texts[:: max(1, len(texts) // options.texts)][: options.texts]

    nlp = spacy.load(DEFAULT_PIPELINE)

    def whole_pipeline(part: list[str]) -> list[list[str]]:
        return [list(dict.fromkeys(e.text for e in nlp(text).ents if e.label_ in LABELS)) for text in part]

    ways = {
        "Whole pipeline in a loop": whole_pipeline,
        "Trigpoint, one process": find_entities,
        "Trigpoint, two processes": lambda part: in_processes(find_entities, part, 2),
    }
    parallel.IDLE_SECONDS = 3600
    for way in ways.values():
        way(["Warm up. " * 500] * 8)
    # The three take turns, so that a change in the machine's load meets them all.
    runs: dict[str, list] = {name: [0.0, 0.0, []] for name in ways}
    size = -(-len(texts) // 2)
    for start in range(0, len(texts), size):
        for name, way in ways.items():
            cpu, wall = process_time() + children_seconds(), perf_counter()
            runs[name][2] += way(texts[start : start + size])
            runs[name][0] += process_time() + children_seconds() - cpu
            runs[name][1] += perf_counter() - wall

    loop, one, two = runs.values()
    differing = {name: sum(a != b for a, b in zip(loop[2], run[2], strict=True)) for name, run in runs.items()}
    rows = [[name, f"{run[0]:.1f}", f"{run[1]:.1f}", str(differing[name])] for name, run in runs.items()]
    print_table([f"{len(texts):,} texts", "Processor seconds", "Clock seconds", "Texts that differ"], rows)
    print(f"One core: {loop[0] / one[0]:.2f} times as fast. A second core: {one[1] / two[1]:.2f} times as fast again.")
    return int(any(differing.values()) or loop[0] / one[0] < 2.3 or two[1] >= one[1])


def children_seconds() -> float:
    return sum(sum(child.cpu_times()[:2]) for child in psutil.Process().children())


if __name__ == "__main__":
    sys.exit(main())
