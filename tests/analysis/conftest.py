import csv
from pathlib import Path
from random import Random

import pytest

from labeling.codebook.toml_file import load_codebook
from labeling.imports.importing import import_files
from labeling.imports.options import ImportOptions
from labeling.studies.managing import create_study

CODEBOOK = """
[[questions]]
key = "themes"
kind = "many"
text = "Which themes?"
labels = [{ key = "economy" }, { key = "culture" }]
"""
CITIES = {
    "Africa": ["Lagos", "Nairobi", "Cairo", "Luanda", "Kinshasa"],
    "Asia": ["Tokyo", "Seoul", "Bangkok", "Jakarta", "Tehran"],
    "Europe": ["Berlin", "Madrid", "Vienna", "Warsaw", "Budapest"],
}


def known_rows():
    """20 texts for each of 15 cities. Economy is in 80% of Africa's and 20% of the rest; culture in half of all.

    The model copies that, except that it ticks culture on every text about Asia.
    """
    texts, truth, model = [], [], []
    for region, cities in CITIES.items():
        for position, city in enumerate(cities):
            for n in range(20):
                key = f"{city}-{n}"
                economy, culture = int(n < (14 if region == "Africa" else 2) + position), int(n % 2 == 0)
                texts.append({"id": key, "text": f"Text {n} of {city}.", "city": city, "model": "ab"[n // 10]})
                truth.append({"id": key, "economy": economy, "culture": culture})
                model.append(truth[-1] | {"culture": int(culture or region == "Asia")})
    return texts, truth, model


class Builder:
    """Makes a study from rows, through files and the import service."""

    def __init__(self, folder):
        self.folder = folder
        self.texts, self.truth, self.model = known_rows()
        self.codebook = folder / "codebook.toml"
        self.codebook.write_text(CODEBOOK)

    def file(self, name, rows) -> Path:
        with (self.folder / name).open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, list(rows[0]))
            writer.writeheader()
            writer.writerows(rows)
        return self.folder / name

    def by_three(self, rows, **more):
        return [row | {"rater": f"rater{n}"} | more for n in (1, 2, 3) for row in rows]

    def study(self, texts=None, ratings=(), models=(), *, slug="known", random=True):
        study = create_study(slug, load_codebook(str(self.codebook)), seed=1)
        if texts := self.texts if texts is None else texts:
            import_files(study, [self.file("texts.csv", texts)])
        if ratings:
            import_files(study, [self.file("ratings.csv", ratings)], ImportOptions("ratings", random_sample=random))
        for name, rows in dict(models).items():
            import_files(study, [self.file("model.csv", rows)], ImportOptions("model_labels", model=name))
        return study

    def drawn(self, size):
        """The true labels of so many texts from each city, at random."""
        chance = Random(1)
        return [row for start in range(0, 300, 20) for row in chance.sample(self.truth[start : start + 20], size)]

    def sampled(self, **more):
        """The model labels everything, and raters 3 texts in 5."""
        ratings = self.by_three([row for n, row in enumerate(self.truth) if n % 5 < 3], **more)
        return self.study(ratings=ratings, models={"judge": self.model})


@pytest.fixture
def build(db, tmp_path):
    return Builder(tmp_path)


@pytest.fixture
def svg_only(monkeypatch):
    """PNG and PDF take most of a report's time."""
    for module in ("document", "storing"):
        monkeypatch.setattr(f"analysis.report.{module}.PRINT_FORMATS", [])
