"""Simulated studies for the statistical benchmarks. Each label column is an independent repeat of the study."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd


def make_texts(places: dict[str, int], texts_per_place: int) -> pd.DataFrame:
    region = np.repeat(list(places), list(places.values()))
    place = np.repeat(np.arange(len(region)), texts_per_place)
    return pd.DataFrame({"id": np.arange(len(place)), "place": place, "region": region[place]})


def true_labels(
    rng: np.random.Generator, texts: pd.DataFrame, prevalence: dict[str, float], correlation: float, repeats: int
) -> tuple[np.ndarray, np.ndarray]:
    """Each text's place's own rate, from a beta distribution about its region's prevalence, and its true label."""
    mean = texts.groupby("place")["region"].first().map(prevalence).to_numpy(float)[:, None]
    strength = 1 / correlation - 1
    rates = rng.beta(mean * strength, (1 - mean) * strength, (len(mean), repeats))[texts["place"]]
    return rates, rng.random(rates.shape) < rates


def model_labels(
    rng: np.random.Generator, truth: np.ndarray, miss: float, false_alarm: float | np.ndarray
) -> np.ndarray:
    return truth ^ (rng.random(truth.shape) < np.where(truth, miss, false_alarm))


def draw(rng: np.random.Generator, texts: pd.DataFrame, share: float, minimum: int = 0) -> np.ndarray:
    """Whether each text is in a random sample stratified by region."""
    sampled = np.zeros(len(texts), dtype=bool)
    for rows in texts.groupby("region").indices.values():
        sampled[rng.choice(rows, max(round(share * len(rows)), minimum), replace=False)] = True
    return sampled


def as_labels(values: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame(values.astype(np.float32)).rename(columns=str).rename_axis("id").reset_index()


def as_ratings(values: np.ndarray) -> pd.DataFrame:
    return as_labels(values).assign(rater="rater1")


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    for row in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(map(str, row)), "|")
    print()
