"""A study from an empty site to its findings, through the pages alone."""

import csv
import io

from playwright.sync_api import expect
from scipy.stats import ttest_ind

CITIES = {"Africa": ["Lagos", "Nairobi", "Cairo"], "Europe": ["Paris", "Rome", "Vienna"]}
# Each city has two texts. These are the ones about a museum, which the raters tick as culture.
MUSEUMS = {"Lagos 1", "Paris 1", "Paris 2", "Rome 1", "Rome 2", "Vienna 1"}


def upload(page, path):
    page.get_by_role("link", name="Upload texts").click()
    page.locator("[type=file]").set_input_files(path)
    page.get_by_role("button", name="Upload and preview").click()
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.get_by_role("link", name="Continue")).to_be_visible()


def download(page, link):
    with page.expect_download() as started:
        link.click()
    return list(csv.DictReader(io.StringIO(started.value.path().read_text("utf-8-sig"))))


def test_from_upload_through_three_raters_to_the_majority_file_and_the_tests(site, join, tmp_path):
    ids = [f"{city} {n}" for cities in CITIES.values() for city in cities for n in (1, 2)]
    rows = [f"{id},{id[:-2]},{id} has a {'museum' if id in MUSEUMS else 'bank'}." for id in ids]
    (tmp_path / "outputs.csv").write_text("\n".join(["id,city,Response", *rows]))

    admin = join(site.admin_link, "admin")
    admin.get_by_role("link", name="New study").click()
    admin.get_by_label("Name", exact=True).fill("Six cities")
    admin.get_by_role("button", name="Create the study").click()
    upload(admin, tmp_path / "outputs.csv")
    admin.get_by_role("link", name="Overview").click()
    admin.get_by_role("link", name="Invite people").click()
    admin.get_by_label("Names").fill("rater1\nrater2\nrater3")
    admin.get_by_role("button", name="Make their links").click()
    expect(admin.locator(".invite-link")).to_have_count(3)

    for number, link in enumerate(admin.locator(".invite-link").all_inner_texts()):
        page = join(link)
        expect(page.get_by_role("dialog")).to_be_visible()
        page.keyboard.press("Enter")
        for done in range(len(ids)):
            expect(page.locator("#count")).to_have_text(f"You have rated {done}")
            expect(page.locator("#reading")).to_be_focused()
            # The first rater alone also ticks sadness, and is outvoted.
            for key in ["1" if "museum" in page.locator("#text").inner_text() else "3", *"e" * (number == 0), "Enter"]:
                page.keyboard.press(key)
        expect(page.get_by_role("heading", name="All done")).to_be_visible()
        page.close()

    admin.get_by_role("link", name="Export", exact=True).click()
    majority = download(admin, admin.locator("a[href*='majority.csv']"))
    assert {row["id"] for row in majority if row["culture"] == "1"} == MUSEUMS
    assert [(row["n_raters"], row["sadness"], row["sadness_votes"]) for row in majority] == [("3", "0", "1")] * 12
    assert [row["region"] for row in majority] == ["Africa"] * 6 + ["Europe"] * 6

    tests = download(admin, admin.locator("a[href*='tests.csv']"))
    (paper,) = (row for row in tests if (row["label"], row["source"], row["scope"]) == ("culture", "human", "texts"))
    expected = ttest_ind([1, 0, 0, 0, 0, 0], [1, 1, 1, 1, 1, 0], equal_var=False)
    assert abs(float(paper["p"]) - expected.pvalue) < 1e-12

    admin.get_by_role("link", name="Results", exact=True).click()
    admin.get_by_role("link", name="Culture", exact=True).first.click()
    expect(admin.locator("main")).to_contain_text(f"{expected.statistic:.2f}".replace("-", "−"))
    admin.get_by_role("link", name="Agreement", exact=True).click()
    expect(admin.get_by_role("row", name="Culture")).to_contain_text("1.00")
