"""Downloads of a study that is too large for the web process to compute, against the real web server."""

from concurrent.futures import ThreadPoolExecutor

from labeling.exports.download_process import FEW_TEXTS
from tests.site import eventually


def test_they_keep_their_bytes_errors_and_log_entries(site, scripts):
    (site.home / "texts.csv").write_text("id,text\n" + "".join(f"{n},Text {n}\n" for n in range(FEW_TEXTS + 1)))
    site.run("import_texts", "study", "texts.csv")
    (admin,) = scripts("admin", "admin")
    site.serve("--processes", 1, "--no-worker")
    address = f"{site.api}/tables/texts.csv"

    def computing():
        return [each for each in site.processes() if "labeling.exports.download_child" in each.cmdline()]

    with ThreadPoolExecutor(1) as pool:
        reply = pool.submit(admin.get, f"{site.api}/archive/", timeout=60)
        eventually(lambda: list(site.home.glob(".trigpoint-*")))  # the draft of the archive
        for process in computing():
            process.kill()
        assert reply.result().status_code == 503
        assert "stopped before it was ready" in reply.result().json()["detail"]

    assert admin.get(address, timeout=60).text == site.run("export", "study", "texts")
    assert computing()
    refusal = admin.get(f"{site.api}/tables/merged.csv?model=absent", timeout=60)
    assert refusal.status_code == 400
    assert refusal.json()["detail"].startswith("The study has no labels from 'absent'")
    assert admin.get(f"{site.api}/release.zip", timeout=60).content.startswith(b"PK")
    assert admin.get(f"{site.api}/archive/", timeout=60).content.startswith(b"SQLite")
    code = "for entry in AuditEntry.objects.filter(user__isnull=False).order_by('pk'): print(entry.action)"
    assert site.run("shell", "-v0", "-c", code).splitlines() == [
        "Downloaded texts.csv through the API",
        "Downloaded release.zip through the API",
        "Archived the study",
    ]
