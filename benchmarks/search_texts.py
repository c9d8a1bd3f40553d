"""Searches of the texts, against the plain list, once the worker has made the index.

python -m benchmarks.search_texts [--size 300000]
"""

import argparse
import tempfile
from functools import partial
from pathlib import Path

from benchmarks import harness
from tests.site import Site, eventually

# The made-up texts lack some letters of the first, and have all those of the second.
SEARCHES = ["no such words", "mistabolu", "Москва", "北京", "é", "t1234"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=300_000)
    size = parser.parse_args().size
    with tempfile.TemporaryDirectory() as name, Site(Path(name)) as site:
        site.run("create_study", "study")
        site.run("import_texts", "study", harness.write_texts(site.home / "texts.csv", size))
        site.serve()
        index = site.home / "uploads" / "search"
        took = harness.seconds(lambda: eventually(lambda: list(index.glob("*/revision-*")), 900))
        print(f"The index took {took:.0f} s and {sum(path.stat().st_size for path in index.glob('*/*')) / 1e6:.0f} MB.")
        (reader,) = harness.people(site, "study", "researcher", 1)
        times = {
            words: harness.median_seconds(partial(reader.call, "GET", "/studies/study/texts/", params={"q": words}), 15)
            for words in ["", *SEARCHES]
        }
    print("\n| Search | Time | Ratio |\n| --- | --- | --- |")
    for words, seconds in times.items():
        print(f"| {words or 'None'} | {seconds * 1000:.0f} ms | {seconds / times['']:.1f} |")


if __name__ == "__main__":
    main()
