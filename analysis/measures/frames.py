"""A study's measures beside its labels, and the statistics of both, as DataFrames."""

from dataclasses import dataclass

import pandas as pd

from analysis import stats
from analysis.display.words import paragraph
from analysis.findings.contradictions import contradiction_warnings
from analysis.measures.labels import ScoredLabel, score_labels
from analysis.measures.results import GROUPINGS
from analysis.measures.warnings import MeasureWarning, measure_warnings
from analysis.models import ScoredCorpus
from analysis.models.indicators import indicators_of
from analysis.models.measures import BARE_WORDS, counted_language, last_settings, measure_value, ratio_tokens
from analysis.stats.correlations import correlations, country_means
from analysis.text import catalogue
from labeling.models import Study
from labeling.runs.failure_warnings import failed_requests, failure_warnings
from labeling.tables.frames import CLUSTER, frame_of
from labeling.tables.reading import raw_rows
from labeling.tables.subsets import Subset, once
from labeling.tables.texts import column_by_text, extra_columns
from labeling.tables.wide import with_columns

MAX_SEEDS = 20  # More than this are seeds of the model's sampling, not draws of places.
_ABOUT = ["model", "task", "country", "seed", "place"]
_WORDS = ["language", "corpus", "tokens", "pipeline", "admission"]
_PER_TEXT = ["id", "uniqueness", "ttr", "geo_entities", "no_information", "language", "moving_ttr", "n_words"]
_PER_TEXT += ["model", "task", "tokens", "pipeline", "admission", "corpus_texts", "note"]
_NO_SHARE = "For correlating only: one country has too few rated texts for its corrected value to be quoted."
_GAP_KEYS = ["model", "task", "by", "measure", "scope"]
_ESTIMATES = ["group", "n_texts", "n_places", "estimate", "low", "high", "note"]
_GAPS = ["group_a", "group_b", "difference", "relative", "se", "t", "df", "p", "p_adjusted", "low", "high"]
_GAPS += ["significant", "note", "family_size"]


@dataclass(frozen=True)
class MeasuredTexts:
    # By primary key: what a text is about, its measures, `measured`, and `kept` (not left out for its language).
    frame: pd.DataFrame
    corpora: dict[tuple[str, str], ScoredCorpus]  # by model and task
    warnings: list[MeasureWarning]

    @property
    def measures(self) -> list[str]:
        """Those that were taken."""
        return [name for name in catalogue.numbers() if self.frame[name].notna().any()]


@once
def measured_texts(subset: Subset) -> MeasuredTexts:
    study, texts = subset.study, subset.data.texts
    corpora = {(corpus.model, corpus.task): corpus for corpus in study.corpora.all()}
    frame = texts[["id", "model", "task", "country", *GROUPINGS]].astype(dict.fromkeys(GROUPINGS, "str"))
    frame = frame.assign(place=texts[CLUSTER]).join(_stored(study))
    frame = frame.assign(measured=frame["language"].notna(), **{name: frame[name].fillna("") for name in _WORDS})
    _blank_outdated(study, frame, corpora)
    frame["kept"] = _is_in(frame, counted_language(study))
    for (model, task), corpus in corpora.items():  # They differ only while a job replaces them one by one.
        own = (frame["model"] == model) & (frame["task"] == task)
        frame["kept"] = frame["kept"].mask(own, _is_in(frame, corpus.language))
    warnings = measure_warnings(study, frame, corpora)
    lost = failure_warnings(subset, texts, failed_requests(subset), ["region", *GROUPINGS, "country"])
    warnings += map(MeasureWarning, lost + contradiction_warnings(subset))
    frame["seed"] = ""
    if "seed" in extra_columns(study):
        seeds = pd.Series(column_by_text(study, "seed"), dtype="str").reindex(frame.index)
        if seeds.nunique() <= MAX_SEEDS:
            frame["seed"] = seeds
        else:
            too_many = f"The column seed has over {MAX_SEEDS} values, so it was not taken for draws of places."
            warnings.append(MeasureWarning(too_many))
    return MeasuredTexts(frame, corpora, warnings)


def _is_in(texts: pd.DataFrame, language: str) -> pd.Series:
    """A text that is too short to tell passes for any language."""
    return texts["language"].isin([language, ""]) | (not language)


def per_text(subset: Subset) -> pd.DataFrame:
    measured = measured_texts(subset)
    texts = measured.frame[measured.frame["measured"]]
    sizes = {corpus.key: corpus.n_texts for corpus in measured.corpora.values()}
    texts = texts.assign(
        corpus_texts=texts["corpus"].map(sizes), tokens=texts["tokens"].replace(BARE_WORDS, "words"), note=""
    )
    texts.loc[~texts["kept"], "note"] = "Left out of the corpus and of the country means for its language."
    shares = [name for name in catalogue.numbers() if catalogue.MEASURES[name].is_share]
    table = texts[list(dict.fromkeys([*_PER_TEXT, *catalogue.numbers()]))]
    return table.astype(
        dict.fromkeys(["geo_entities", "geo_entities_raw", "n_words", "corpus_texts", *shares], "Int64")
    )


@once
def scored_labels(subset: Subset) -> dict[str, ScoredLabel]:
    frame = measured_texts(subset).frame
    return score_labels(subset, frame.loc[frame["kept"] & (frame["country"] != ""), ["model", "task", "country"]])


@once
def means_by_country(subset: Subset) -> pd.DataFrame:
    labels, measured = scored_labels(subset), measured_texts(subset)
    # A label may share its name with one of the frame's own columns.
    texts = with_columns(measured.frame, {f"label {name}": label.scores for name, label in labels.items()})
    attributes = {name: name for name in measured.measures} | {f"label {name}": name for name in labels}
    table = country_means(texts.loc[texts["kept"], [*_ABOUT, *attributes]], list(attributes))
    table["attribute"] = table["attribute"].map(attributes).astype(str)
    table = _with_source(subset, table)
    return table.assign(note=[_NO_SHARE if source == "merged" else "" for source in table["source"]])


@once
def correlations_with_indicators(subset: Subset) -> pd.DataFrame:
    values = {name: indicator.by_country for name, indicator in indicators_of(subset.study).items()}
    labels = scored_labels(subset)
    withheld = {(*corpus, name): why for name, label in labels.items() for corpus, why in label.withheld.items()}
    cautions = {(*corpus, name): note for name, label in labels.items() for corpus, note in label.cautions.items()}
    table = correlations(means_by_country(subset), values, subset.options.adjust, withheld=withheld)
    notes = [paragraph(row.note, cautions.get((row.model, row.task, row.attribute), "")) for row in table.itertuples()]
    # The newer columns go last, so that the others keep their positions.
    newer = table.loc[:, "n_subregions":]
    return _with_source(subset, table.drop(columns=newer.columns).assign(note=notes)).join(newer)


@once
def gaps_between_groups(subset: Subset) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The estimates and the tests of each measure by each grouping. Countries are the places."""
    measured, options = measured_texts(subset), subset.options
    estimates, tests = [], []
    kept = measured.frame.loc[
        measured.frame["kept"], ["id", "model", "task", "country", *GROUPINGS, *measured.measures]
    ]
    for (model, task), own in kept.groupby(["model", "task"]):
        for by in GROUPINGS:
            grouped = own[~own[by].isin(["", "Unclassified"])]
            if names := [name for name in measured.measures if grouped[name].notna().any()]:
                found = stats.compare_means(
                    grouped, names, by=by, cluster="country", adjust=options.adjust, student=options.t_test == "student"
                )
                estimates.append(found.prevalence.assign(model=model, task=task, by=by))
                tests.append(found.tests.assign(model=model, task=task, by=by, relative=_relative_gaps(found)))
    return _stacked(estimates, _ESTIMATES), _stacked(tests, _GAPS)


def _relative_gaps(found: stats.Comparison) -> pd.Series:
    """Each difference as a share of the second group's mean."""
    means = found.prevalence.set_index(["label", "scope", "group"])["estimate"]
    second = means.reindex(pd.MultiIndex.from_frame(found.tests[["label", "scope", "group_b"]].astype(str)))
    return found.tests["difference"] / second.where(second > 0).to_numpy()


def _stacked(frames: list[pd.DataFrame], columns: list[str]) -> pd.DataFrame:
    table = pd.concat(frames, ignore_index=True) if frames else pd.DataFrame()
    return table.rename(columns={"label": "measure"}).reindex(columns=[*_GAP_KEYS, *columns])


def _with_source(subset: Subset, table: pd.DataFrame) -> pd.DataFrame:
    sources = {name: label.source for name, label in scored_labels(subset).items()}
    return table.assign(source=[sources.get(name, "measure") for name in table["attribute"]])


def _stored(study: Study) -> pd.DataFrame:
    numbers = [*catalogue.numbers(), "n_words"]
    shares = [name for name in catalogue.numbers() if catalogue.MEASURES[name].is_share]
    rows = study.measures.values_list("text", *map(measure_value, numbers), *_WORDS)
    frame = frame_of(raw_rows(rows), {"pk": "int64"} | dict.fromkeys(numbers, float) | dict.fromkeys(_WORDS, "str"))
    return frame.astype(dict.fromkeys(shares, "boolean")).set_index("pk")


def _blank_outdated(study: Study, frame: pd.DataFrame, corpora: dict[tuple[str, str], ScoredCorpus]) -> None:
    """A job that is under way, or was cancelled, has replaced only some values. The two kinds must not be averaged."""
    frame["uniqueness"] = frame["uniqueness"].where(frame["corpus"].isin([each.key for each in corpora.values()]))
    if tokens := ratio_tokens(last_settings(study, "ttr")):
        ratios = ["ttr", "moving_ttr", "n_words"]
        frame[ratios] = frame[ratios].where(frame["tokens"] == tokens, axis=0)
    if pipeline := last_settings(study, "geo_entities").get("cited"):
        counts = ["geo_entities", "geo_entities_raw"]
        frame[counts] = frame[counts].where(frame["pipeline"] == pipeline, axis=0)
