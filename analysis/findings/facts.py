"""What a methods section must state: counts, seeds, versions and a hash of the data."""

import hashlib
import json
import platform
from importlib.metadata import version
from itertools import islice

import numpy as np
import pandas as pd
from django.db.models import Avg

from analysis.findings.accounting import has_scores
from analysis.findings.comparing import comparison
from analysis.findings.results import DrawRecord, Facts, RoundRecord
from labeling.models import Batch, Draw, Member
from labeling.reliability import compared_labels
from labeling.reliability.alpha import DRAWS
from labeling.tables.frames import CLUSTER, StudyData, rounds_in_use
from labeling.tables.local_ratings import local_level, ratings_needed, ratings_to_read
from labeling.tables.subsets import Subset, once
from labeling.tables.texts import TEMPLATE, offered_columns, text_rows

MAX_VALUES = 1500  # past this, a column is not offered for grouping
MAX_LISTED = 40  # past this, its values are not offered as filters


def facts_of(subset: Subset) -> Facts:
    study, data, rounds = subset.study, subset.data, rounds_in_use(subset.study, subset.options)
    queued = ratings_to_read(subset.options.rated_by).filter(round__in=rounds, batch=None)
    n_scored = {source: int(scored.sum()) for source, scored in has_scores(subset).items()}
    versions = {"Trigpoint": version("trigpoint"), "Python": platform.python_version()}
    versions |= {name: version(name) for name in ("NumPy", "pandas", "SciPy", "krippendorff")}
    return Facts(
        fingerprint=data.fingerprint,
        data_hash=data_hash(data, subset.options.by),
        versions=versions,
        simulated=data.simulated,
        cluster="country" if comparison(subset).by_country else data.cluster,
        writers=sorted(set(data.texts["model"].unique()) - {""})[:MAX_LISTED],
        models=list(data.model_labels),
        raters_per_text=ratings_needed(study.round, subset.options.rated_by),
        local_to=local_level(study),
        has_local_seats=any(each.local_raters for each in rounds),
        rounds=_rounds(subset),
        queue_seeds=[each.seed for each in rounds if queued.filter(round=each).exists()],
        draws=[
            DrawRecord(
                draw.round.number,
                draw.seed,
                draw.by,
                draw.minimum,
                sum(row["drawn"] for row in draw.strata),
                draw.added_model,
            )
            for draw in Draw.objects.filter(round__in=rounds).select_related("round").order_by("pk")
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


def _rounds(subset: Subset) -> list[RoundRecord]:
    numbers, is_finished = subset.data.design["round"], has_scores(subset)["human"]
    return [
        RoundRecord(
            each.number,
            each.codebook.version,
            ratings_needed(each, subset.options.rated_by),
            int(is_finished[numbers == each.number].sum()),
            each.local_to if each.locals_only else "",
        )
        for each in rounds_in_use(subset.study, subset.options)
        if (numbers == each.number).any()
    ]


@once
def columns_to_group_by(subset: Subset) -> dict[str, list[str]]:
    """The whole study's columns that are worth grouping by, each with its values if they are few."""
    names = offered_columns(subset.study)
    seen: list[set[str]] = [set() for _ in names]
    rows = (row for _, row in text_rows(subset.study, names))
    while batch := list(islice(rows, 2000)):
        for values, cells in zip(seen, zip(*batch, strict=True), strict=True):
            unseen = (cell for cell in dict.fromkeys(cells) if cell and cell not in values)
            values.update(islice(unseen, MAX_VALUES + 1 - len(values)))
    found = dict(zip(names, seen, strict=True))
    if found[TEMPLATE] == found["prompt"]:
        del found[TEMPLATE]
    return {
        name: sorted(values) if len(values) <= MAX_LISTED and max(map(len, values)) <= 1000 else []
        for name, values in found.items()
        if 0 < len(values) <= MAX_VALUES
    }


def _n_ties(subset: Subset) -> int:
    prevalence = comparison(subset).prevalence
    ties = prevalence[(prevalence["source"] == "human") & (prevalence["scope"] == "texts")].groupby("label")["n_ties"]
    by_label = ties.sum()
    # Each choice of a pick-one question repeats the question's ties.
    by_column = {label.column.key: by_label.get(key, 0) for key, label in compared_labels(subset.data.codebook).items()}
    return int(sum(by_column.values()))
