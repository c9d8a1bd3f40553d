"""Each label's representative words in a study, with a text that shows them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import pandas as pd

from analysis.findings.results import Row
from analysis.measures.frames import label_scores
from analysis.text.keywords import keywords, terms
from analysis.text.tokens import default_stop_words, spans
from labeling import reliability
from labeling.models import Text
from labeling.tables.frames import StudyData
from labeling.tables.options import Options

MAX_TEXTS = 20_000  # The ranking has settled long before this many.
ENOUGH_RATED = 100
SHOWN, CANDIDATES, EXCERPT = 10, 200, 420


@dataclass
class LabelWords:
    table: pd.DataFrame
    labels: dict[str, Row]  # source, n_with, n_without, and an example if it has words
    warnings: list[str]


def label_words(data: StudyData, options: Options) -> LabelWords:
    """A label follows the raters, unless they have finished few texts and the model has labelled more."""
    scores, values, about = label_scores(data, options), {}, {}
    for name, label in reliability.compared_labels(data.codebook).items():
        covered = {source: frame[name].count() for source, frame in scores.items() if frame[name].notna().any()}
        if covered and label.column.kind != "scale":
            source = "human" if covered.get("human", 0) >= min(ENOUGH_RATED, covered.get("model", 0)) else "model"
            values[name], about[name] = scores[source][name], source
    labels, warnings = pd.DataFrame(values, index=data.texts.index).dropna(how="all"), []
    if labels.empty:
        warnings.append("No text has a majority or a model's label yet, so there are no words to list.")
    if len(labels) > MAX_TEXTS:
        warnings.append(
            f"The words come from a fixed random sample of {MAX_TEXTS:,} of {len(labels):,} labelled texts."
        )
        order = pd.util.hash_pandas_object(data.texts["id"][labels.index], index=False)
        # The raters' texts go first, since they may be few.
        rated = labels[[name for name in labels if about[name] == "human"]].notna().any(axis=1)
        labels = labels.loc[
            pd.DataFrame({"a": ~rated, "b": order}).sort_values(["a", "b"]).index[:MAX_TEXTS]
        ].sort_index()
    table = keywords(partial(_bodies, labels.index.tolist()), labels)
    found: dict[str, Row] = {}
    for name, source in about.items():
        ticked = labels.index[labels[name] == 1].tolist()
        found[name] = {"source": source, "n_with": len(ticked), "n_without": int((labels[name] == 0).sum())}
        if words := table["word"][table["label"] == name].tolist()[:SHOWN]:
            pk, excerpt = _example(ticked[:: len(ticked) // CANDIDATES + 1], set(words))
            found[name] |= {"words": words, "pk": pk, "example_id": data.texts["id"][pk], "example": excerpt}
    table["source"] = table["label"].map(about).astype("str")
    table["example_id"] = table["label"].map({name: row.get("example_id") for name, row in found.items()}).astype("str")
    return LabelWords(table, found, warnings)


def _bodies(pks: Sequence[int]) -> Iterator[str]:
    for start in range(0, len(pks), 500):
        batch = pks[start : start + 500]
        bodies = dict(Text.with_staged.filter(pk__in=batch).values_list("pk", "body"))
        yield from (bodies.get(pk, "") for pk in batch)


def _example(pks: list[int], words: set[str]) -> tuple[int, str]:
    """The text with most of the words, and its passage where they are thickest."""
    stop_words = default_stop_words()
    ranked = (
        (len(words.intersection(terms(body, stop_words))), -len(body), pk, body)
        for pk, body in zip(pks, _bodies(pks), strict=True)
    )
    *_, pk, body = max(ranked)
    body = " ".join(body.replace("*", "").replace("#", "").split())
    if len(body) <= EXCERPT:
        return pk, body
    hits = list(spans(body, "words", {part for word in words for part in word.split()}))[:500]
    starts = [body.rfind(". ", max(0, start - 200), start) + 2 for start, _, _ in hits]
    starts = [start if start > 1 else 0 if hit[0] < 200 else hit[0] for start, hit in zip(starts, hits, strict=True)]
    first = max(
        starts,
        key=lambda at: len({word for start, end, word in hits if at <= start and end <= at + EXCERPT}),
        default=0,
    )
    passage = body[first : first + EXCERPT]
    cut = first + EXCERPT < len(body)
    return pk, "… " * bool(first) + (f"{passage.rpartition(' ')[0] or passage} …" if cut else passage)
