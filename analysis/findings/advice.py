"""Which figures to quote, in words."""

import math
from dataclasses import dataclass

from analysis.display.words import paragraph
from analysis.findings.results import ToQuote
from analysis.findings.selection import Selection
from labeling.wording import figure, percent

_NOTICEABLY = 0.05  # shorter, of an interval
_SCOPE_MEANINGS = {
    "general": "Would other places like these differ too? Each place counts once.",
    "these_places": "Do just the places in this study differ? Each place counts once, and nothing follows for others.",
    "texts": "The usual t-test over texts. It treats texts about one place as unrelated, so as a claim about "
    "{groups} it finds differences that are not there.",
}
_SOURCE_ADVICE = {
    "all_rated": "Raters have finished every text, so there is nothing to correct.",
    "some_rated": "There are no model labels, so the figures rest on the {n_rated:,} texts that raters have finished.",
    "corrected": "They use {labels} on {n_labelled:,} texts, and remove its errors with the {n_rated:,} that "
    "raters have finished. Unlike the model alone, they are not misled if it errs more for one {group}. {precision}",
    "refused": "The model's labels cannot yet be corrected in every {group}, so the figures rest on the {n_rated:,} "
    "texts that raters have finished.",
    "unrated": "These are model labels that no rater has checked. A model that errs more for one {group} invents a "
    "gap, so no difference is called significant. Have a random sample rated, at least 20 texts in each {group}.",
    "few_rated": "Raters have finished too few texts ({n_rated:,}) to check the model's labels. A model that errs more "
    "for one {group} invents a gap, so no difference is called significant. Have at least 20 randomly drawn texts "
    "rated in each {group}.",
}
_SCOPE_ADVICE = {
    "general": "Texts about one {unit} resemble each other. Only this scope allows for that, so only it supports a "
    "claim about {groups} as a whole.",
    "these_places": "Most {groups} here have under 3 {units}, too few to speak for others. Claim only that the "
    "{units} in the study differ.",
    "one_place": "Each {group} here is a single {unit}, so a test says whether those two differ, and nothing of "
    "others.",
    "texts": "These texts have no {units}, so the test over texts is the only one. It assumes that they are unrelated.",
}


@dataclass(frozen=True)
class Advice:
    source: str
    source_reason: str
    scope: str
    scope_reason: str


def advice(shown: Selection) -> Advice:
    to_quote, facts = shown.findings.to_quote, shown.findings.facts
    n_models = len(shown.findings.options.models)
    words = {
        "n_rated": facts.n_rated,
        "n_labelled": facts.n_labelled,
        "group": shown.group_noun,
        "groups": shown.groups_noun,
        "unit": shown.unit.one,
        "units": shown.unit.several,
        "precision": _precision(to_quote),
        "labels": f"the mean of {n_models} models' labels" if n_models > 1 else "the model's labels",
    }
    are_places = to_quote.scope == "these_places" and all(row.places <= 1 for row in shown.findings.coverage)
    return Advice(
        source=_what_to_quote(Selection.of(shown.findings)),
        source_reason=_SOURCE_ADVICE[to_quote.reason].format(**words),
        scope=shown.name_of(to_quote.scope),
        scope_reason=_SCOPE_ADVICE["one_place" if are_places else to_quote.scope].format(**words),
    )


def _what_to_quote(quoted: Selection) -> str:
    withheld = [bool(test.withheld_by) for label in quoted.labels for test in quoted.verdicts(label)]
    if quoted.source == "model" or (withheld and all(withheld)):
        return "Nothing here can be quoted as a finding yet."
    figures = "the raters' figures" if quoted.source == "human" else "the corrected figures"
    return f"Quote {figures}, but no gap whose verdict is withheld." if any(withheld) else f"Quote {figures}."


def _precision(to_quote: ToQuote) -> str:
    worth = round(to_quote.rating_worth, 1)
    if math.isnan(worth):
        return ""
    if worth <= 1:
        return "Here the model adds little: a rating is worth no more with its labels than without."
    shorter = f"The intervals are typically {percent(to_quote.narrowing)} shorter than those of the raters alone."
    return paragraph(
        f"Here a rating is typically worth {figure(worth, 1)}: with the correction, 100 rated texts tell as much as "
        f"about {100 * worth:,.0f} would without it.",
        shorter if to_quote.narrowing >= _NOTICEABLY else "",
    )


def meaning_of(shown: Selection, scope: str) -> str:
    return shown.unit.say(_SCOPE_MEANINGS[scope].format(groups="regions" if shown.unit.is_place else "groups"))


def not_to_quote(shown: Selection) -> str:
    """A warning when the reader has left what should be quoted."""
    to_quote, lines = shown.findings.to_quote, []
    if shown.source != to_quote.source:
        lines.append(f"You are looking at: {shown.source_name(shown.source)}. These are not the figures to quote.")
    if shown.scope != to_quote.scope:
        lines.append(f"“{shown.title_of(shown.scope)}” is not the scope to quote. {meaning_of(shown, shown.scope)}")
    return paragraph(*lines)
