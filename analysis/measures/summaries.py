"""The measures, cities and words of a study as plain values, which pages and reports show alike."""

from dataclasses import replace

import pandas as pd

from analysis.findings.records import records
from analysis.findings.results import Row
from analysis.keywords.words import LabelWords, label_words
from analysis.measures import measuring
from analysis.measures.frames import Measured, label_scores, load_measured
from analysis.mentions.frames import Named, load_named
from labeling import geo, reliability
from labeling.models import Study
from labeling.tables.frames import StudyData, load_selection
from labeling.tables.options import Options

ABSENCE_LABEL = "lacks_information"
MAPPED_CITIES = 300


def summarise(study: Study, subject: str, options: Options) -> Row:
    data = load_selection(study, options, model_labels=subject != "mentions")
    if subject == "mentions":
        return of_mentions(study, load_named(study, data, options), options)
    models = list(data.model_labels)
    options = replace(options, model=options.model or "".join(models[:1])).with_model_from(models)
    if subject == "keywords":
        return of_keywords(data, label_words(data, options), options)
    return of_measures(study, load_measured(study, data, options))


def of_measures(study: Study, measured: Measured) -> Row:
    data, texts, means = measured.data, measured.texts, measured.means
    titles = _label_titles(data)
    estimates, tests = measured.gaps()
    corpora = []
    for (model, task), own in texts[texts["kept"]].groupby(["model", "task"]):

        def mine(table: pd.DataFrame, model: object = model, task: object = task) -> pd.DataFrame:
            return table[(table["model"] == model) & (table["task"] == task)].drop(columns=["model", "task"])

        corpus, scored = measured.corpora.get((str(model), str(task))), own["uniqueness"].dropna()
        by_attribute = mine(means).groupby("attribute", sort=False)
        corpora.append(
            {
                "model": model,
                "task": task,
                "n_texts": len(own),
                "n_seeds": own["seed"].replace("", None).nunique() if "seed" in own else 0,
                "corpus": corpus and {name: getattr(corpus, name) for name in ("n_texts", "tokens", "stop_words")},
                "means": {
                    name: rows[["country", "mean", "n_texts"]].to_numpy(dtype=object).tolist()
                    for name, rows in by_attribute
                },
                "estimates": records(mine(estimates[estimates["scope"] == "general"])),
                "tests": records(mine(tests[tests["scope"] == "general"])),
                "examples": [int(scored.idxmax()), int(scored.idxmin())] if len(scored) > 1 else [],
            }
        )
    labels = {
        name: titles[label] | {"source": source, "n_texts": int(texts[f"label {name}"].count())}
        for name, (label, source) in measured.labels.items()
    }
    return _about(data, measured.options) | {
        "n_measured": int(texts["measured"].sum()),
        "warnings": measured.warnings,
        "measures": measured.measures,
        "labels": labels,
        "indicators": {name: {"source": x.source, "values": x.by_country} for name, x in measured.indicators.items()},
        "corpora": corpora,
        "correlations": records(measured.correlations()),
        "rule_check": _rule_check(measured),
        "tokens": measuring.last_settings(study, "ttr").get("tokens", ""),
        "pipeline": measuring.last_settings(study, "geo_entities").get("cited", ""),
    }


def of_mentions(study: Study, named: Named, options: Options) -> Row:
    keys = ["geonames_id", "city", "country"]
    counts = (
        named.mentions.drop_duplicates(["id", *keys]).groupby(keys).size().sort_values(ascending=False, kind="stable")
    )
    cities = []
    for (number, name, country), n in counts.head(MAPPED_CITIES).items():
        city = geo.city_by_id(int(number))
        cities.append(
            {"city": name, "country": country, "n_texts": int(n), "at": city and [city.longitude, city.latitude]}
        )
    reviewed = named.texts.index.isin(list(study.measures.filter(reviewed=True).values_list("text", flat=True)))
    return {
        "where": options.where,
        "simulated": False,
        "n_searched": len(named.texts),
        "n_naming": named.mentions["id"].nunique(),
        "n_reviewed": int(reviewed.sum()),
        "n_cities": len(counts),
        "statuses": {status: int(n) for status, n in named.mentions["status"].value_counts().items()},
        "only_omission": named.only_omission,
        "writers": sorted(set(named.texts["model"].unique()) - {""})[:40],
        "warnings": named.warnings,
        "rows": records(named.overall()),
        "splits": records(named.splits()),
        "cities": cities,
    }


def of_keywords(data: StudyData, words: LabelWords, options: Options) -> Row:
    titles = _label_titles(data)
    labels = [titles[name] | row for name, row in words.labels.items()]
    return _about(data, options) | {"labels": labels, "warnings": words.warnings}


def _about(data: StudyData, options: Options) -> Row:
    about = {
        "where": options.where,
        "model": options.model,
        "adjust": options.adjust,
        "models": list(data.model_labels),
    }
    return about | {"n_texts": len(data.texts), "simulated": data.simulated}


def _label_titles(data: StudyData) -> dict[str, Row]:
    titles = {}
    for name, label in reliability.compared_labels(data.codebook).items():
        column = label.column
        entry = next((each for each in column.question.labels if each.key == (label.choice or column.key)), None)
        is_share = column.kind != "scale"
        title = (
            f"{column.name}: {entry.name}"
            if entry and label.choice
            else entry.name
            if entry and is_share
            else column.name
        )
        titles[name] = {"name": title, "is_share": is_share}
    return titles


def _rule_check(measured: Measured) -> list[Row]:
    """The rules for absence of information against the raters and the model, if the codebook asks them."""
    rows, rules = [], measured.texts["no_information"]
    if ABSENCE_LABEL in reliability.compared_labels(measured.data.codebook):
        for source, scores in label_scores(measured.data, measured.options).items():
            both = rules.notna() & scores[ABSENCE_LABEL].isin([0, 1])
            ruled, said = rules[both].astype(bool), scores[ABSENCE_LABEL][both] == 1
            counts = {"n": both, "both": ruled & said, "rules_only": ruled & ~said, "missed": ~ruled & said}
            rows += [{"source": source} | {name: int(held.sum()) for name, held in counts.items()}] * bool(both.any())
    return rows
