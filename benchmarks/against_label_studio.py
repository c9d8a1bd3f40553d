"""Trigpoint and Label Studio side by side, each on its defaults, over HTTP on loopback.

    python -m benchmarks.against_label_studio PATH/TO/bin/label-studio

Install Label Studio in a virtual environment of its own. The servers run one after the other.
"""

import argparse
import csv
import io
import json
import os
import re
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

import requests

from benchmarks import harness
from benchmarks.harness import Browser, in_parallel, median_seconds, seconds
from tests.site import Site, eventually, free_port

RATERS, RACE_SECONDS = 20, 30
NO_CALLS_OUT = {
    "COLLECT_ANALYTICS": "false",
    "SENTRY_DSN": "",
    "FRONTEND_SENTRY_DSN": "",
    "LATEST_VERSION_CHECK": "false",
    "FEATURE_FLAGS_OFFLINE": "true",
}


def race(raters: list[Any]) -> dict[str, float]:
    """Everyone rates with no pause. Only ratings that the server accepted count."""
    rated, errors = [], []
    deadline = time.monotonic() + RACE_SECONDS

    def work(rater: Any) -> None:
        for _ in range(2000):
            if time.monotonic() > deadline:
                return
            try:
                rated.append(rater.rate())
            except requests.RequestException as error:
                errors.append(error)

    took = seconds(lambda: in_parallel(work, raters))
    return {"rate": len(rated) / took, "errors": len(errors), "fourth": sum(n > 3 for n in Counter(rated).values())}


def page_bytes(browser: Browser, path: str) -> int:
    """What a cold browser fetches from this server: the page, the files that it names, and their imports."""
    total, waiting, seen = 0, [path], {path}
    while waiting:
        address = waiting.pop()
        reply = browser.call("GET", address, stream=True)
        total += len(reply.raw.read(decode_content=False))
        body = browser.call("GET", address).text
        named = re.findall(r'<(?:script|link|img)[^>]* (?:src|href)="(/[^/"][^"]*)"', body) if address == path else []
        named += [f"{address.rpartition('/')[0]}/{name}" for name in re.findall(r'^import .* "\./(.+)";', body, re.M)]
        waiting += set(named) - seen
        seen |= set(named)
    return total


def trigpoint(folder: Path, size: int) -> dict[str, float]:
    site, found = Site(folder / "trigpoint"), {}
    with site:
        found["start"] = seconds(site.serve)
        admins = {}
        for study in ("open", "rated"):
            site.run("create_study", study)
            (admins[study],) = harness.people(site, study, "admin", 1)
        admin = admins["open"]
        found["import"] = seconds(lambda: admin.wait_for(admin.upload(folder / "texts.csv")))
        raters = harness.people(site, "open", "rater", RATERS)
        found["page"] = page_bytes(raters[0], "/studies/open/rate/")
        found["rating"] = median_seconds(raters[0].rate, 200)
        found |= race(raters)

        admin = admins["rated"]
        admin.wait_for(admin.upload(folder / "texts.csv"))
        admin.wait_for(admin.upload(folder / "ratings.csv", "ratings"))
        files: list[bytes] = []
        # Two files, to hold all that the other side's one does: the texts, and every rating.
        names = ("majority", "ratings")
        found["export"] = seconds(
            lambda: files.extend(admin.call("GET", f"{admin.api}tables/{n}.csv").content for n in names)
        )
        assert [file.count(b"\n") - 1 for file in files] == [size, 3 * size]
    return found


class PeerUser(Browser):
    def __init__(self, url: str, name: str, project: int = 0) -> None:
        super().__init__(url)
        self.project = project
        self.call("GET", "/user/signup/")
        form = {"email": f"{name}@example.org", "password": harness.PASSWORD, "how_find_us": "Other", "elaborate": "-"}
        self.call("POST", "/user/signup/", data=form, allow_redirects=False)
        self.id = self.call("GET", "/api/current-user/whoami").json()["id"]

    def new_project(self, title: str) -> int:
        questions = "".join(
            f'<Choices name="{q.key}" toName="text" choice="multiple">'
            + "".join(f'<Choice value="{key}"/>' for key in q.keys)
            + "</Choices>"
            for q in harness.CODEBOOK.questions
        )
        view = f'<View><Text name="text" value="$text"/>{questions}</View>'
        return int(
            self.call(
                "POST", "/api/projects/", json={"title": title, "label_config": view, "maximum_annotations": 3}
            ).json()["id"]
        )

    def rate(self) -> int:
        task = self.call("POST", f"/api/dm/actions?id=next_task&project={self.project}", json={}).json()
        body = {"project": self.project, "result": peer_answers(), "unique_id": task.get("unique_lock_id")}
        self.call("POST", f"/api/tasks/{task['id']}/annotations/", json={k: v for k, v in body.items() if v})
        return int(task["id"])


def peer_answers() -> list[dict[str, Any]]:
    return [
        {"type": "choices", "from_name": question, "to_name": "text", "value": {"choices": labels}}
        for question, labels in harness.some_answers().items()
    ]


def label_studio(folder: Path, size: int, program: str) -> dict[str, float]:
    port, found = free_port(), {}
    url = f"http://127.0.0.1:{port}"
    command = [program, "start", "--no-browser", "--internal-host", "127.0.0.1", "--port", str(port)]
    environment = os.environ | NO_CALLS_OUT | {"LABEL_STUDIO_BASE_DATA_DIR": str(folder / "peer")}

    def is_up() -> bool:
        try:
            return Browser(url).call("GET", "/health").ok
        except requests.RequestException:
            return False

    with subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            found["start"] = seconds(lambda: eventually(is_up, 600))
            admin = PeerUser(url, "admin")
            project = admin.new_project("open")
            upload = {"file": ("texts.csv", (folder / "texts.csv").read_bytes())}
            found["import"] = seconds(lambda: admin.call("POST", f"/api/projects/{project}/import", files=upload))
            raters = [PeerUser(url, f"rater{n}", project) for n in range(RATERS)]
            found["page"] = page_bytes(raters[0], f"/projects/{project}/data?labeling=1")
            found["rating"] = median_seconds(raters[0].rate, 40)
            found |= race(raters)

            project = admin.new_project("rated")
            with (folder / "texts.csv").open(encoding="utf-8", newline="") as file:
                tasks = [
                    {"data": row, "annotations": [{"completed_by": r.id, "result": peer_answers()} for r in raters[:3]]}
                    for row in csv.DictReader(file)
                ]
            admin.call("POST", f"/api/projects/{project}/import", files={"file": ("rated.json", json.dumps(tasks))})
            files: list[str] = []
            address = f"/api/projects/{project}/export?exportType=CSV"
            found["export"] = seconds(lambda: files.append(admin.call("GET", address).content.decode()))
            assert sum(1 for _ in csv.DictReader(io.StringIO(files[0]))) == 3 * size
        finally:
            server.kill()
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program")
    parser.add_argument("--size", type=int, default=25_000)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        harness.write_texts(folder / "texts.csv", arguments.size)
        harness.write_ratings(folder / "ratings.csv", arguments.size)
        ours = trigpoint(folder, arguments.size)
        theirs = label_studio(folder, arguments.size, arguments.program)
    rows: list[tuple[str, str, Callable[[float], str]]] = [
        ("Submit a rating and get the next text, median", "rating", lambda x: f"{x * 1000:.1f} ms"),
        (f"Ratings a second, {RATERS} raters with no pauses", "rate", lambda x: f"{x:.1f}"),
        ("Export with three ratings each", "export", lambda x: f"{x:.2f} s"),
        ("Import", "import", lambda x: f"{x:.2f} s"),
        ("First start on an empty database", "start", lambda x: f"{x:.1f} s"),
        ("Rating page, cold", "page", lambda x: f"{x / 1000:,.0f} kB"),
    ]
    print("| | Trigpoint | Label Studio | Ratio |\n| --- | --- | --- | --- |")
    for title, key, show in rows:
        ratio = ours[key] / theirs[key] if key == "rate" else theirs[key] / ours[key]
        print(f"| {title} | {show(ours[key])} | {show(theirs[key])} | {ratio:.1f} |")
    for title, key in [("Texts that got a fourth rating", "fourth"), ("Failed requests in the race", "errors")]:
        print(f"| {title} | {ours[key]} | {theirs[key]} | |")


if __name__ == "__main__":
    main()
