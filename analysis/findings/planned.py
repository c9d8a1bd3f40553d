"""Testing the hypotheses that a study has on record."""

from dataclasses import replace

import pandas as pd

from analysis.findings import quoting
from analysis.findings.accounting import accounts
from analysis.findings.comparing import comparison
from analysis.hypotheses import history, recording
from analysis.models import RecordedHypothesis
from analysis.stats import planned
from analysis.stats.gaps import Gaps
from labeling.errors import UserError
from labeling.tables.subsets import Subset, once


@once
def tested_hypotheses(subset: Subset) -> pd.DataFrame:
    """They are one family, though each has its own column of groups. Each is tested on the source to quote."""
    standing = list(recording.standing(subset.study))
    found: dict[RecordedHypothesis, Gaps | str] = {}
    for by in dict.fromkeys(each.by for each in standing):
        own = [each for each in standing if each.by == by]
        found |= zip(own, _gaps(subset, by, own), strict=True)
    table = planned.judge([_as_stated(each) for each in standing], [found[each] for each in standing])
    return table.assign(
        by=[each.by for each in standing],
        statement=[each.statement for each in standing],
        recorded_at=[each.recorded_at.isoformat(timespec="seconds") for each in standing],
        n_ratings_then=[each.n_ratings for each in standing],
        n_model_labels_then=[each.n_model_labels for each in standing],
        history=[history.when_stated(each) for each in standing],
    )


def _gaps(subset: Subset, by: str, stated: list[RecordedHypothesis]) -> list[Gaps | str]:
    if by != subset.options.by:
        subset = Subset(subset.study, replace(subset.options, by=by, split=""))
    try:
        compared = comparison(subset)
    except UserError as error:  # Its column may have gone with an import that was undone.
        return [f"No test. {error.message}"] * len(stated)
    to_quote = quoting.choose(compared.prevalence, accounts(subset))
    return [planned.find_gap(compared, _as_stated(each), to_quote.source, to_quote.scope) for each in stated]


def _as_stated(recorded: RecordedHypothesis) -> planned.Hypothesis:
    return planned.Hypothesis(recorded.label, recorded.group, recorded.versus, recorded.expect, recorded.margin)
