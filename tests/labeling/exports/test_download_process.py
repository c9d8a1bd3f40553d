import errno
import os
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from labeling.errors import UserError
from labeling.exports import download_process
from labeling.exports.download_process import DownloadStopped, TooManyDownloads, computed_apart
from labeling.jobs.runner import is_disk_full
from tests import downloads
from tests.site import eventually


@pytest.fixture(autouse=True)
def serving(monkeypatch):
    monkeypatch.setenv("DJANGO_SETTINGS_MODULE", "annotation_site.settings")
    monkeypatch.setenv("PYTHONPATH", str(Path(downloads.__file__).parents[1]))
    monkeypatch.setattr(download_process, "QUIET_SECONDS", 3600)
    monkeypatch.setattr(download_process, "ACCEPTED_AT_ONCE", 1)
    monkeypatch.setattr(download_process, "_children", None)
    download_process.use_processes()
    yield
    download_process._children._renewal.cancel()
    if spare := download_process._children._take_spare():
        spare.stop()


def pid_of_child():
    return int(b"".join(computed_apart(downloads.own_pid)))


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_one_process_serves_a_run_of_downloads_and_their_errors_and_is_then_replaced(monkeypatch):
    pid = pid_of_child()
    assert pid != os.getpid()
    with pytest.raises(UserError, match="Not so") as refusal:
        computed_apart(downloads.refused)
    assert refusal.value.problems == ["row 1"]
    pieces = computed_apart(downloads.failing_halfway, OSError(errno.ENOSPC, "No space left"))
    assert next(pieces) == b"half"
    with pytest.raises(OSError) as fault:
        next(pieces)
    assert is_disk_full(fault.value)
    monkeypatch.setattr(download_process, "QUIET_SECONDS", 0)
    assert pid_of_child() == pid
    assert eventually(lambda: has_ended(pid))
    assert download_process._children._spare.is_alive()


def test_a_process_that_has_grown_is_not_kept(monkeypatch):
    monkeypatch.setattr(download_process, "SPARE_BYTES", 0)
    pid = pid_of_child()
    assert eventually(lambda: has_ended(pid))


def test_a_killed_process_fails_its_download_and_no_other(tmp_path):
    pieces = computed_apart(downloads.endless, tmp_path)
    psutil.Process(int(next(pieces))).kill()
    with pytest.raises(DownloadStopped):
        next(pieces)
    spare = psutil.Process(pid_of_child())
    spare.kill()
    eventually(lambda: has_ended(spare.pid) and spare.num_threads() == 1)
    assert pid_of_child() != spare.pid


def test_a_download_that_is_given_up_clears_up_and_frees_its_place(tmp_path):
    pieces = computed_apart(downloads.endless, tmp_path)
    pid = int(next(pieces))
    with pytest.raises(TooManyDownloads):
        pid_of_child()
    pieces.close()
    assert eventually(lambda: has_ended(pid))
    assert not list(tmp_path.iterdir())
    assert pid_of_child() != pid


def test_the_process_ends_with_a_killed_web_process(tmp_path):
    code = (
        "import django, sys; django.setup();"
        "from labeling.exports.download_process import *; from tests.downloads import endless; use_processes();"
        "pieces = computed_apart(endless, sys.argv[1]); print(int(next(pieces)), flush=True); next(pieces)"
    )
    with subprocess.Popen([sys.executable, "-c", code, tmp_path], stdout=subprocess.PIPE) as web:
        pid = int(web.stdout.readline())
        web.kill()
    assert eventually(lambda: has_ended(pid))
    assert not list(tmp_path.iterdir())
