"""pandas warns when a column is put into a frame that has over 100 blocks, as one with a column per label has."""

from random import Random

import pytest

from analysis.exports import EXPORTS
from analysis.report.document import write_report
from labeling.exports.release import release_zip
from labeling.imports.importing import import_files
from labeling.imports.options import ImportOptions
from labeling.rating import rounds
from labeling.rating.agreement import AGREEMENT
from labeling.tables.options import Options
from labeling.tables.subsets import Subset
from tests.measured import measure

pytestmark = pytest.mark.filterwarnings("error::pandas.errors.PerformanceWarning")
KEYS = [f"label{n}" for n in range(120)]
FREE_TEXT = '[[questions]]\nkey = "remark"\nkind = "text"\ntext = "Anything else?"\n'


def ticks():
    labels = ", ".join(f'{{ key = "{key}" }}' for key in KEYS)
    return f'[[questions]]\nkey = "themes"\nkind = "many"\ntext = "Which?"\nlabels = [{labels}]\n'


def scales():
    steps = 'labels = [{ key = "0" }, { key = "1" }]'
    return "".join(f'[[questions]]\nkey = "{key}"\nkind = "scale"\ntext = "How much?"\n{steps}\n' for key in KEYS)


def study_of(build, codebook, texts):
    """With two rounds of simulated ratings, and two models' labels."""
    chance = Random(1)

    def answers(texts):
        return [{"id": text["id"]} | {key: chance.randrange(2) for key in KEYS} for text in texts]

    build.codebook.write_text(codebook + FREE_TEXT)
    ratings = build.by_three(answers(texts[::2]), simulated="true")
    study = build.study(texts, ratings, {"one": answers(texts), "two": answers(texts)})
    rounds.start_round(study, study.round.codebook, 3)
    later = build.file("later.csv", build.by_three(answers(texts[:4]), simulated="true"))
    import_files(study, [later], ImportOptions("ratings", random_sample=True))
    return study


def test_no_table_or_report_warns(build, svg_only, tmp_path):
    study, options = study_of(build, ticks(), build.texts[::10]), Options(model=["one", "two"])
    measure(study)
    AGREEMENT.current(study)
    subset = Subset(study, options)
    for export in EXPORTS:
        assert b"".join(export.function(subset).write("csv"))
    assert b"".join(release_zip(study))
    write_report(study, options, tmp_path / "report")
    assert KEYS[-1] in (tmp_path / "report" / "contrasts.csv").read_text()


@pytest.mark.parametrize("questions", [ticks, scales])
def test_no_table_with_a_column_for_each_label_warns(build, questions):
    subset = Subset(study_of(build, questions(), build.texts[::30]), Options(model=["one", "two"]))
    for export in EXPORTS:
        if export.name in ("ratings", "majority", "merged", "model_labels"):
            assert KEYS[-1] in export.function(subset).columns
