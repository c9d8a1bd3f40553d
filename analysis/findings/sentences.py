"""Findings in plain sentences, each computed from the numbers."""

from typing import NamedTuple

from analysis.findings.results import Results, Row
from analysis.findings.selection import Selection, gap, level, p_value, span
from labeling.wording import counted, figure, joined

RELIABLE = 0.667  # Krippendorff's least alpha for tentative conclusions
ADJUSTMENTS = {"holm": "Holm's method", "bh": "the Benjamini-Hochberg method"}
SCOPE_MEANINGS = {
    "general": "Would other places like these differ too? Each place counts once.",
    "these_places": "Do just the places in this study differ? Each place counts once, and nothing follows for others.",
    "texts": "The usual t-test over texts. It treats texts about one place as unrelated, so as a claim about "
    "regions it finds differences that are not there.",
}
_SOURCE_ADVICE = {
    "all_rated": "Raters have finished every text, so there is nothing to correct.",
    "some_rated": "There are no model labels, so the figures rest on the {n_rated:,} texts that raters have finished.",
    "corrected": "They use the model's labels on {n_labelled:,} texts, and remove its errors with the {n_rated:,} that "
    "raters have finished. That is more precise than the raters alone, and unlike the model alone it is not misled "
    "if the model errs more for one {group}.",
    "refused": "The model's labels cannot yet be corrected in every {group}, so the figures rest on the {n_rated:,} "
    "texts that raters have finished.",
    "unrated": "These are model labels that no rater has checked. A model that errs more for one {group} invents a "
    "gap, so no difference is called significant. Have a random sample rated, at least 20 texts in each {group}.",
    "few_rated": "Raters have finished too few texts ({n_rated:,}) to check the model's labels. A model that errs more "
    "for one {group} invents a gap, so no difference is called significant. Have at least 20 randomly drawn texts "
    "rated in each {group}.",
}
_SCOPE_ADVICE = {
    "general": "Texts about one place resemble each other. Only this scope allows for that, so only it supports a "
    "claim about {groups} as a whole.",
    "these_places": "Most {groups} here have under 3 places, too few to speak for others. Claim only that the places "
    "in the study differ.",
    "one_place": "Each {group} here is a single place, so a test says whether those two differ, and nothing of others.",
    "texts": "These texts have no places, so the test over texts is the only one. It assumes that they are unrelated.",
}


class Finding(NamedTuple):
    label: Row
    sentence: str  # follows the label's name
    significant: bool
    warnings: list[str]
    href: str


def advice(shown: Selection) -> dict[str, str]:
    about = shown.results.about
    words = about | {"group": shown.group_noun, "groups": shown.groups_noun}
    single = about["scope"] == "these_places" and all(row["places"] <= 1 for row in about["coverage"])
    quote = {"human": "Quote the raters' figures.", "merged": "Quote the corrected figures."}
    return {
        "source": quote.get(about["source"], "Nothing here can be quoted as a finding yet."),
        "source_reason": _SOURCE_ADVICE[about["reason"]].format(**words),
        "scope_reason": _SCOPE_ADVICE["one_place" if single else about["scope"]].format(**words),
    }


def finding(shown: Selection, label: Row) -> Finding:
    significant = shown.compared(label)["n_significant"] > 0
    href = shown.link("result_label", label=label["key"], source=shown.source, scope=shown.scope)
    return Finding(label, _sentence(shown, label), significant, _label_warnings(shown, label), href)


def _sentence(shown: Selection, label: Row) -> str:
    compared, estimates, names = shown.compared(label), shown.estimates(label), shown.results.groups
    is_model, is_scale = shown.source_of(label) == "model", label["kind"] == "scale"
    if not estimates:
        return "has no estimate in this scope."
    ranked = sorted(estimates.values(), key=lambda row: row["estimate"])
    lowest, highest = ranked[0], ranked[-1]
    by_model = " by the model's labels" * is_model

    def at(row: Row) -> str:
        return f"{names[row['group']]} ({level(label, row['estimate'])})"

    def end(row: Row) -> str:
        level_with = [names[other["group"]] for other in ranked if abs(other["estimate"] - row["estimate"]) < 1e-12]
        who = joined(level_with) if len(level_with) <= 2 else f"{len(level_with):,} {shown.groups_noun}"
        return f"{level(label, row['estimate'])} ({who})"

    if highest["estimate"] - lowest["estimate"] < 1e-12:
        value = level(label, highest["estimate"])
        amount = f"averages {value}" if is_scale else f"appears in {value} of texts"
        if len(ranked) > 1:
            return f"{amount} in every {shown.group_noun}{' with an estimate' * (len(ranked) < len(names))}{by_model}."
        interval = f" (95% interval {span(label, highest)})" if highest["low"] is not None else ""
        alone = f"There is no {'other' if len(names) == 1 else 'estimate for another'} {shown.group_noun} to compare."
        return f"{amount} for {names[highest['group']]}{interval}{by_model}. {alone}"

    tests = [test for test in compared["tests"] if test["p"] is not None]
    found = [test for test in tests if test["significant"]]
    widest = max(found or tests, key=lambda test: abs(test["difference"]), default=None)
    ranges = f"ranges from {end(lowest)} to {end(highest)}{by_model}."
    if widest is None:
        return f"{ranges} No two {shown.groups_noun} can be tested in this scope."
    sign = 1 if widest["difference"] > 0 else -1
    high, low = (estimates[widest[side]] for side in ("group_a", "group_b")[::sign])
    bounds = " to ".join(gap(label, bound) for bound in sorted(sign * widest[end] for end in ("low", "high")))
    size = f"{gap(label, abs(widest['difference']))} points (95% interval {bounds}"
    # The ends of the range may have too few places for a test.
    is_range = abs(widest["difference"]) > highest["estimate"] - lowest["estimate"] - 1e-12
    which = "" if is_range else f" that can be tested, between {names[high['group']]} and {names[low['group']]},"
    if is_model:
        return f"{ranges} The widest gap{which} is {size}), and may come from the model's own errors."
    p = p_value(widest["p_adjusted"])
    size += f"; adjusted p {p if p[0] in '<>' else f'= {p}'})"
    if not found:
        return f"{ranges} No gap is significant; the widest{which} is {size}."
    sentence = f"is {'higher' if is_scale else 'more common'} for {at(high)} than for {at(low)}, by {size}."
    if len(ranked) > 2:
        sentence += f" Significant: {compared['n_significant']:,} of {counted(compared['n_tests'], 'pair')}."
        for row, side in ((highest, "above"), (lowest, "below")):
            if sum(row["group"] in (test["group_a"], test["group_b"]) for test in found) == len(names) - 1:
                sentence += f" {names[row['group']]} is significantly {side} every other {shown.group_noun}."
    return sentence


def _label_warnings(shown: Selection, label: Row) -> list[str]:
    results, source, warnings = shown.results, shown.source_of(label), []
    alpha = next((row["alpha"] for row in results.part("agreement") if row["label"] == label["column"]), None)
    if source != "model" and alpha is not None and alpha < RELIABLE:
        warnings.append(f"Raters agree poorly on it (alpha {figure(alpha)}).")
    uneven = [
        results.groups.get(row["group"], row["group"])
        for row in results.part("model_check")
        if row["errs_more"] and (row["model"], row["label"]) == (results.options["model"], label["column"])
    ]
    if uneven and source == "model":
        warnings.append(f"The model errs more for {joined(uneven)}.")
    if changed := _changes(shown, label).get("n_changed"):
        warnings.append(f"{_other_consensus(results)} changes {counted(changed, 'verdict')}.")
    return warnings


def cautions(shown: Selection, labels: list[Row]) -> list[str]:
    """The notes on the estimates that are shown, each said once with the groups that it applies to."""
    found: dict[str, list[tuple[str, str]]] = {}
    for label in labels:
        for row in shown.compared(label)["estimates"]:
            for note in filter(None, row["note"].replace(". ", ".\n").splitlines()):
                if not note.startswith("Uncorrected model labels"):  # The advice and every sentence say that.
                    found.setdefault(note, []).append((shown.results.groups[row["group"]], label["name"]))
    lines = []
    for note, cases in sorted(found.items(), key=lambda item: -len(item[1])):
        groups, names = (list(dict.fromkeys(side)) for side in zip(*cases, strict=True))
        who = f"Every {shown.group_noun}" if len(groups) == len(shown.results.groups) > 1 else joined(groups)
        if len(cases) < len(groups) * len(names):
            who = f"{counted(len(cases), 'estimate')}, named under their labels"
        elif len(names) < len(labels):
            who += f", for {joined(names)}"
        lines.append(f"{who}: {note}")
    return lines if len(lines) <= 12 else [*lines[:12], "The prevalence table has further notes."]


def sensitivity(shown: Selection, labels: list[Row]) -> list[str]:
    """Whether the findings change with the consensus: a summary, then each change. Empty if raters play no part."""
    changes = [(label, change) for label in labels if (change := _changes(shown, label))]
    if not changes:
        return []
    names, other = shown.results.groups, _other_consensus(shown.results)
    # Both methods take a scale's mean, so only shares can move.
    shift = 100 * max(change["shift"] for _, change in changes)
    total = sum(change["n_changed"] for _, change in changes)
    outcome = f"changes {counted(total, 'verdict')}" if total else "changes no verdict"
    moves = (
        f"The estimate that moves most does so by {figure(shift, 1)} points."
        if shift >= 0.05
        else "The estimates stay the same."
    )
    lines = [f"{other} {outcome}. {moves}"]
    for label, change in changes:
        for pair in change["changed"]:
            now = "becomes significant" if pair["significant"] else "is no longer significant"
            lines.append(f"{label['name']}, {names[pair['group_a']]} against {names[pair['group_b']]}: {now}.")
    return lines[:21]


def _changes(shown: Selection, label: Row) -> Row:
    source = shown.source_of(label)
    if source == "model":
        return {}
    return shown.results.part("sensitivity").get(f"{source}/{shown.scope}", {}).get(label["key"], {})


def _other_consensus(results: Results) -> str:
    return "Using Dawid-Skene" if results.options["consensus"] == "majority" else "Using the majority"


def describe_options(options: Row, split: str) -> str:
    parts = [f"By {options['by']}", *(f"only {name} = {value}" for name, value in options["where"].items())]
    parts += [split and f"split by {split}", options["cluster"] and f"places from {options['cluster']}"]
    parts += [options["model"] and f"model labels from {options['model']}"]
    unusual = {"dawid-skene": "Dawid-Skene", "bh": "Benjamini-Hochberg", "student": "Student's t-test"}
    parts += [unusual.get(options[name], "") for name in ("consensus", "adjust", "t_test")]
    return ", ".join(filter(None, parts))
