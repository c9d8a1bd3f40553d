"""The automatic measures against GDP, as tables and a methods paragraph. They are drawn from a stored summary."""

from collections.abc import Callable

from analysis.display.tables import Cell, DisplayTable
from analysis.figures.svg import Heading
from analysis.findings.results import Row
from analysis.findings.selection import SIMULATED, no_link
from analysis.findings.sentences import ADJUSTMENTS
from analysis.measures.indicators import GDP
from labeling.wording import counted, figure, percent

# Each measure's name, decimal places, and what it means.
MEASURES = {
    "uniqueness": (
        "Uniqueness",
        1,
        "How rare a text's words are among the texts of its model and task. A word that is in every text "
        "scores 1, and one that is in a hundredth of them scores 100.",
    ),
    "geo_entities": (
        "Geo-entities",
        2,
        "How many different places, natural features and buildings a text names, apart from the place and "
        "country that it was asked about.",
    ),
    "ttr": (
        "Type-token ratio",
        3,
        "A text's different words over all its words. Long texts score lower merely for being long, so look "
        "at the moving form too.",
    ),
    "moving_ttr": (
        "Moving type-token ratio",
        3,
        "The share of different words in each run of 50, which does not depend on a text's length. Shorter "
        "texts have none.",
    ),
    "no_information": (
        "Absence of information",
        1,
        "The share of replies that begin by saying that the model does not know the place, or that it is no "
        "destination. Rules for English find them.",
    ),
}
SOURCES = {"human": "raters", "model": "model labels"}


def heading(summary: Row, title: str, *notes: str) -> Heading:
    where = "; ".join(f"{name} is {value or 'empty'}" for name, value in summary["where"].items())
    lines = [" ".join(filter(None, [*notes, where and f"Only texts whose {where}."]))]
    return Heading(title, lines + [SIMULATED] * summary["simulated"])


def corpus_name(corpus: Row) -> str:
    return ", ".join(filter(None, [corpus["model"], corpus["task"]])) or "All texts"


def indicator_name(name: str) -> str:
    return "GDP per capita" if name == GDP else name


def attribute_name(summary: Row, key: str) -> str:
    label = summary["labels"].get(key)
    return f"{label['name']} ({SOURCES[label['source']]})" if label else MEASURES[key][0]


def table_one(summary: Row, link: Callable[..., str] = no_link) -> DisplayTable:
    """A row for each task and attribute, and a column for each model and indicator."""
    corpora, indicators = summary["corpora"], list(summary["indicators"])
    models, tasks = (list(dict.fromkeys(corpus[key] for corpus in corpora)) for key in ("model", "task"))
    found = {(r["task"], r["attribute"], r["model"], r["indicator"]): r for r in summary["correlations"]}

    def cell(row: Row | None) -> Cell:
        if row is None or row["r"] is None:
            return Cell("–")
        href = link("measures", writer=row["model"], task=row["task"], attribute=row["attribute"])
        value = figure(row["r"]) + "*" * (row["p"] < 0.05)
        return Cell(value, f"n = {row['n']}", href and f"{href}#detail", row["p_adjusted"] < 0.05)

    rows = [
        [*[Cell(task or "No task")] * (len(tasks) > 1), Cell(attribute_name(summary, key))]
        + [cell(found.get((task, key, model, name))) for model in models for name in indicators]
        for task in tasks
        for key in [*summary["measures"], *summary["labels"]]
        if any(key in corpus["means"] for corpus in corpora if corpus["task"] == task)
    ]
    head = [
        f"{model or 'No model'}: " * (len(models) > 1) + indicator_name(name) for model in models for name in indicators
    ]
    tests = sum(row["p"] is not None for row in summary["correlations"])
    caption = (
        "Pearson's r between country means and each indicator, over n countries. * p < 0.05. Bold values stay "
        f"significant after adjusting all {counted(tests, 'test')} by {ADJUSTMENTS[summary['adjust']]}. "
        "A dash means too few countries, or no variation."
    )
    names = ["Task"] * (len(tasks) > 1) + ["Attribute"]
    return DisplayTable(caption, [*names, *head], rows, len(names))


def rule_check(summary: Row) -> DisplayTable:
    rows = [
        [
            Cell(SOURCES[row["source"]].capitalize()),
            *(Cell(f"{row[n]:,}") for n in ("n", "both", "rules_only", "missed")),
        ]
        + [
            Cell(percent(row["both"] / (row["both"] + row[n])) if row["both"] + row[n] else "–")
            for n in ("rules_only", "missed")
        ]
        for row in summary["rule_check"]
    ]
    head = ["Checked by", "Texts", "Both say so", "Only the rules", "Rules missed it", "Precision", "Recall"]
    return DisplayTable("The rules for absence of information, against the label “Lacks information”.", head, rows)


def methods(summary: Row) -> str:
    corpus = next((each["corpus"] for each in summary["corpora"] if each["corpus"]), None)
    seeds = max((each["n_seeds"] for each in summary["corpora"]), default=0)
    kinds = {"words": "runs of letters", "whitespace": "split at whitespace"}
    sentences = [
        corpus
        and "A text's uniqueness is the mean, over its lower-cased words, of the number of texts of its model and task "
        f"divided by the number that hold the word. Words were {kinds[corpus['tokens']]}, without the stop "
        f"words of {corpus['stop_words']}.",
        summary["tokens"] and f"For type-token ratios, words were {kinds[summary['tokens']]}, stop words included.",
        summary["pipeline"]
        and f"Geo-entities are the distinct place names found with {summary['pipeline']}, without the prompted "
        "place and country.",
        "no_information" in summary["measures"]
        and "Absence of information was found by rules, in the opening of each English reply.",
        "Values were averaged over each place's texts, then over each country's places"
        + (f", then over the {seeds} seeds." if seeds > 1 else "."),
        *(f"{indicator_name(name)}: {each['source'].rstrip('.')}." for name, each in summary["indicators"].items()),
    ]
    return " ".join(str(sentence) for sentence in sentences if sentence)
