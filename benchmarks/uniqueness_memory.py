"""The peak memory of `trigpoint measure --only uniqueness` on simulated texts, its child processes included.

Run `python -m benchmarks.uniqueness_memory`. Words follow Zipf's law over two million, a far larger vocabulary than
models use. It exits with 1 if the peak reaches 1 GB.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil

VOCABULARY, WORDS = 2_000_000, 200
LETTERS = str.maketrans("0123456789", "tnaeiorslm")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--texts", type=int, default=300_000)
    n_texts = parser.parse_args().texts
    rng, program = np.random.default_rng(0), [sys.executable, "-m", "annotation_site"]
    with tempfile.TemporaryDirectory() as home:
        with Path(home, "texts.csv").open("w") as file:
            file.write("id,text\n")
            for n in range(n_texts):
                ranks = (VOCABULARY ** rng.random(WORDS)).astype(int).tolist()
                file.write(f"{n},{' '.join(map(str, ranks)).translate(LETTERS)}\n")
        env = os.environ | {"TRIGPOINT_HOME": home, "DATABASE_URL": ""}
        for arguments in (["create_study", "s"], ["import_texts", "s", file.name]):
            subprocess.run([*program, *arguments], env=env, check=True, capture_output=True)
        process, peak = psutil.Popen([*program, "measure", "s", "--only", "uniqueness"], env=env), 0
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                peak = max(peak, sum(each.memory_info().rss for each in [process, *process.children()]))
            time.sleep(0.2)
    print(f"{n_texts:,} texts of {WORDS} words: {peak / 1e6:.0f} MB at the peak.")
    return int(process.returncode != 0 or peak >= 1e9)


if __name__ == "__main__":
    sys.exit(main())
