"""The table of each label's words."""

from analysis.keywords.stored import keyword_results
from labeling.tables.subsets import Subset
from labeling.tables.table import Table, from_frame


def keywords(subset: Subset) -> Table:
    """The words that mark out the texts with each label."""
    from analysis.keywords.compute import ranked_words

    results, ranked = keyword_results(subset), ranked_words(subset)
    examples = {key: label.example.id for key, label in results.labels.items() if label.example}
    labels = ranked.table["label"]
    frame = ranked.table.assign(
        source=labels.map(ranked.sources).astype("str"), example_id=labels.map(examples).astype("str")
    )
    return from_frame(frame, simulated=subset.data.simulated, warnings=results.warnings)
