"""The manual's nginx block, run on loopback."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
import requests

from tests.site import Site, eventually, free_port

MANUAL = (Path(__file__).parents[2] / "docs/https.md").read_text()


@pytest.mark.skipif(not shutil.which("nginx") and not os.environ.get("CI"), reason="nginx is not installed")
def test_the_site_works_behind_nginx(tmp_path):
    port = free_port()
    url = f"https://localhost:{port}"
    site = Site(tmp_path / "site", TRIGPOINT_URL=url)
    request = "req -x509 -newkey rsa:2048 -nodes -keyout privkey.pem -out fullchain.pem -subj /CN=localhost"
    subprocess.run(["openssl", *request.split(), "-addext", "subjectAltName=DNS:localhost"], cwd=tmp_path, check=True)
    block = re.search(r"```nginx\n(.*?)```", MANUAL, re.S)[1]
    for old, new in {
        "listen 443": f"listen 127.0.0.1:{port}",
        ":8000": f":{site.port}",
        "/etc/ssl/trigpoint": tmp_path,
    }.items():
        block = block.replace(old, str(new))
    folders = "".join(f"{kind}_temp_path {tmp_path};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    (tmp_path / "nginx.conf").write_text(
        f"daemon off; master_process off; pid pid; events {{}} http {{ {folders} {block} }}"
    )

    browser = requests.Session()
    browser.trust_env, browser.verify, browser.headers["Origin"] = False, str(tmp_path / "fullchain.pem"), url
    site.run("create_study", "study")
    with (
        site.serve("--processes", 1, "--no-worker"),
        subprocess.Popen(["nginx", "-p", tmp_path, "-c", "nginx.conf", "-e", "log"]) as nginx,
    ):
        try:
            eventually((tmp_path / "pid").exists)
            link = site.add_users("study", "admin", "admin")["admin"]
            assert "max-age=31536000" in browser.get(link).headers["Strict-Transport-Security"]

            def post(address, data, **options):
                return browser.post(address, data | {"csrfmiddlewaretoken": browser.cookies["csrftoken"]}, **options)

            assert post(link, {"username": "admin", "password": "a long test password"}).url == f"{url}/studies/study/"
            assert all(cookie.secure for cookie in browser.cookies)
            large = "text\n" + "".join(f"Text number {n} of a file over three megabytes.\n" for n in range(80_000))
            preview = post(f"{url}/studies/study/uploads/", {"kind": "texts"}, files={"files": ("texts.csv", large)})
            assert "Check the upload" in preview.text
            assert browser.get(f"{site.url}/login/", allow_redirects=False).headers["Location"].startswith("https:")
        finally:
            nginx.terminate()
