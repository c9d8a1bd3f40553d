"""Each group's distinctive words in a study, with texts that show them."""

from functools import partial

import pandas as pd

from analysis.findings.compute import group_names
from analysis.findings.facts import columns_to_group_by
from analysis.group_words import sampling
from analysis.group_words.results import GroupWordResults, GroupWords, Word
from analysis.keywords.reading import bodies_of, excerpt
from analysis.keywords.results import Example
from analysis.text.group_words import DistinctiveTerm, distinctive_terms
from labeling.runs.failure_warnings import failed_requests, failure_warnings
from labeling.tables.subsets import Subset
from labeling.tables.texts import places_in_use
from labeling.wording import counted, joined

N_EXAMPLES, EXCERPT = 2, 220


def compute(subset: Subset) -> GroupWordResults:
    by, texts = subset.options.by, subset.human_data.texts
    grouped, columns = sampling.grouped_texts(texts, by), columns_to_group_by(subset)
    if grouped["group"].nunique() < 2:
        return GroupWordResults(by, columns, {}, [*subset.warnings, _nothing_to_compare(subset)])
    even = sampling.evened_out(grouped)
    read = sampling.sampled(even)
    found = distinctive_terms(partial(bodies_of, read.index.tolist()), read["group"], read["source"], _places(subset))
    sizes, names = read["group"].value_counts(), group_names(by, list(found))
    groups = {
        group: GroupWords(names[group], int(sizes[group]), _words(read, terms, int(sizes[group])))
        for group, terms in found.items()
    }
    groups = dict(sorted(groups.items(), key=lambda pair: pair[1].name))
    warnings = subset.warnings + failure_warnings(subset, texts, failed_requests(subset), ["region", "country"])
    if n_ungrouped := len(texts) - len(grouped):
        warnings.append(f"Left out for having no {by}: {n_ungrouped:,} of the {len(texts):,} texts.")
    if surplus := len(grouped) - len(even):
        source = "country or place" if subset.unit.is_place else subset.unit.one
        warnings.append(
            f"Left out at random, so that no {source} with far more texts than others speaks for its group: "
            f"{counted(surplus, 'text')}."
        )
    if len(read) < len(even):
        warnings.append(f"The words come from a fixed random sample of {len(read):,} of {len(even):,} texts.")
    return GroupWordResults(by, columns, groups, warnings + _lone_places(subset, read))


def _nothing_to_compare(subset: Subset) -> str:
    if subset.human_data.texts.empty:
        return "No text matches the filter." if subset.options.where else "The study has no texts."
    return f"These texts do not differ in {subset.options.by}, so there are no groups to compare. Try another column."


def _places(subset: Subset) -> set[str]:
    names = places_in_use(subset.study).values_list("city", "country_name", "given_city", "given_state", "given_place")
    return {name for place in names for cell in place for name in cell.split(",") if name.strip()}


def _words(read: pd.DataFrame, terms: list[DistinctiveTerm], n_texts: int) -> list[Word]:
    words = []
    for each in terms:
        holders = read.iloc[each.holders[:50]].drop_duplicates("source")
        if len(holders) < N_EXAMPLES:
            holders = read.iloc[each.holders]
        ids = holders["id"].head(N_EXAMPLES)
        examples = [
            Example(pk, ids[pk], excerpt(body, {each.term}, EXCERPT))
            for pk, body in zip(ids.index.tolist(), bodies_of(ids.index.tolist()), strict=True)
        ]
        shares = len(each.holders) / n_texts, each.n_elsewhere / (len(read) - n_texts)
        words.append(Word(each.term, each.score, len(each.holders), *shares, examples))
    return words


def _lone_places(subset: Subset, read: pd.DataFrame) -> list[str]:
    """Unless every group is one place, which the reader then knows."""
    is_lone = read.groupby("group")["source"].nunique() == 1
    if is_lone.all() or not is_lone.any() or subset.options.by == "country":
        return []
    names = joined(is_lone.index[is_lone].tolist())
    return [f"The texts of {names} are about a single {subset.unit.one}, so the words may not hold for others."]
