"""A study's measures beside its labels, and the statistics of both."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd
from django.db.models import IntegerField
from django.db.models.functions import Cast

from analysis import stats
from analysis.measures import measuring
from analysis.measures.indicators import indicators_of
from analysis.models.measures import Corpus, Indicator
from analysis.stats.correlations import correlations, country_means
from analysis.text.entities import DEFAULT_PIPELINE, GAZETTEER
from analysis.text.language import NAMES, mixed_warning
from labeling import reliability
from labeling.models import Study
from labeling.tables.frames import StudyData
from labeling.tables.options import Options
from labeling.tables.reading import raw_rows
from labeling.tables.texts import column_by_text, extra_columns
from labeling.wording import counted

MEASURES = ["uniqueness", "geo_entities", "ttr", "moving_ttr", "no_information"]
GROUPINGS = ("wb_region", "income_group")
MAX_SEEDS = 20  # More than this are seeds of the model's sampling, not draws of places.
_NUMBERS = ["uniqueness", "ttr", "geo_entities", "moving_ttr", "n_words"]
_WORDS = ["language", "corpus", "tokens", "pipeline", "admission"]


@dataclass
class Measured:
    data: StudyData
    options: Options
    # `data.texts` with the measures, `measured`, `kept` (not left out for its language), and a column per attribute.
    texts: pd.DataFrame
    labels: dict[str, tuple[str, str]]  # an attribute's name -> its label and source
    corpora: dict[tuple[str, str], Corpus]
    indicators: dict[str, Indicator]
    warnings: list[str]

    @property
    def measures(self) -> list[str]:
        return [name for name in MEASURES if self.texts[name].notna().any()]

    @cached_property
    def means(self) -> pd.DataFrame:
        columns = {name: name for name in self.measures} | {f"label {name}": name for name in self.labels}
        table = country_means(self.texts[self.texts["kept"]], list(columns))
        table["attribute"] = table["attribute"].map(columns).astype(str)
        return self._with_source(table)

    def correlations(self) -> pd.DataFrame:
        values = {name: indicator.by_country for name, indicator in self.indicators.items()}
        return self._with_source(correlations(self.means, values, self.options.adjust))

    def per_text(self) -> pd.DataFrame:
        texts = self.texts[self.texts["measured"]]
        sizes = {corpus.key: corpus.n_texts for corpus in self.corpora.values()}
        columns = ["id", "uniqueness", "ttr", "geo_entities", "no_information", "language", "moving_ttr", "n_words"]
        table = texts[[*columns, "model", "task", "tokens", "pipeline", "admission"]]
        table = table.assign(corpus_texts=texts["corpus"].map(sizes), note="")
        table.loc[~texts["kept"], "note"] = "Left out of the corpus and of the country means for its language."
        return table.astype(dict.fromkeys(["geo_entities", "no_information", "n_words", "corpus_texts"], "Int64"))

    def gaps(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The estimates and the tests of each measure by each grouping. Countries are the places."""
        estimates, tests = [], []
        texts, options = self.texts[self.texts["kept"]], self.options
        for (model, task), own in texts.groupby(["model", "task"]):
            for by in GROUPINGS:
                grouped = own[~own[by].isin(["", "Unclassified"])]
                if names := [name for name in self.measures if grouped[name].notna().any()]:
                    student = options.t_test == "student"
                    found = stats.compare_means(
                        grouped, names, by=by, cluster="country", adjust=options.adjust, student=student
                    )
                    level = found.prevalence.set_index(["label", "scope", "group"])["estimate"]
                    base = level.reindex(
                        pd.MultiIndex.from_frame(found.tests[["label", "scope", "group_b"]].astype(str))
                    )
                    relative = found.tests["difference"].to_numpy() / base.where(base > 0).to_numpy()
                    estimates.append(found.prevalence.assign(model=model, task=task, by=by))
                    tests.append(found.tests.assign(model=model, task=task, by=by, relative=relative))
        first = ["model", "task", "by", "measure", "scope"]
        rest = ["group_a", "group_b", "difference", "relative", "se", "t", "df", "p", "p_adjusted", "low", "high"]

        def joined(frames: list[pd.DataFrame], columns: list[str]) -> pd.DataFrame:
            table = pd.concat(frames, ignore_index=True) if frames else pd.DataFrame()
            return table.rename(columns={"label": "measure"}).reindex(columns=[*first, *columns])

        return (
            joined(estimates, ["group", "n_texts", "n_places", "estimate", "low", "high"]),
            joined(tests, [*rest, "significant", "note", "family_size"]),
        )

    def _with_source(self, table: pd.DataFrame) -> pd.DataFrame:
        sources = {name: source for name, (_, source) in self.labels.items()}
        return table.assign(source=[sources.get(name, "measure") for name in table["attribute"]])


def label_scores(data: StudyData, options: Options) -> dict[str, pd.DataFrame]:
    """What each text is worth for each label, by `human` and by `model`, indexed like `data.texts`."""
    scores = {}
    if not data.ratings.empty:
        scores["human"] = reliability.consensus(
            data.ratings, data.codebook, data.raters, adjudications=data.adjudications, method=options.consensus
        )
    if (labels := data.model_labels.get(options.model)) is not None and len(labels):
        scores["model"] = reliability.consensus(labels.assign(rater="model"), data.codebook, 1)
    return {source: frame.reindex(data.texts["id"]).set_axis(data.texts.index) for source, frame in scores.items()}


def load_measured(study: Study, data: StudyData, options: Options, with_labels: bool = True) -> Measured:
    corpora = {(corpus.model, corpus.task): corpus for corpus in study.corpora.all()}
    texts = data.texts.join(_stored(study))
    texts = texts.assign(measured=texts["language"].notna(), **{name: texts[name].fillna("") for name in _WORDS})
    # A job that is under way, or was cancelled, has replaced only some values. The two kinds must not be averaged.
    texts["uniqueness"] = texts["uniqueness"].where(texts["corpus"].isin([each.key for each in corpora.values()]))
    for measure, column, setting, names in (
        ("ttr", "tokens", "tokens", ["ttr", "moving_ttr", "n_words"]),
        ("geo_entities", "pipeline", "cited", ["geo_entities"]),
    ):
        if newest := measuring.last_settings(study, measure).get(setting):
            texts[names] = texts[names].where(texts[column] == newest, axis=0)
    texts["kept"] = True
    for (model, task), corpus in corpora.items():
        if corpus.language:
            foreign = ~texts["language"].isin([corpus.language, ""])
            texts.loc[(texts["model"] == model) & (texts["task"] == task) & foreign, "kept"] = False
    warnings = _warnings(study, texts, corpora)
    if "seed" in extra_columns(study):
        seeds = pd.Series(column_by_text(study, "seed"), dtype="str").reindex(texts.index)
        if seeds.nunique() <= MAX_SEEDS:
            texts["seed"] = seeds
        else:
            warnings.append(f"The column seed has over {MAX_SEEDS} values, so it was not taken for draws of places.")
            texts["seed"] = ""

    labels: dict[str, tuple[str, str]] = {}
    scores = label_scores(data, options) if with_labels else {}
    for label in reliability.compared_labels(data.codebook):
        covered = {source: frame[label].count() for source, frame in scores.items() if frame[label].notna().any()}
        # The source that covers more texts takes the label's own name.
        for rank, source in enumerate(sorted(covered, key=lambda source: -covered[source])):
            name = f"{label}:{source}" if rank or label in MEASURES else label
            labels[name], texts[f"label {name}"] = (label, source), scores[source][label]
    return Measured(data, options, texts, labels, corpora, indicators_of(study), warnings)


def _stored(study: Study) -> pd.DataFrame:
    rows = study.measures.values_list("text", *_NUMBERS, Cast("no_information", IntegerField()), *_WORDS)
    frame = pd.DataFrame(raw_rows(rows), columns=["pk", *_NUMBERS, "no_information", *_WORDS])
    frame = frame.astype({"pk": "int64"} | dict.fromkeys([*_NUMBERS, "no_information"], float))
    return frame.astype({"no_information": "boolean"} | dict.fromkeys(_WORDS, "str")).set_index("pk")


def _warnings(study: Study, texts: pd.DataFrame, corpora: dict[tuple[str, str], Corpus]) -> list[str]:
    measured, warnings = texts[texts["measured"]], []
    if measured.empty:
        return ["No text has been measured yet. Measure them on the Measures page, or with `trigpoint measure`."]
    if measuring.unfinished(study).exists():
        warnings.append("The last measuring job has not finished, so these figures cover only part of the texts.")
    elif missing := len(texts) - len(measured):
        warnings.append(f"{missing:,} of the {len(texts):,} texts have not been measured. Measure again to add them.")
    else:
        for name, taken in (("ttr", texts["n_words"]), ("geo_entities", texts["geo_entities"])):
            if 0 < taken.count() < len(texts):
                warnings.append(f"Only {taken.count():,} of the {len(texts):,} texts have {name}. Measure again.")
    used = {key: corpus for key, corpus in corpora.items() if (measured["corpus"] == corpus.key).any()}
    kept = measured[measured["kept"]]
    for (model, task), own in kept.groupby(["model", "task"]):
        prefix = f"{', '.join(filter(None, [str(model), str(task)]))}: " * (len(corpora) > 1)
        if mixed := mixed_warning(own["language"].value_counts().to_dict()):
            warnings.append(prefix + mixed)
        if corpus := used.get((str(model), str(task))):
            scored = study.measures.filter(corpus=corpus.key, text__batch__published=True).count()
            if scored != corpus.n_texts or (own["corpus"] != corpus.key).any():
                warnings.append(f"{prefix}Texts have come or gone since uniqueness was worked out. Measure again.")
    if foreign := len(measured) - len(kept):
        code = next(corpus.language for corpus in corpora.values() if corpus.language)
        warnings.append(f"Left out for not being in {NAMES.get(code, code)}: {counted(foreign, 'text')}.")
    if len(used) > 1:
        sizes = sorted({corpus.n_texts for corpus in used.values()})
        between = f"{sizes[0]:,} to {sizes[-1]:,} texts" if len(sizes) > 1 else f"{sizes[0]:,} texts each"
        warnings.append(
            f"Uniqueness comes from {len(used)} different corpora, one for each model and task ({between}). Its scale "
            "depends on the corpus, so compare scores only within one. Correlations can be compared between them."
        )
    if (kept["pipeline"][kept["geo_entities"].notna()] == GAZETTEER).any():
        warnings.append(f"{measuring.NO_PIPELINE}python -m spacy download {DEFAULT_PIPELINE}")
    if homeless := int((kept["country"] == "").sum()):
        warnings.append(f"Left out of the country means for having no country: {counted(homeless, 'text')}.")
    return warnings
