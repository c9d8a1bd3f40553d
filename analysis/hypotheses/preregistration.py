"""The study's plan as one Markdown file, to lodge with a registry."""

import re
from collections import Counter, defaultdict

from analysis.hypotheses import history
from analysis.hypotheses.recording import standing
from labeling.codebook.toml_file import write_codebook
from labeling.jobs import rearranging
from labeling.models import Run, Study
from labeling.studies import codebooks
from labeling.tables.texts import text_rows
from labeling.tables.units import default_options, unit_of
from labeling.wording import Unit, counted

ANALYSIS = """\
- A text's label is the majority of its ratings, once it has them all. A scale takes their mean.
- A group's estimate is the mean of its places' means.{nesting}
- If a model labels every text and people rate a random sample, the model's labels are corrected with that sample. \
Uncorrected model labels get no verdict.
- A group is tested against the rest with a t-test over places, on moderated variances, and against another group with \
Welch's t-test over places.
- A change in a gap is tested with Welch's t-test on each place's own change. An adjusted gap comes from a regression \
with CR2 errors, clustered by place.
- The hypotheses are one family, under Holm's adjustment at the 5% level. Directions are tested two-sided, and a \
significant gap the other way contradicts the hypothesis. Sameness takes two one-sided tests against its margin.
- A verdict is withheld where lost texts, an uneven mix of models or prompts, separate raters or a sample that is not \
random could account for it.
- Every other comparison is exploratory, and is adjusted over all labels and groups."""


def preregistration(study: Study) -> str:
    with rearranging.snapshot(study):
        parts = [
            f"# Preregistration: {_plain(study.name)}",
            "The study holds simulated ratings." if study.has_simulated_ratings() else "",
            "## Hypotheses",
            *_hypotheses(study),
            "## Design",
            *_design(study),
            "## Sample size",
            *_sample(study),
            "## Codebook",
            _fenced(write_codebook(codebooks.newest(study).content)),
            "## Analysis",
            _analysis(study),
        ]
    return "\n\n".join(filter(None, parts)) + "\n"


def preregistration_file(study: Study) -> list[bytes]:
    return [preregistration(study).encode()]


def _analysis(study: Study) -> str:
    if not study.unit_column:
        return ANALYSIS.format(nesting=" If countries average two places or more, a country is a place.")
    unit = unit_of(study, study.unit_column)
    analysis = Unit(_plain(unit.one), _plain(unit.several)).say(ANALYSIS.format(nesting=""))
    return (
        f"- Each value of the column “{_plain(study.unit_column)}” counts as {_plain(unit.say('a place'))}.\n{analysis}"
    )


def _hypotheses(study: Study) -> list[str]:
    lines = [
        f"{number}. {_plain(each.statement)} The groups are those of {_plain(each.by)}. {history.when_stated(each)}"
        for number, each in enumerate(standing(study), start=1)
    ]
    withdrawn = "\n".join(f"- {_plain(line)}" for line in history.withdrawals(study))
    return ["\n".join(lines) or "None is stated.", "### Changed or withdrawn" if withdrawn else "", withdrawn]


def _design(study: Study) -> list[str]:
    parts = []
    for run in study.runs.order_by("number"):
        size = f", in {counted(run.size, 'request')}" if run.kind == Run.Kind.GENERATE else ""
        settings = ", ".join(f"{name} {value}" for name, value in run.settings.items()) or "the server's own"
        parts += [_plain(f"{run}{size}. Settings: {settings}."), _fenced(run.source)]
    return parts or ["No model run is set up. The texts come from files."]


def _sample(study: Study) -> list[str]:
    round, parts = study.round, []
    units = _plain(unit_of(study, study.unit_column).say("Places"))
    columns = ["city", "country"] if study.unit_column in ("", "city", "place") else [study.unit_column]
    for by in dict.fromkeys(standing(study).values_list("by", flat=True)) or [default_options(study).by]:
        texts, places = Counter[str](), defaultdict[str, set[tuple[str, ...]]](set)
        for _, (group, *cells) in text_rows(study, [by, *columns]):
            texts[group] += 1
            places[group].update([tuple(cells)] if any(cells) else [])
        rows = [
            f"| {_plain(group) or '(none)'} | {len(places[group]):,} | {texts[group]:,} |" for group in sorted(texts)
        ]
        parts.append("\n".join([f"| {_plain(by)} | {units} | Texts |", "| --- | --- | --- |", *rows]) if rows else "")
    which = counted(round.n_texts, "text") if round.n_texts else "every text"
    if draw := round.draws.order_by("pk").last():
        which = f"a random sample of {which}, stratified by {_plain(draw.by)} (seed {draw.seed})"
    return [*parts, f"People rate {which}, with {counted(round.raters, 'rating')} for each."]


def _plain(words: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|#&])", r"\\\1", " ".join(words.split()))


def _fenced(source: str) -> str:
    fence = "`" * max([2, *map(len, re.findall("`+", source))]) + "`"
    return f"{fence}\n{source.strip()}\n{fence}"
