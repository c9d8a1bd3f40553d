"""What the whole-site benchmarks share: made-up texts, simulated ratings, and clients that act as browsers do."""

import csv
import heapq
import os
import random
import re
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path
from typing import Any

import requests

from labeling import geo
from labeling.codebook.toml_file import load_codebook
from tests.site import Site

CODEBOOK = load_codebook()
PASSWORD = "only for a benchmark"
LENGTH = 1200


def made_up_texts(count: int, prefix: str = "t") -> Iterator[tuple[str, str, str, str]]:
    """Rows of id, city, country and text, over the 20 largest towns of every country. A text starts with its id."""
    chance = random.Random(count)
    words = ["".join(chance.choices("aeioubdklmnrst", k=chance.randint(2, 9))) for _ in range(20_000)]
    sentences = [" ".join(chance.choices(words, k=12)).capitalize() + "." for _ in range(20_000)]
    places = [
        (city.name, code)
        for code in geo.countries()
        for city in heapq.nlargest(20, geo.cities_in(code), key=lambda city: city.population)
    ]
    for n in range(count):
        yield (
            f"{prefix}{n}",
            *chance.choice(places),
            " ".join([f"{prefix}{n}", *chance.choices(sentences, k=22)])[:LENGTH],
        )


def write_csv(path: Path, header: Sequence[str], rows: Any) -> Path:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(header)
        writer.writerows(rows)
    return path


def write_texts(path: Path, count: int, prefix: str = "t") -> Path:
    return write_csv(path, ["id", "city", "country", "text"], made_up_texts(count, prefix))


def write_ratings(path: Path, count: int, prefix: str = "t") -> Path:
    """Three simulated ratings for each text."""
    chance, labels = random.Random(count), list(CODEBOOK.columns)

    def rows() -> Iterator[list[object]]:
        for n in range(count):
            truth = [chance.random() < 0.25 for _ in labels]
            for rater in chance.sample(range(12), 3):
                yield [
                    f"{prefix}{n}",
                    f"simulated{rater}",
                    "true",
                    *(int(x != (chance.random() < 0.06)) for x in truth),
                ]

    return write_csv(path, ["id", "rater", "simulated", *labels], rows())


def some_answers() -> dict[str, list[str]]:
    return {question.key: random.sample(question.keys, 2) for question in CODEBOOK.questions}


class Browser(requests.Session):
    """A session with cookies and Django's CSRF header, aimed at one server on loopback."""

    def __init__(self, url: str) -> None:
        super().__init__()
        self.url, self.trust_env = url, False

    def call(self, method: str, path: str, **options: Any) -> requests.Response:
        headers = {"X-CSRFToken": self.cookies.get("csrftoken") or "", **options.pop("headers", {})}
        reply = self.request(method, self.url + path, headers=headers, **{"timeout": 900, **options})
        reply.raise_for_status()
        return reply


class Person(Browser):
    """Someone who has accepted an invitation to a study."""

    def __init__(self, site: Site, study: str, name: str, link: str) -> None:
        super().__init__(site.url)
        self.name, self.api, self.turn = name, f"/api/v1/studies/{study}/", dict[str, Any]()
        path = link[link.index("/invite/") :]
        self.call("GET", path)
        self.call("POST", path, data={"username": f"{study}-{name}", "password": PASSWORD})

    def rate(self) -> str:
        """Submit a rating and get the next text. Returns the id of the text that was rated."""
        turn = self.turn or self.ask("next/", {}, {})
        self.turn = self.submit(turn, some_answers())
        return str(turn["text"].split()[0])

    def submit(self, turn: dict[str, Any], answers: dict[str, list[str]]) -> dict[str, Any]:
        return self.ask("ratings/", {"handle": turn["handle"], "answers": answers, "seconds": 5}, turn.get("ahead", {}))

    def ask(self, route: str, body: dict[str, Any], in_hand: dict[str, Any]) -> dict[str, Any]:
        """With the rating page's headers. The reply is filled in with the text in hand, if it names that one."""
        headers = {
            "X-Rater": self.page_owner,
            "X-Language": "en",
            "X-Ahead": "1",
            "X-In-Hand": in_hand.get("handle", ""),
        }
        turn: dict[str, Any] = self.call("POST", self.api + route, json=body, headers=headers).json()
        return in_hand | turn if turn.get("handle") == in_hand.get("handle") else turn

    @cached_property
    def page_owner(self) -> str:
        page = self.call("GET", self.api.removeprefix("/api/v1") + "rate/").text
        return str(re.findall(r'data-rater="([^"]+)"', page)[0])

    def upload(self, path: Path, kind: str = "texts") -> int:
        with path.open("rb") as file:
            return int(self.call("POST", self.api + "imports/", data={"kind": kind}, files={"file": file}).json()["id"])

    def wait_for(self, job: int, pause: float = 0.1) -> None:
        while (status := self.call("GET", f"{self.api}jobs/{job}/").json())["state"] == "running":
            time.sleep(pause)
        assert status["state"] == "done", status


def people(site: Site, study: str, role: str, count: int) -> list[Person]:
    links = site.add_users(study, role, *(f"{role}{n}" for n in range(count)))
    return [Person(site, study, name, link) for name, link in links.items()]


def seconds(action: Callable[[], object]) -> float:
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


def median_seconds(action: Callable[[], object], times: int) -> float:
    action()  # The first call warms the server up.
    return statistics.median(seconds(action) for _ in range(times))


def in_parallel(action: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
    with ThreadPoolExecutor(len(items)) as pool:
        return list(pool.map(action, items))


def cost_of(site: Site, *arguments: object) -> tuple[float, float]:
    """A command's seconds and peak megabytes."""
    started = time.perf_counter()
    process = site.start(*arguments)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise subprocess.CalledProcessError(status, site.log)
    return time.perf_counter() - started, usage.ru_maxrss / 1000
