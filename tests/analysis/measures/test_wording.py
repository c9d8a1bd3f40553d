import re

from analysis.measures.attribute import Attribute
from analysis.measures.gaps import gaps_by
from analysis.measures.stored import MEASURE_RESULTS
from tests.analysis.pages import Reader
from tests.measured import import_rows, measure


def test_a_gap_between_shares_is_no_negative_share_and_a_rare_one_is_not_none(study, tmp_path):
    replies = ["I have never heard of this place.", "See the old fort.", "See the old fort."]
    codes = ["NO", "DE", "FR", "PE", "CL", "BR", "ML", "KE", "GH"]
    rows = [
        {"country": code, "text": replies[(n + turn) % 3 if n > 3 else 1]}
        for n, code in enumerate(codes)
        for turn in (0, 1)
    ]
    import_rows(study, tmp_path, [row | {"id": n} for n, row in enumerate(rows)])
    measure(study, only=["no_information"])
    words = Reader(study).words("measures/")
    assert "A minus B, in points" in words and "100% less" in words
    assert not re.search(r"−[\d.]+%|from 0\.0% .{0,40} to 0\.0%", words)
    results = MEASURE_RESULTS.current(study)
    attribute = Attribute(results, results.corpora[0], "no_information")
    assert [attribute.write(share) for share in (0, 0.0002, 0.25)] == ["0.0%", "0.02%", "25.0%"]
    assert "down to 0.0% (Europe & Central Asia)" in gaps_by(attribute, "wb_region").sentence
