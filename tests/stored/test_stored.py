"""Each folder here is a backup from a released format, with simulated ratings, and the tables that it gave then."""

import gzip
import json
from pathlib import Path

import pytest

from tests.site import Site

GO_ON_RATING = """
from labeling.models import Member
from labeling.rating import queue, submitting
member = Member.objects.get(name="simulated3")
answers = {"topics": [], "tone": "warm", "detail": 1}
print(submitting.submit(member, queue.next_text(member).handle, answers).round.n_complete)
"""


@pytest.mark.parametrize("folder", sorted(Path(__file__).parent.glob("format*")), ids=lambda folder: folder.name)
def test_a_stored_study_opens_whole_and_can_go_on(folder, tmp_path):
    (tmp_path / "trigpoint.sqlite3").write_bytes(gzip.decompress((folder / "backup.gz").read_bytes()))
    site = Site(tmp_path)
    for table in folder.glob("*.jsonl"):
        then = [json.loads(line) for line in table.read_text().splitlines()]
        now = [json.loads(line) for line in site.run("export", "stored", table.stem, "--format", "jsonl").splitlines()]
        # A later version may add columns.
        assert [{name: row[name] for name in then[0]} for row in now] == then
    assert site.run("shell", "-v0", "-c", GO_ON_RATING) == "6\n"
