"""Labelling against a loopback server that takes 0.5 s a reply and allows 32 requests at once, beside the ideal rate.

Run `python -m benchmarks.label_rate`. The time is the whole command's, from its start to its last stored label.
It exits with 1 under 80% of the ideal.
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path

from tests.model_server import ModelServer, completion, error
from tests.site import Site

SECONDS, AT_ONCE = 0.5, 32


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--texts", type=int, default=5000)
    count = parser.parse_args().texts
    with tempfile.TemporaryDirectory() as folder, ModelServer() as server:

        def answer(seen: object) -> object:
            if server.at_once > AT_ONCE:
                return error(429, code="rate_limit_exceeded")
            time.sleep(SECONDS)
            return completion()

        server.answer = answer
        site = Site(Path(folder), OPENAI_BASE_URL=server.url, OPENAI_API_KEY="")
        rows = (f"{n},Lagos,Text {n}. {'A street of markets and music. ' * 39}\n" for n in range(count))
        (site.home / "texts.csv").write_text("id,city,text\n" + "".join(rows))
        site.run("create_study", "rate")
        site.run("import_texts", "rate", "texts.csv")
        start = time.monotonic()
        site.run("model_label", "rate", "--model", "stand-in", "--concurrency", AT_ONCE)
        whole = time.monotonic() - start
        labelled = len(site.table("rate", "model_labels"))
    ideal, sending = AT_ONCE / SECONDS, server.seen[-1].at + SECONDS - server.seen[0].at
    print(f"{labelled:,} labels from {len(server.seen):,} requests, at most {server.most_at_once} at once")
    for name, seconds in {"whole command": whole, "first request to last reply": sending}.items():
        print(
            f"{name}: {seconds:.1f} s, {labelled / seconds:.1f} a second, {labelled / seconds / ideal:.0%} of {ideal:g}"
        )
    return int(labelled < count or labelled / whole < 0.8 * ideal)


if __name__ == "__main__":
    sys.exit(main())
