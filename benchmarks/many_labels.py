"""How processor time grows with a codebook's labels, on simulated ratings and a simulated model's labels.

python -m benchmarks.many_labels [--size 2500] [--folder KEPT]
"""

import argparse
import random
import tempfile
from pathlib import Path

from benchmarks import harness
from benchmarks.report_cost import processor_seconds
from benchmarks.simulated_study import print_table
from tests.site import Site

N_LABELS = (30, 120)


def cost(site: Site, *arguments: object) -> float:
    before = processor_seconds()
    done = site.attempt(*arguments)
    assert done.returncode == 0 and "PerformanceWarning" not in done.stderr, done.stderr
    return processor_seconds() - before


def costs(site: Site, size: int, n_labels: int) -> dict[str, float]:
    chance, keys = random.Random(1), [f"label{n}" for n in range(n_labels)]
    labels = ", ".join(f'{{ key = "{key}" }}' for key in keys)
    codebook = site.home / "codebook.toml"
    codebook.write_text(f'[[questions]]\nkey = "themes"\nkind = "many"\ntext = "Which?"\nlabels = [{labels}]\n')
    truth = [[chance.random() < 0.25 for _ in keys] for _ in range(size)]

    def seen(n: int) -> list[int]:
        return [int(tick != (chance.random() < 0.06)) for tick in truth[n]]

    rated = ([f"t{n}", f"simulated{rater}", "true", *seen(n)] for n in range(0, size, 2) for rater in range(3))
    ratings = harness.write_csv(site.home / "ratings.csv", ["id", "rater", "simulated", *keys], rated)
    model = harness.write_csv(site.home / "model.csv", ["id", *keys], ([f"t{n}", *seen(n)] for n in range(size)))
    site.run("create_study", "study", "--codebook", codebook)
    site.run("import_texts", "study", harness.write_texts(site.home / "texts.csv", size))
    commands = {
        "Import ratings": ["import_labels", "study", ratings, "--random-sample"],
        "Import a model's labels": ["import_labels", "study", model, "--model", "simulated"],
        **{f"Export {name}": ["export", "study", name] for name in ("majority", "agreement", "contrasts")},
        "Report": ["report", "study", "-o", "report"],
    }
    return {name: cost(site, *command) for name, command in commands.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=2500)
    parser.add_argument("--folder", type=Path, help="keep the sites here. It must hold none yet")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = given.folder or Path(scratch)
        few, many = (costs(Site(folder / f"{n}-labels"), given.size, n) for n in N_LABELS)
    rows = [[name, f"{few[name]:.1f} s", f"{many[name]:.1f} s", f"{many[name] / few[name]:.1f}"] for name in few]
    print_table(["", *(f"{n} labels" for n in N_LABELS), "Ratio"], rows)


if __name__ == "__main__":
    main()
