"""What a page or a report has chosen to show."""

from collections.abc import Callable
from dataclasses import dataclass

from analysis.figures.svg import Heading
from analysis.findings.results import Results, Row
from labeling.wording import figure, percent

SOURCES = {"human": "Raters", "model": "Model labels", "merged": "Corrected"}
SCOPES = {"general": "Places like these", "these_places": "These places", "texts": "These texts"}
SIMULATED = "SIMULATED RATINGS: this is no finding."
_NOUNS = {
    "region": ("region", "regions"),
    "subregion": ("subregion", "subregions"),
    "wb_region": ("World Bank region", "World Bank regions"),
    "income_group": ("income group", "income groups"),
    "country": ("country", "countries"),
    "city": ("city", "cities"),
    "place": ("place", "places"),
    "model": ("model", "models"),
    "prompt": ("prompt", "prompts"),
    "prompt_template": ("prompt", "prompts"),
    "task": ("task", "tasks"),
}


def no_link(route: str, **query: str) -> str:
    return ""


@dataclass(frozen=True)
class Selection:
    results: Results
    source: str
    scope: str
    link: Callable[..., str] = no_link  # the address of a route, under the same options

    @classmethod
    def of(cls, results: Results, source: str = "", scope: str = "", link: Callable[..., str] = no_link) -> "Selection":
        """Anything that the results lack gives way to what should be quoted."""
        about = results.about
        source = source if source in about["sources"] else about["source"]
        return cls(results, source, scope if scope in about["scopes"] else about["scope"], link)

    @property
    def labels(self) -> list[Row]:
        """Those that have any estimate."""
        return [label for label in self.results.labels.values() if label["sources"]]

    def source_of(self, label: Row) -> str:
        """Raters and the model may have answered different questions."""
        return next(name for name in (self.source, "human", "model", "merged") if name in label["sources"])

    def compared(self, label: Row, source: str = "", scope: str = "") -> Row:
        return self.results.compared(label["key"], source or self.source_of(label), scope or self.scope)

    def estimates(self, label: Row, source: str = "") -> dict[str, Row]:
        """By group, where there is one."""
        return {row["group"]: row for row in self.compared(label, source)["estimates"] if row["estimate"] is not None}

    def texts(self, label: Row, source: str, **where: str) -> str:
        return self.link("result_texts", label=label["key"], source=source, scope=self.scope, **where)

    @property
    def group_noun(self) -> str:
        by = self.results.options["by"]
        return _NOUNS.get(by, (by,))[0]

    @property
    def groups_noun(self) -> str:
        return _NOUNS.get(self.results.options["by"], ("", "groups"))[1]

    def source_name(self, source: str) -> str:
        options = self.results.options
        consensus = "majority" if options["consensus"] == "majority" else "Dawid-Skene consensus"
        return {
            "human": f"Raters' {consensus}",
            "model": f"Model labels ({options['model']}), uncorrected",
            "merged": "Model labels, corrected by raters",
        }[source]

    def heading(self, title: str, *notes: str) -> Heading:
        where = "; ".join(f"{name} is {value or 'empty'}" for name, value in self.results.options["where"].items())
        lines = [" ".join(filter(None, [*notes, where and f"Only texts whose {where}."]))]
        return Heading(title, lines + [SIMULATED] * self.results.about["simulated"])


def level(label: Row, value: float | None, digits: int = 0) -> str:
    """A share as a percentage, or a scale's mean."""
    return figure(value, 2) if label["kind"] == "scale" else percent(value, digits)


def span(label: Row, row: Row, digits: int = 0) -> str:
    """An estimate's interval."""
    if row["low"] is None:
        return ""
    return f"{level(label, row['low'], digits).rstrip('%')} to {level(label, row['high'], digits).rstrip('%')}"


def gap(label: Row, value: float | None, digits: int = 1) -> str:
    """A difference: in percentage points, or in a scale's own."""
    return figure(value, 2) if label["kind"] == "scale" or value is None else figure(100 * value, digits)


def p_value(p: float | None) -> str:
    if p is None:
        return "–"
    if p > 0.999:
        return "> 0.999"
    # Rounding must not carry a value across the line that decides the verdict.
    return "< 0.001" if p < 0.001 else "< 0.050" if 0.0495 <= p < 0.05 else f"{p:.3f}"
