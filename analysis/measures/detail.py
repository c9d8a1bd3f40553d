"""One measure or label against the indicators: its sentences, scatter plots, map and gaps."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from analysis.display.tables import Cell, DisplayTable
from analysis.figures.dots import PHONE, WIDTH, Dot, Panel
from analysis.figures.scatter import Point, scatter
from analysis.figures.svg import Figure, Heading
from analysis.figures.world import Mark
from analysis.findings.charts import atlas, dots
from analysis.findings.results import Row
from analysis.findings.selection import no_link, p_value
from analysis.measures.blocks import MEASURES, attribute_name, corpus_name, heading, indicator_name
from labeling import geo
from labeling.wording import counted, figure, joined, percent

GROUPINGS = {"wb_region": "World Bank region", "income_group": "income group"}
INCOMES = ["High income", "Upper middle income", "Lower middle income", "Low income"]


@dataclass(frozen=True)
class Detail:
    """One attribute in the texts of one model and task."""

    summary: Row
    corpus: Row
    key: str
    link: Callable[..., str] = no_link

    @property
    def name(self) -> str:
        return attribute_name(self.summary, self.key)

    @property
    def is_share(self) -> bool:
        return self.summary["labels"].get(self.key, {}).get("is_share", self.key == "no_information")

    def block(self) -> Row:
        label, means = self.summary["labels"].get(self.key), self.corpus["means"][self.key]
        ours = (self.corpus["model"], self.corpus["task"], self.key)
        rows = [row for row in self.summary["correlations"] if (row["model"], row["task"], row["attribute"]) == ours]
        varies = len({round(mean, 12) for _, mean, _ in means}) > 1
        meaning = MEASURES[self.key][2] if label is None else f"From {counted(label['n_texts'], 'labelled text')}."
        if label and label["source"] == "model":
            meaning += " The labels are uncorrected: a pattern may come from the labelling model's own errors."
        return {
            "name": self.name,
            "corpus": corpus_name(self.corpus),
            "meaning": meaning,
            "flat": "" if varies or len(means) == 1 else f"It is {self._value(means[0][1])} for every country.",
            "against": [
                {
                    "sentence": self._sentence(row),
                    "figure": self._scatter(row),
                    "significant": row["p"] is not None and row["p_adjusted"] < 0.05,
                }
                for row in rows
                if varies or len(means) == 1
            ],
            "map": self._map() if varies else None,
            "gaps": [gap for by in GROUPINGS if varies and (gap := self._gaps(by))],
            "countries": self._countries(),
        }

    def _value(self, value: float | None) -> str:
        return percent(value, 1) if self.is_share else figure(value, MEASURES.get(self.key, ("", 2))[1])

    def _file(self, *parts: str) -> str:
        """Positions keep apart the names that differ only in what a file's name cannot hold."""
        keys = [*self.summary["measures"], *self.summary["labels"]]
        own = self.key if self.key in MEASURES else f"label{keys.index(self.key) + 1}_{self.key[:40]}"
        number = [f"corpus{self.summary['corpora'].index(self.corpus) + 1}"] * (len(self.summary["corpora"]) > 1)
        return re.sub(r"[^a-z0-9_]+", "-", "-".join(["measure", own, *parts, *number]).lower())

    def _heading(self, title: str, *notes: str) -> Heading:
        corpus, about = self.corpus["corpus"], ""
        if self.key == "uniqueness" and corpus:
            about = f"Scores hold only within this corpus of {counted(corpus['n_texts'], 'text')}."
        elif self.key == "geo_entities":
            about = f"Found with {self.summary['pipeline']}."
        summary = self.summary | {"simulated": self.summary["simulated"] and self.key not in MEASURES}
        return heading(summary, title, f"{corpus_name(self.corpus)}.", *notes, about)

    def _href(self, country: str) -> str:
        order = self.key if self.key in MEASURES else ""
        return self.link(
            "measured_texts", writer=self.corpus["model"], task=self.corpus["task"], country=country, order=order
        )

    def _sentence(self, row: Row) -> str:
        name = indicator_name(row["indicator"])
        left_out = [_country(code) for code in row["left_out"].split()]
        without = f" Left out for having no value of it: {joined(left_out, 12)}." if left_out else ""
        if row["r"] is None:
            return f"No correlation with {name}. {row['note']}{without}"
        verdict = f"is {'higher' if row['r'] > 0 else 'lower'} where {name} is higher"
        verdict = (
            verdict if row["p_adjusted"] < 0.05 else f"has no significant correlation with {name} after adjustment"
        )
        p, adjusted = (p_value(row[key]) for key in ("p", "p_adjusted"))
        logged = f", and r with its logarithm is {figure(row['r_log'])}" if row["r_log"] is not None else ""
        return (
            f"{self.name} {verdict}: r = {figure(row['r'])} (95% interval {figure(row['low'])} to "
            f"{figure(row['high'])}; "
            f"{row['n']} countries; p {'= ' * p[0].isdigit()}{p}, adjusted {adjusted}). "
            f"By ranks it is {figure(row['spearman'])}{logged}.{without}"
        )

    def _scatter(self, row: Row) -> Figure | None:
        if row["r"] is None:
            return None
        indicator, name = self.summary["indicators"][row["indicator"]], indicator_name(row["indicator"])
        points = [
            Point(x, mean, _country(code), geo.countries()[code].region, tip, self._href(code))
            for code, mean, n in self.corpus["means"][self.key]
            if (x := indicator["values"].get(code)) is not None
            and (tip := f"{_country(code)}: {self._value(mean)} ({counted(n, 'text')}); {name} {x:,.6g}")
        ]
        titles = [f"r = {figure(row[key])}" for key in ("r", "r_log") if row[key] is not None]
        notes = (
            f"Means of {row['n']} countries, with the least-squares line.",
            f"{name}: {indicator['source'].rstrip('.')}.",
        )
        title = self._heading(f"{self.name} against {name}", *notes)
        wide, narrow = (scatter(points, titles, name, title, is_share=self.is_share, width=w) for w in (WIDTH, PHONE))
        caption = "Each mark is a country. A few extreme countries can decide r on the plain axis, so compare the two."
        number = list(self.summary["indicators"]).index(row["indicator"]) + 1
        return Figure(
            self._file(f"indicator{number}"), wide, caption if titles[1:] else "Each mark is a country.", narrow
        )

    def _map(self) -> Figure:
        marks = [
            Mark(code, mean, f"{_country(code)}: {self._value(mean)} ({counted(n, 'text')})", self._href(code))
            for code, mean, n in self.corpus["means"][self.key]
        ]
        title = self._heading(f"{self.name} by country", "Each country's mean.")
        return atlas(
            self._file("map"),
            marks,
            title,
            "Darker means more. The colours show no uncertainty.",
            is_share=self.is_share,
        )

    def _gaps(self, by: str) -> Row:
        def ours(name: str) -> list[Row]:
            return [row for row in self.corpus[name] if (row["by"], row["measure"]) == (by, self.key)]

        rows = sorted(
            (row for row in ours("estimates") if row["estimate"] is not None), key=lambda row: -row["estimate"]
        )
        if len(rows) < 2:
            return {}
        top, bottom, tests = rows[0], rows[-1], [test for test in ours("tests") if test["difference"] is not None]
        pair = next(test for test in tests if {test["group_a"], test["group_b"]} == {top["group"], bottom["group"]})
        verdict = {
            True: "is significant",
            False: "is not significant",
            None: "cannot be tested, as that takes 3 countries a side",
        }
        less = f", which is {percent(1 - bottom['estimate'] / top['estimate'])} less" if top["estimate"] > 0 else ""
        tested = sum(test["p"] is not None for test in tests)
        sentence = (
            f"By {GROUPINGS[by]}, it runs from {self._value(top['estimate'])} ({top['group']}) down to "
            f"{self._value(bottom['estimate'])} ({bottom['group']}){less}. That gap {verdict[pair['significant']]}. "
            f"Significant gaps in all: {sum(bool(test['significant']) for test in tests)} of the {tested} "
            "that can be tested."
        )
        if by == "income_group":
            rows.sort(key=lambda row: INCOMES.index(row["group"]) if row["group"] in INCOMES else len(INCOMES))
        lines = [
            (f"{row['group']} ({row['n_places']})", [Dot(0, row["estimate"], row["low"], row["high"], value, value)])
            for row in rows
            if (value := self._value(row["estimate"]))
        ]
        # An interval from two or three countries is so wide that it would squash all the others.
        ends = [
            row[end]
            for row in rows
            for end in ("estimate", "low", "high")
            if end == "estimate" or (row["n_places"] > 3 and row[end] is not None)
        ]
        panel = Panel("", lines, None if self.is_share else (max(0, min(ends)), max(ends)))
        note = (
            "Means of countries with 95% intervals, cut at the ends of the axis. The number of countries is in "
            "brackets."
        )
        title = self._heading(f"{self.name} by {GROUPINGS[by]}", note)
        cells = [
            [Cell(test["group_a"]), Cell(test["group_b"])]
            + [
                Cell(
                    self._value(test["difference"]),
                    "" if test["low"] is None else f"{self._value(test['low'])} to {self._value(test['high'])}",
                )
            ]
            + [Cell(percent(test["relative"])), Cell(p_value(test["p_adjusted"]), strong=bool(test["significant"]))]
            for test in tests
        ]
        caption = (
            f"Welch's t-tests with each country as one case, adjusted over the {pair['family_size']} tests of all "
            "measures. Bold is significant."
        )
        return {
            "sentence": sentence,
            "figure": dots(self._file(by), [panel], title, {}, "A dot is the mean and its line the 95% interval.", 1),
            "tests": DisplayTable(caption, ["A", "B", "A minus B", "As a share of B", "Adjusted p"], cells, 2),
        }

    def _countries(self) -> DisplayTable:
        ranked = sorted(self.corpus["means"][self.key], key=lambda row: -row[1])
        rows = [
            [Cell(_country(code), href=self._href(code)), Cell(self._value(mean)), Cell(f"{n:,}")]
            for code, mean, n in ranked
        ]
        return DisplayTable("", ["Country", self.name, "Texts"], rows)


def _country(code: str) -> str:
    return geo.countries()[code].name
