"""What a methods section must state: counts, seeds, versions and a hash of the data."""

import hashlib
import json
import platform
from importlib.metadata import version

import numpy as np
import pandas as pd
from django.db.models import Avg

from analysis.findings.results import Coverage, DrawRecord, Facts
from analysis.findings.tables import comparison
from labeling.models import Batch, Draw, Member, Rating, Study
from labeling.reliability import compared_labels
from labeling.reliability.alpha import DRAWS
from labeling.tables.frames import CLUSTER, StudyData
from labeling.tables.records import records
from labeling.tables.scores import label_scores
from labeling.tables.subsets import Subset
from labeling.tables.texts import TEMPLATE, group_columns, text_rows

MAX_VALUES = 1500  # past this, a column is not offered for grouping
MAX_LISTED = 40  # past this, its values are not offered as filters


def facts_of(subset: Subset) -> Facts:
    study, data, round = subset.study, subset.data, subset.study.round
    queued = Rating.objects.counted().filter(round__study=study, batch=None)
    n_scored = {source: int(scored.sum()) for source, scored in _has_scores(subset).items()}
    versions = {"Trigpoint": version("trigpoint"), "Python": platform.python_version()}
    versions |= {name: version(name) for name in ("NumPy", "pandas", "SciPy", "krippendorff")}
    return Facts(
        fingerprint=data.fingerprint,
        data_hash=data_hash(data, subset.options.by),
        versions=versions,
        simulated=data.simulated,
        cluster=data.cluster,
        writers=sorted(set(data.texts["model"].unique()) - {""})[:MAX_LISTED],
        models=list(data.model_labels),
        codebook_version=round.codebook.version,
        raters_per_text=round.raters,
        queue_seeds=[each.seed for each in study.rounds.order_by("number") if queued.filter(round=each).exists()],
        draws=[
            DrawRecord(draw.round.number, draw.seed, draw.by, draw.minimum, sum(row["drawn"] for row in draw.strata))
            for draw in Draw.objects.filter(round__study=study).select_related("round").order_by("pk")
        ],
        declared_random=study.batches.filter(published=True, kind=Batch.Kind.RATINGS, random_sample=True).exists(),
        resamples=DRAWS,
        seconds_per_rating=queued.filter(seconds__lt=1800).aggregate(mean=Avg("seconds"))["mean"],
        n_texts=len(data.texts),
        n_places=data.texts[CLUSTER].nunique(),
        n_unplaced=int(data.texts[CLUSTER].isna().sum()),
        n_ungrouped=comparison(subset).n_ungrouped,
        n_ratings=len(data.ratings),
        n_raters=data.ratings["rater"].nunique(),
        n_excluded=study.members.filter(status=Member.Status.EXCLUDED).count(),
        n_rated=n_scored["human"],
        n_started=data.ratings["id"].nunique() - n_scored["human"],
        n_labelled=n_scored.get("model", 0),
        n_ties=_n_ties(subset),
        n_adjudicated=len(data.adjudications),
    )


def data_hash(data: StudyData, by: str) -> str:
    """SHA-256 of all that the numbers rest on. The order of rows and the database's own keys play no part."""
    questions = [[question.key, question.kind, question.keys] for question in data.codebook.questions]
    digest = hashlib.sha256(json.dumps([questions, list(data.model_labels)]).encode())
    places = CLUSTER if data.cluster else "place"
    texts = data.texts[list(dict.fromkeys(["id", by, places]))]
    design = data.design[["id", "raters", "stratum", "random"]]
    for frame in (texts, design, data.ratings, data.adjudications, *data.model_labels.values()):
        rows = np.sort(pd.util.hash_pandas_object(frame, index=False).to_numpy())
        digest.update(len(rows).to_bytes(8) + rows.astype("<u8").tobytes())
    return digest.hexdigest()


def coverage(subset: Subset) -> list[Coverage]:
    texts, scored = subset.data.texts, _has_scores(subset)
    frame = pd.DataFrame(
        {
            "group": texts[subset.options.by].replace("", None),
            "place": texts[CLUSTER],
            "rated": scored["human"],
            "labelled": scored.get("model", False),
        }
    )
    table = frame.groupby("group").agg(
        places=("place", "nunique"), texts=("rated", "size"), rated=("rated", "sum"), labelled=("labelled", "sum")
    )
    return records(table.reset_index(), Coverage)


def columns_to_group_by(study: Study) -> dict[str, list[str]]:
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


def _has_scores(subset: Subset) -> dict[str, pd.Series]:
    """By source, whether each text has a score for any label."""
    return {source: scores.notna().any(axis=1) for source, scores in label_scores(subset).items()}


def _n_ties(subset: Subset) -> int:
    prevalence = comparison(subset).prevalence
    ties = prevalence[(prevalence["source"] == "human") & (prevalence["scope"] == "texts")].groupby("label")["n_ties"]
    by_label = ties.sum()
    # Each choice of a pick-one question repeats the question's ties.
    by_column = {label.column.key: by_label.get(key, 0) for key, label in compared_labels(subset.data.codebook).items()}
    return int(sum(by_column.values()))
