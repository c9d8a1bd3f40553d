"""The methods paragraph, written from what was done."""

from typing import Any

from analysis.findings.selection import Selection
from analysis.findings.sentences import ADJUSTMENTS
from labeling.wording import counted, joined


def methods(shown: Selection) -> list[str]:
    about = shown.results.about
    software = ", ".join(f"{name} {version}" for name, version in about["versions"].items())
    record = (
        f"Software: {software}. The SHA-256 hash of the ids, groups, places, sampling strata, ratings, adjudications "
        f"and model labels is {about['hash']}."
    )
    return [" ".join(filter(None, part)) for part in (_data(shown), _statistics(shown), [record]) if part]


def _data(shown: Selection) -> list[Any]:
    """A sentence that does not apply is falsy, here and below."""
    results = shown.results
    about, options = results.about, results.options
    writers = f" written by {joined(about['writers'])}" if about["writers"] else ""
    where = " and ".join(f"{name} is “{value}”" for name, value in options["where"].items())
    lines = [
        f"The data are {counted(about['n_texts'], 'text')}{writers}, about {counted(about['n_places'], 'place')}, in "
        f"{counted(len(results.groups), 'group')} by {shown.group_noun}.",
        where and f"They are the study's texts whose {where}.",
        about["cluster"] and f"Each value of the column “{about['cluster']}” counts as a place.",
        f"Texts with no {shown.group_noun}, which comparisons leave out: {about['n_ungrouped']:,}.",
        about["n_unplaced"] and f"Texts with no place, which only tests over texts include: {about['n_unplaced']:,}.",
    ]
    for n, draw in enumerate(about["draws"]):
        action = "The sample was topped up to" if n else "Raters were given a random sample of"
        lines.append(
            f"{action} {counted(draw['size'], 'text')}, stratified by {draw['by']} with at least {draw['minimum']} "
            f"from each group that had so many (seed {draw['seed']})."
        )
    if about["n_ratings"]:
        consensus = "the majority of its ratings" if options["consensus"] == "majority" else "the Dawid-Skene consensus"
        seeds = joined([str(seed) for seed in about["queue_seeds"]])
        lines += [
            about["simulated"] and "The ratings are simulated, wholly or in part, so the results are no finding.",
            f"{counted(about['n_raters'], 'rater')} gave {counted(about['n_ratings'], 'rating')} under version "
            f"{about['codebook_version']} of the codebook, with {about['raters_per_text']} needed to finish a text.",
            seeds and f"Raters saw the texts in a shuffled order (seed {seeds}).",
            about["declared_random"] and "Imported ratings were declared to be of a random sample.",
            f"Finished texts: {about['n_rated']:,}; begun but unfinished, and so not used: {about['n_started']:,}.",
            f"A text's label is {consensus}; a scale takes their mean.",
            f"Ties, which score their share of the votes: {about['n_ties']:,}.",
            f"Adjudicated texts: {about['n_adjudicated']:,}. Excluded raters: {about['n_excluded']:,}.",
            f"Agreement is Krippendorff's alpha, with an interval from {about['resamples']:,} resamples (seed 0).",
        ]
    if options["model"]:
        lines.append(f"The model {options['model']} labelled {counted(about['n_labelled'], 'text')}.")
    return lines


def _statistics(shown: Selection) -> list[Any]:
    about, options = shown.results.about, shown.results.options
    if not shown.labels:
        return []
    used = {shown.source_of(label): shown.compared(label)["family_size"] for label in shown.labels}
    families = " and ".join(f"{size:,}" for size in used.values())
    test = "Student's" if options["t_test"] == "student" else "Welch's"
    scope = {
        "general": "A group's estimate is the mean of its places' means. Groups were compared with Welch's t-test over "
        "places, its degrees of freedom capped at those for equal variances; a difference counts as significant only "
        "if it also is when the places are held fixed.",
        "these_places": "A group's estimate is the mean of its places' means. Groups were compared with a Welch-type "
        "t-test that holds the places fixed, so conclusions apply to these places only.",
        "texts": f"A group's estimate is the mean over its texts. Groups were compared with {test} t-test over texts.",
    }
    return [
        "merged" in used
        and "The model's labels were corrected with the raters' random sample by a stratified form of "
        "prediction-powered inference, with one weight on the model for all groups and a floor on the variance that "
        "is Trigpoint's own and has been checked by simulation only. A bias that all raters share is not corrected.",
        "model" in used and "Estimates from model labels alone are uncorrected, and were given no verdict.",
        scope[shown.scope],
        f"Two-sided p-values were adjusted by {ADJUSTMENTS[options['adjust']]} over all labels and pairs of groups "
        f"({families} tests), at the 5% level.",
        "Intervals are 95% and unadjusted; those of shares are Wilson's, on the effective number of texts.",
        bool(about["n_ratings"] and options["model"])
        and f"The model was checked with the Alternative Annotator Test (epsilon {options['epsilon']:g}).",
    ]
