"""What a rating is worth on HANNA, with each labeller alone and with their mean.

python -m benchmarks.rating_worth FOLDER, where the folder has stories.csv, ratings.csv and model_labels.csv.
The ratings are by HANNA's crowd workers.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

from analysis.stats import compare
from benchmarks.simulated_study import print_table

DRAWS, RATED = 50, 0.25


def main(folder: Path) -> None:
    stories, ratings, labels = (pd.read_csv(folder / f"{name}.csv") for name in ("stories", "ratings", "model_labels"))
    alone = {str(name): own.drop(columns="labelled_by") for name, own in labels.groupby("labelled_by")}
    first = next(iter(alone.values()))
    shuffled = first.assign(id=np.random.default_rng(0).permutation(first["id"]))
    labellers = alone | {"Their mean": alone, "Shuffled labels": shuffled}
    for title, group in {"All stories as one group": "all", "By writer": stories["model"]}.items():
        rows = corrected_estimates(stories.assign(group=group), ratings, labellers)
        worth = rows.groupby(["scope", "labeller", "label"])["rating_worth"].median()
        covers = rows["truth"].between(rows["low"], rows["high"]).groupby(rows["labeller"]).mean()
        print_table(
            [title, "Worth in `texts`", "Worth in `general`", "Covers, %"],
            [
                [name, span(worth["texts"][name]), span(worth["general"][name]), f"{100 * covers[name]:.1f}"]
                for name in labellers
            ],
        )
    scores = ratings.drop(columns="rater").groupby("id").mean()
    by_model = {name: own.set_index("id") for name, own in alone.items()}
    by_model["Their mean"] = labels.drop(columns="labelled_by").groupby("id").mean()
    print_table(
        ["All stories, with endless unrated ones", "1 / (1 - r²)"],
        [[name, span(1 / (1 - scores.corrwith(own) ** 2))] for name, own in by_model.items()],
    )


def corrected_estimates(stories: pd.DataFrame, ratings: pd.DataFrame, labellers: dict) -> pd.DataFrame:
    """The rows of `prevalence` from each draw and labeller, beside the `truth` that all the ratings give."""
    scores = ratings.drop(columns="rater").groupby("id").mean()
    truth = scores.groupby(stories.set_index("id")["group"]).mean().stack().rename("truth")
    rng, parts = np.random.default_rng(0), []
    for _ in range(DRAWS):
        sample = ratings[ratings["id"].isin(stories.groupby("group").sample(frac=RATED, random_state=rng)["id"])]
        for name, labels in labellers.items():
            found = compare(stories, sample, labels, by="group", cluster="prompt_id", random_sample=True, pairs=False)
            parts.append(found.prevalence.query("scope != 'these_places' and source == 'merged'").assign(labeller=name))
    return pd.concat(parts, ignore_index=True).join(truth, on=["group", "label"])


def span(by_label: pd.Series) -> str:
    return f"{by_label.min():.2f} to {by_label.max():.2f}"


if __name__ == "__main__":
    main(Path(sys.argv[1]))
