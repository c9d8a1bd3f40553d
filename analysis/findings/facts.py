"""What a methods section must state: counts, seeds, versions and a hash of the data."""

import hashlib
import json
import platform
from importlib.metadata import version

import numpy as np
import pandas as pd
from django.db.models import Avg

from analysis.findings.places import MAX_DOTS
from analysis.findings.records import records
from analysis.findings.results import Row
from labeling import geo
from labeling.models import Draw, Member, Rating, Study
from labeling.reliability import compared_labels
from labeling.reliability.alpha import DRAWS
from labeling.tables.frames import StudyData, cluster_names
from labeling.tables.options import Options
from labeling.tables.texts import TEMPLATE, group_columns, text_rows

MAX_VALUES = 1500  # past this, a column is not offered for grouping
MAX_LISTED = 40  # past this, its values are not offered as filters


def about_study(study: Study, data: StudyData, options: Options) -> Row:
    """What only the database knows."""
    queued = Rating.objects.counted().filter(round__study=study, batch=None)
    draws = Draw.objects.filter(round__study=study).order_by("pk")
    return {
        "fingerprint": data.fingerprint,
        "simulated": data.simulated,
        "hash": data_hash(data, options),
        "versions": {"Trigpoint": version("trigpoint"), "Python": platform.python_version()}
        | {name: version(name) for name in ("NumPy", "pandas", "SciPy", "krippendorff")},
        "codebook_version": study.round.codebook.version,
        "raters_per_text": study.round.raters,
        "queue_seeds": [r.seed for r in study.rounds.order_by("number") if queued.filter(round=r).exists()],
        "seconds_per_rating": queued.filter(seconds__lt=1800).aggregate(mean=Avg("seconds"))["mean"],
        "draws": [
            {"seed": draw.seed, "by": draw.by, "minimum": draw.minimum, "size": sum(s["drawn"] for s in draw.strata)}
            for draw in draws
        ],
        "declared_random": study.batches.filter(published=True, kind="ratings", random_sample=True).exists(),
        "resamples": DRAWS,
        "n_excluded": study.members.filter(status=Member.Status.EXCLUDED).count(),
        "columns": _columns(study),
        "coordinates": _coordinates(study, data),
    }


def data_hash(data: StudyData, options: Options) -> str:
    """SHA-256 of all that the numbers rest on. The order of rows and the database's own keys play no part."""
    questions = [[question.key, question.kind, question.keys] for question in data.codebook.questions]
    digest = hashlib.sha256(json.dumps([questions, list(data.model_labels)]).encode())
    texts = data.texts[list(dict.fromkeys(["id", options.by, "place"]))]
    for frame in (texts, data.design, data.ratings, data.adjudications, *data.model_labels.values()):
        rows = np.sort(pd.util.hash_pandas_object(frame, index=False).to_numpy())
        digest.update(len(rows).to_bytes(8) + rows.astype("<u8").tobytes())
    return digest.hexdigest()


def coverage(data: StudyData, by: str, scores: dict[str, pd.DataFrame]) -> list[Row]:
    """For each group: its places, its texts, and how many have all their ratings and a model's labels."""
    texts = pd.DataFrame({"group": data.texts[by].replace("", None), "place": data.texts["place"], "labelled": False})
    for source, name in (("human", "rated"), ("model", "labelled")):
        if source in scores:
            texts[name] = scores[source].notna().any(axis=1).to_numpy()
    table = texts.groupby("group").agg(
        places=("place", "nunique"), texts=("rated", "size"), rated=("rated", "sum"), labelled=("labelled", "sum")
    )
    return records(table.reset_index())


def counts(data: StudyData, scores: dict[str, pd.DataFrame], prevalence: pd.DataFrame) -> Row:
    covered = {source: int(frame.notna().any(axis=1).sum()) for source, frame in scores.items()}
    rows = prevalence[(prevalence["source"] == "human") & (prevalence["scope"] == "texts")]
    ties = rows.groupby("label")["n_ties"].sum()
    # Each choice of a pick-one question repeats the question's ties.
    by_column = {label.column.key: ties.get(name, 0) for name, label in compared_labels(data.codebook).items()}
    return {
        "n_texts": len(data.texts),
        "n_places": data.texts["place"].nunique(),
        "n_unplaced": int(data.texts["place"].isna().sum()),
        "writers": sorted(set(data.texts["model"].unique()) - {""})[:MAX_LISTED],
        "n_ratings": len(data.ratings),
        "n_raters": data.ratings["rater"].nunique(),
        "n_rated": covered["human"],
        "n_started": data.ratings["id"].nunique() - covered["human"],
        "n_labelled": covered.get("model", 0),
        "n_ties": int(sum(by_column.values())),
        "n_adjudicated": len(data.adjudications),
    }


def _columns(study: Study) -> dict[str, list[str]]:
    """The columns worth grouping by, each with its values if they are few."""
    names = [name for name in group_columns(study) if name not in ("id", "place")]
    seen: list[set[str]] = [set() for _ in names]
    for _, row in text_rows(study, names):
        for values, cell in zip(seen, row, strict=True):
            if cell and len(values) <= MAX_VALUES:
                values.add(cell)
    found = dict(zip(names, seen, strict=True))
    if found[TEMPLATE] == found["prompt"]:
        del found[TEMPLATE]
    return {
        name: sorted(values) if len(values) <= MAX_LISTED and max(map(len, values)) <= 1000 else []
        for name, values in found.items()
        if 0 < len(values) <= MAX_VALUES
    }


def _coordinates(study: Study, data: StudyData) -> dict[str, tuple[float, float]]:
    """The longitude and latitude of each place that is a city. Empty when there are too many to draw."""
    places, used = list(study.places.all()), set(data.texts["place"].dropna().unique())
    names = cluster_names(places)
    ids = {names[place.pk]: place.geonames_id for place in places if place.geonames_id and names.get(place.pk) in used}
    cities = {name: geo.city_by_id(number) for name, number in ids.items()} if len(ids) <= MAX_DOTS else {}
    return {name: (city.longitude, city.latitude) for name, city in cities.items() if city}
