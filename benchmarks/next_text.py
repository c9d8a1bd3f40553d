"""The time from Enter to the next text on the rating page, in Chromium, with latency added to every request.

    python -m benchmarks.next_text [--latency 500] [--pictures FOLDER]

It runs from the key's event to the first frame after the text has changed.
"""

import argparse
import os
import shutil
import statistics
import tempfile
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from benchmarks import harness
from tests.site import Site

RATINGS = 30
STOPWATCH = """() => {
  window.times = [];
  let pressedAt;
  addEventListener("keydown", (event) => { pressedAt = event.timeStamp; }, { capture: true });
  const afterFrame = () => requestAnimationFrame(() => setTimeout(() => times.push(performance.now() - pressedAt)));
  new MutationObserver(afterFrame).observe(document.getElementById("text"), { childList: true });
}"""


def times_to_next_text(page: Page, latency: int, pictures: Path | None) -> list[float]:
    network = page.context.new_cdp_session(page)
    network.send("Network.enable")
    line = {"offline": False, "latency": latency, "downloadThroughput": -1, "uploadThroughput": -1}
    network.send("Network.emulateNetworkConditions", line)
    page.evaluate(STOPWATCH)
    for number in range(1, RATINGS + 1):
        page.keyboard.press("1")
        page.keyboard.press("Enter")
        if pictures and number == 2:
            page.screenshot(path=pictures / "sending.png")
        page.get_by_text(f"You have rated {number}", exact=True).wait_for()
        page.wait_for_timeout(100)
    times: list[float] = page.evaluate("times")
    assert len(times) == RATINGS
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--latency", type=int, default=500, help="in milliseconds, for a round trip")
    parser.add_argument("--pictures", type=Path, help="a folder for a screenshot")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name, Site(Path(name)).serve() as site, sync_playwright() as playwright:
        site.run("create_study", "study")
        site.run("import_texts", "study", harness.write_texts(site.home / "texts.csv", 1000))
        (rater,) = harness.people(site, "study", "rater", 1)
        page = playwright.chromium.launch(
            executable_path=shutil.which(os.environ.get("CHROMIUM", "chromium"))
        ).new_page()
        page.context.add_cookies(
            [{"name": each.name, "value": each.value or "", "url": site.url} for each in rater.cookies]
        )
        page.goto(f"{site.url}/studies/study/rate/")
        page.get_by_role("button", name="Got it").click()
        times = times_to_next_text(page, arguments.latency, arguments.pictures)
        assert len(site.table("study", "ratings")) == RATINGS
    print(f"Enter to the next text, at {arguments.latency} ms of latency, over {RATINGS} ratings:")
    print(f"median {statistics.median(times):.0f} ms, slowest {max(times):.0f} ms")


if __name__ == "__main__":
    main()
