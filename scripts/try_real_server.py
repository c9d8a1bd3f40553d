"""Generate and label a few texts against a real OpenAI-compatible server, in a study that is thrown away.

With `--transformers PATH` it starts `transformers serve` on loopback, and stops it afterwards. That program needs
an environment of its own (`pip install torch "transformers[serving]" requests pillow`), and downloads the model once.
With `--base-url URL` it uses a server that is already running.
"""

import argparse
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

import django


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    server = parser.add_mutually_exclusive_group(required=True)
    server.add_argument("--transformers", metavar="PATH", help="the `transformers` program")
    server.add_argument("--base-url", metavar="URL")
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--texts", type=int, default=10)
    options = parser.parse_args()
    serving = nullcontext(options.base_url) if options.base_url else serve(options.transformers, options.model)
    with tempfile.TemporaryDirectory() as home, serving as url:
        trial(Path(home), url, options.model, options.texts)


def trial(home: Path, url: str, model: str, count: int) -> None:
    os.environ.update(TRIGPOINT_HOME=str(home), DATABASE_URL="", DJANGO_SETTINGS_MODULE="annotation_site.settings")
    django.setup()
    from labeling.exports import labels as label_tables
    from labeling.exports import runs
    from labeling.models import Study
    from labeling.tables.subsets import Subset

    def trigpoint(*arguments: str) -> str:
        command = [sys.executable, "-m", "annotation_site", *arguments]
        return subprocess.run(command, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout

    def table(make: Callable[..., Any]) -> list[dict[str, Any]]:
        made = make(Subset(Study.objects.get()))
        return [dict(zip(made.columns, row, strict=True)) for row in made.rows]

    common = ["trial", "--model", model, "--base-url", url, "--concurrency", "1", "--set", "max_tokens=60"]
    trigpoint("create_study", "trial", "--codebook", "emotions")
    print(trigpoint("generate", *common, "--design", "city_descriptions", "--limit", str(count)), end="")
    labelled = trigpoint("model_label", *common, "--set", "temperature=0")
    print(labelled, end="")
    texts, labels = table(label_tables.texts), table(label_tables.model_labels)
    replies = [row for row in table(runs.model_replies) if row["kind"] == "label"]
    for text in texts[:3]:
        print(f"{text['city']} ({text['region']}), stopped by {text['stop_reason']}: {text['text'][:150]!r}")
    for reply in replies:
        print(f"{reply['outcome']}: {reply['detail']} {reply['raw_reply'][:400]}")
    outcomes = Counter(reply["outcome"] for reply in replies)
    checks = {
        "texts were generated, each with its region": bool(texts) and all(text["region"] for text in texts),
        "every text got a label or a recorded failure": len(replies) == len(texts) and "error" not in outcomes,
        "only valid replies became labels": len(labels) == outcomes["ok"],
        "a rerun sent nothing": trigpoint("model_label", *common, "--set", "temperature=0") == labelled,
    }
    for name, passed in checks.items():
        print(f"{'ok' if passed else 'FAILED'}: {name}")
    sys.exit(not all(checks.values()))


@contextmanager
def serve(program: str, model: str) -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    flags = ["--host", "127.0.0.1", "--port", str(port), "--device", "cpu", "--dtype", "float32"]
    process = subprocess.Popen([program, "serve", model, *flags], stdout=sys.stderr)
    try:
        while process.poll() is None:
            with socket.socket() as attempt:
                if attempt.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(1)
        else:
            sys.exit("`transformers serve` stopped before it was ready.")
        yield f"http://127.0.0.1:{port}/v1"
    finally:
        process.terminate()
        process.wait()


if __name__ == "__main__":
    main()
