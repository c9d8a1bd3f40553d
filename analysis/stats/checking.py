"""How well a model's labels match the raters', overall and in each group."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import scipy

from analysis.stats.alt_test import MIN_TEXTS, check_epsilon, comparable, contests, leads
from analysis.stats.differences import LEVEL, adjusted
from analysis.stats.layout import moments, ratio, read_layout
from labeling.codebook import Codebook, Column
from labeling.reliability.coefficients import kappa_of
from labeling.reliability.labels import answers_of, codes_by_id, infer_codebook, positions_in, read_ids
from labeling.reliability.votes import Ratings, Votes
from labeling.reliability.voting import Outcome, outcomes

COLUMNS = ["model", "label", "group", "n", "precision", "recall", "kappa", "winning_rate", "advantage", "note"]
COLUMNS += ["passes", "n_raters", "baseline_winning_rate", "baseline_advantage", "error_rate", "errs_more"]
ALL = "all"


class CheckDetail(NamedTuple):
    """`model_check`, with what the pages need to show its workings."""

    # Also has `cell`, the group as the texts name it (None for all), and `finding`, a sentence on its worst error.
    rows: pd.DataFrame
    # By model and column, the rows of `texts` that count as errors: `added` and `missed` ticks, or `other`.
    errors: dict[tuple[str, str], dict[str, np.ndarray]]

    @property
    def table(self) -> pd.DataFrame:
        return self.rows[COLUMNS]


def model_check(
    texts: pd.DataFrame,
    ratings: pd.DataFrame,
    model_labels: pd.DataFrame | Mapping[str, pd.DataFrame],
    *,
    codebook: Codebook | None = None,
    by: str = "region",
    raters: int | pd.Series = 3,
    adjudications: pd.DataFrame | None = None,
    consensus: str = "majority",
    epsilon: float = 0.1,
) -> pd.DataFrame:
    """A row per model, column of the codebook and group. Group `all` comes first, and takes in texts with no group.

    `model_labels` maps each model's name to its labels; a lone DataFrame is named "model".

    `n` counts the texts with a model label and an untied consensus. On those: `precision` and `recall` (for a
    pick-one question, the mean over choices), `kappa` (for a scale, quadratic-weighted against the raters' mean) and
    `error_rate`. `errs_more` marks a group whose rate of some kind of error is significantly above the other groups'.
    The Alternative Annotator Test, over `n_raters` raters, gives `winning_rate`, `advantage` and `passes`; the
    `baseline_` columns are the same test of a judge that always gives the commonest answer. `note` explains gaps.
    """
    models = {"model": model_labels} if isinstance(model_labels, pd.DataFrame) else model_labels
    codebook = codebook or infer_codebook(ratings, adjudications, *models.values())
    return check_in_detail(texts, ratings, models, codebook, by, raters, adjudications, consensus, epsilon).table


def check_in_detail(
    texts: pd.DataFrame,
    ratings: pd.DataFrame,
    models: Mapping[str, pd.DataFrame],
    codebook: Codebook,
    by: str,
    raters: int | pd.Series,
    adjudications: pd.DataFrame | None,
    consensus: str,
    epsilon: float,
) -> CheckDetail:
    check_epsilon(epsilon)
    layout, table = read_layout(texts, by, None), Ratings(ratings)
    groups = [None, *layout.groups]
    names = [ALL, *(f"{ALL} (the group)" if name == ALL else name for name in layout.groups)]
    group = np.append(layout.group + 1, 0)[positions_in(layout.ids, table.ids)]  # 0 is no group
    text_row = positions_in(read_ids(texts, "texts"), table.ids)
    codes = {name: codes_by_id(frame, f"labels of {name}", codebook, table.ids) for name, frame in models.items()}
    parts: dict[str, list[pd.DataFrame]] = {name: [] for name in models}
    errors = {}
    for outcome in outcomes(table, codebook, raters, adjudications, consensus):
        column = outcome.column
        for name in models:
            model = np.where(text_row >= 0, codes[name][column.key], -1)
            truth = _right_answers(outcome, model)
            errors[name, column.key] = _errors(truth, model, column, text_row)
            figures = _accuracy(outcome, truth, model, group, len(names))
            figures |= _alt_test(comparable(table.votes(column), model), model, column, group, len(names), epsilon)
            part = pd.DataFrame(figures | {"model": name, "label": column.key, "group": names, "cell": groups})
            parts[name].append(part.assign(note=[_note(row, column) for row in part.itertuples()]))
    tables = [_flag(pd.concat(part, ignore_index=True)) for part in parts.values() if part]
    rows = pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=[*COLUMNS, "cell", "finding"])
    return CheckDetail(rows, errors)


def _raters_mean(outcome: Outcome) -> np.ndarray:
    """On a scale: each text's mean points, or those that an adjudicator gave."""
    points = np.array(answers_of(outcome.column))
    return np.where(outcome.decision >= 0, points[outcome.decision], outcome.shares @ points)


def _right_answers(outcome: Outcome, model: np.ndarray) -> np.ndarray:
    """The code that the model is held to for each text, or -1 if the raters have settled on none."""
    if not outcome.column.is_scale:
        return outcome.final
    points, mean = np.array(answers_of(outcome.column)), _raters_mean(outcome)
    # A mean midway between two points makes either of them right.
    near = np.abs(points[model] - mean) <= np.abs(points - mean[:, None]).min(axis=1) + 1e-9
    nearest = np.searchsorted((points[1:] + points[:-1]) / 2, mean)
    return np.where(np.isnan(mean), -1, np.where(near, model, nearest))


def _errors(truth: np.ndarray, model: np.ndarray, column: Column, text_row: np.ndarray) -> dict[str, np.ndarray]:
    wrong = (truth >= 0) & (model >= 0) & (truth != model)
    kinds = {"added": wrong & (model == 1), "missed": wrong & (model == 0)} if column.is_tick else {"other": wrong}
    return {kind: np.sort(text_row[applies]) for kind, applies in kinds.items()}


def _accuracy(outcome: Outcome, truth: np.ndarray, model: np.ndarray, group: np.ndarray, n_rows: int) -> dict[str, Any]:
    column, k = outcome.column, outcome.counts.shape[1]
    kept = (truth >= 0) & (model >= 0)
    cells = (group[kept] * k + truth[kept]) * k + model[kept]
    confusion = np.bincount(cells, minlength=n_rows * k * k).reshape(n_rows, k, k)
    confusion[0] = confusion.sum(axis=0)
    right, said, true = confusion.diagonal(axis1=1, axis2=2), confusion.sum(axis=1), confusion.sum(axis=2)
    n = true.sum(axis=1)
    figures = {"n": n, "error_rate": 1 - ratio(right.sum(axis=1), n)} | _worst_errors(true - right, true, column)
    if column.is_scale:
        pair = _raters_mean(outcome)[kept], np.array(answers_of(column))[model[kept]]
        kappa = _weighted_kappa(*pair, group[kept], n_rows)
        kappa[0] = _weighted_kappa(*pair, np.zeros_like(group[kept]), 1)[0]
        return figures | {"precision": np.nan, "recall": np.nan, "kappa": kappa}
    counted = slice(1, 2) if column.is_tick else slice(None)
    for name, total in (("precision", said), ("recall", true)):
        figures[name] = pd.DataFrame(ratio(right, total)[:, counted]).mean(axis=1).to_numpy()
    return figures | {"kappa": [kappa_of(table) for table in confusion]}


def _weighted_kappa(x: np.ndarray, y: np.ndarray, group: np.ndarray, n_groups: int) -> np.ndarray:
    (n, mean_x, var_x), (_, mean_y, var_y) = moments(x, group, n_groups), moments(y, group, n_groups)
    by_chance = (var_x + var_y) * ratio(n - 1, n) + (mean_x - mean_y) ** 2
    return 1 - ratio(moments((x - y) ** 2, group, n_groups)[1], np.where(by_chance > 1e-20, by_chance, 0))


def _worst_errors(wrong: np.ndarray, total: np.ndarray, column: Column) -> dict[str, Any]:
    """Fisher's one-sided test of each group against the others, among texts to which the raters gave one answer.

    Holding the raters' answer fixed keeps a group from standing out just because a hard label is commoner there.
    """
    all_wrong, all_total = wrong[1:].sum(axis=0), total[1:].sum(axis=0)
    testable = (total > 0) & (total < all_total) & (all_wrong > 0)
    testable[0] = False
    p = np.full(wrong.shape, np.nan)
    row, answer = np.nonzero(testable)
    p[testable] = scipy.stats.hypergeom.sf(wrong[testable] - 1, all_total[answer], all_wrong[answer], total[testable])
    here, elsewhere = ratio(wrong, total), ratio(all_wrong - wrong, all_total - total)
    findings = [""] * len(p)
    for each in np.unique(row):
        worst = np.nanargmin(p[each])
        if column.is_tick:
            rate = f"{here[each, worst]:.0%}"
            error = f"misses {rate} of the raters' ticks" if worst else f"ticks {rate} of the texts that raters did not"
        else:
            said = answers_of(column)[worst]
            said = f"{said:g}" if column.is_scale else said
            error = f"differs on {here[each, worst]:.0%} of the texts that raters gave {said}"
        findings[each] = f"The model errs more here: it {error}, against {elsewhere[each, worst]:.0%} elsewhere."
    return {"error_p": list(p), "finding": findings}


def _flag(table: pd.DataFrame) -> pd.DataFrame:
    """Holm's adjustment over all of a model's labels, groups and kinds of error."""
    row = np.repeat(np.arange(len(table)), [len(p) for p in table["error_p"]])
    stands_out = adjusted(np.concatenate(table["error_p"].tolist()), "holm") < LEVEL
    flagged = np.bincount(row[stands_out], minlength=len(table)) > 0
    notes = (table["finding"].where(flagged, "") + " " + table["note"]).str.strip()
    return table.assign(errs_more=flagged, note=notes)


def _alt_test(
    votes: Votes, model: np.ndarray, column: Column, group: np.ndarray, n_rows: int, epsilon: float
) -> dict[str, Any]:
    commonest = np.full(len(model), np.bincount(votes.code, minlength=1).argmax())
    figures: dict[str, Any] = {}
    for prefix, judge in (("baseline_", commonest), ("", model)):
        lead = leads(votes, judge, column)
        grouped = contests(votes, lead, group[votes.text], epsilon)
        whole = contests(votes, lead, np.zeros_like(votes.text), epsilon)
        rows = pd.concat([whole, grouped[grouped["group"] > 0]])
        for name, source in (("winning_rate", "model_wins"), ("advantage", "advantage")):
            n_raters, figures[prefix + name], _ = moments(
                rows[source].to_numpy(float), rows["group"].to_numpy(), n_rows
            )
    return figures | {
        "n_raters": n_raters,
        "passes": pd.arrays.BooleanArray(figures["winning_rate"] >= 0.5, n_raters == 0),
    }


def _note(row: Any, column: Column) -> str:
    scale, some = column.is_scale, row.n > 0
    notes = {
        "No text has both a model label and an untied consensus.": not some,
        "A scale has no precision or recall; its kappa is quadratic-weighted.": some and scale,
        "The model never ticked it, so there is no precision.": some and not scale and np.isnan(row.precision),
        "The raters' consensus never has it, so there is no recall.": some and not scale and np.isnan(row.recall),
        "The answers do not vary, so there is no kappa.": some and np.isnan(row.kappa),
        f"No alt-test: no rater has {MIN_TEXTS} texts with a model label and a second rating.": not row.n_raters,
        "The alt-test rests on fewer than 3 raters.": 0 < row.n_raters < 3,
        "Always giving the commonest answer passes the alt-test too, so a pass says little.": (
            row.winning_rate >= 0.5 and row.baseline_winning_rate >= 0.5
        ),
    }
    return " ".join(note for note, applies in notes.items() if applies)
