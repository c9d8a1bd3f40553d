"""What the checks need to know beyond the labels: how the texts were made, how long they are, and which were lost."""

from dataclasses import replace

import pandas as pd

from labeling.runs import failure_warnings
from labeling.tables.frames import CLUSTER, StudyData, by_text, clusters_of, numbers_by_text
from labeling.tables.subsets import Subset, once
from labeling.tables.texts import TEMPLATE, extra_columns, text_rows, word_counts

# For a column that may be regrouped, those that the checks would read as the same condition.
_SAME_CONDITION = {name: [name] for name in ("model", "task", "context")}
_SAME_CONDITION |= {name: ["template", TEMPLATE] for name in ("template", "prompt", TEMPLATE)}


@once
def with_conditions(subset: Subset) -> StudyData:
    """The data, with each text's context, template and length."""
    study, data = subset.study, subset.data
    names: list[str] = [name for name in ("context", "template") if name in extra_columns(study)]
    if "template" not in names:
        names.append(TEMPLATE)
    columns = {
        name: by_text((pk, cell) for pk, (cell,) in text_rows(study, [name])).reindex(data.texts.index, fill_value="")
        for name in names
        if name not in data.texts
    }
    if "words" not in data.texts:
        columns["words"] = numbers_by_text(word_counts(study)).reindex(data.texts.index)
    return replace(data, texts=data.texts.assign(**columns))


@once
def failed_requests(subset: Subset) -> pd.DataFrame:
    """Those that the filter would have kept, with the columns of the texts that they would have been, and `cause`."""
    options, data = subset.options, subset.data
    wanted = ["city", "country", "place", "model", *options.columns, data.cluster or "place", "cause"]
    names = list(dict.fromkeys(wanted))
    failed = failure_warnings.failed_requests(subset).reindex(columns=names).astype("str").fillna("")
    # A city that goes by its full name among the texts does so here too.
    has_namesake = (failed["city"] != "") & failed["place"].isin(data.texts["city"].unique())
    failed["city"] = failed["city"].mask(has_namesake, failed["place"])
    return failed.assign(**{CLUSTER: clusters_of(failed, data.cluster or "place")})


def without_regrouped_condition(subset: Subset, data: StudyData) -> StudyData:
    """Groups that an admin made out of templates or models differ in those on purpose, which is no uneven mix."""
    by, texts = subset.options.by, data.texts
    regrouping = subset.study.regroupings.filter(name=by).first()
    compared = _SAME_CONDITION.get(regrouping.column, []) if regrouping else []
    nested = [name for name in compared if name in texts and texts.groupby(name)[by].nunique().max() == 1]
    return replace(data, texts=texts.assign(**dict.fromkeys(nested, ""))) if nested else data
