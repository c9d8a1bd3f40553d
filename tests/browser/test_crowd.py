"""A study's admin sets up a crowd, and a paid stranger works through it. No link to the platform is followed."""

import csv

import pytest
from playwright.sync_api import expect

KNOWN = """kind,text,themes,emotions,explanation
practice,The old museum delights everyone.,culture,joy,Delight counts as joy.
test,Its galleries are famous.,culture,,
test,Its theatres are a happy sight.,culture,joy,
gold,Poets read in the square.,culture,,
"""


@pytest.fixture(scope="module")
def study_files(site):
    (site.home / "texts.csv").write_text("text\n" + "".join(f"A town with {n} libraries.\n" for n in range(10)))
    (site.home / "known.csv").write_text(KNOWN)
    site.run("create_study", "towns")
    site.run("import_texts", "towns", "texts.csv")
    return site.home


def answer(page, *keys, then):
    page.wait_for_timeout(450)  # The page takes a quicker Enter for a slip.
    for key in (*keys, "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_text(then).first).to_be_visible()


def set_up(admin, folder):
    admin.goto(admin.url + "crowd/items/")
    admin.get_by_text("Or upload a file").click()
    admin.get_by_label("File").set_input_files(folder / "known.csv")
    admin.get_by_role("button", name="Upload").click()
    admin.get_by_label("One gold check in every").fill("4")
    admin.get_by_role("button", name="Save the rules").click()
    admin.get_by_role("link", name="Open link").click()
    admin.get_by_label("Let new raters join").check()
    admin.get_by_label("Texts for each rater").fill("5")
    admin.get_by_label("Consent form").fill("We store your ratings and your Prolific id.")
    admin.get_by_label("Prolific", exact=True).check()
    admin.get_by_label("Completion code").fill("C1OWNS")
    admin.get_by_role("button", name="Save").click()
    return admin.locator("#open-link").inner_text()


def test_from_a_prolific_link_to_the_completion_code_on_a_bad_connection(site, study_files, join, new_page):
    admin = join(site.add_users("towns", "admin", "lead")["lead"])
    template = set_up(admin, study_files)
    page = new_page()
    page.goto(template)
    expect(page.get_by_role("alert")).to_contain_text("PROLIFIC_PID is a placeholder")
    link = template
    for name, value in {"PROLIFIC_PID": "5f" * 12, "STUDY_ID": "6a" * 12, "SESSION_ID": "7b" * 12}.items():
        link = link.replace("{{%" + name + "%}}", value)

    page, sizes = new_page(), []
    page.on("requestfinished", lambda sent: sizes.append(sent))
    page.goto(link)
    page.get_by_label("I agree to take part").press("Space")
    page.keyboard.press("Tab"), page.keyboard.press("Enter")
    page.get_by_role("button", name="Got it").press("Enter")
    expect(page.locator("#count")).to_have_text("Practice 1 of 1")
    assert sum(sent.sizes()["responseBodySize"] + sent.sizes()["responseHeadersSize"] for sent in sizes) < 100_000

    answer(page, "1", "3", then="Delight counts as joy.")
    expect(page.locator("#feedback")).to_be_focused()
    expect(page.locator("#mistakes li")).to_have_text(["You missed: Joy", "Does not apply: Economy"])
    answer(page, then="Test 1 of 2")
    page.context.set_offline(True)
    answer(page, "1", then="safe in this browser")
    page.context.set_offline(False)
    expect(page.locator("#count")).to_have_text("Test 2 of 2")
    answer(page, "1", "q", then="The real texts start here")

    # The server stores this rating, but its reply is lost.
    page.route("**/ratings/", lambda route: (route.fetch(), route.abort()), times=1)
    answer(page, "1", then="You have rated 1 of 5")

    # The network and the login go together, with and without a reload.
    for number, reloads in ((2, False), (3, True)):
        page.context.set_offline(True)
        answer(page, "1", then="Not sent yet")
        page.context.clear_cookies()
        page.context.set_offline(False)
        expect(page.locator("#problem")).to_contain_text("You are signed out")
        if reloads:
            page.reload()
        page.get_by_role("link", name="Sign in again").press("Enter")
        page.get_by_role("button", name="Go on rating").press("Enter")
        expect(page.locator("#count")).to_have_text(f"You have rated {number} of 5")

    answer(page, "1", then="You have rated 4 of 5")
    page.context.set_offline(True)
    answer(page, "1", then="Not sent yet")
    assert "C1OWNS" not in page.content()
    page.context.set_offline(False)
    expect(page.locator("#code")).to_have_text("C1OWNS")
    leave = page.get_by_role("link", name="Go back and submit")
    expect(leave).to_have_attribute("href", "https://app.prolific.com/submissions/complete?cc=C1OWNS")

    history = site.table("towns", "rating_history")
    assert [(row["rating_state"], row["culture"]) for row in history] == [("counted", "1")] * 4
    assert len({row["id"] for row in history}) == 4
    admin.get_by_role("link", name="See the raters").click()
    expect(admin.get_by_role("cell", name="100% on 1")).to_be_visible()
    with admin.expect_download() as download:
        admin.get_by_role("link", name="Download time worked").click()
    (paid,) = csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines())
    assert [paid[name] for name in ("platform_id", "n_training", "n_ratings", "n_gold")] == ["5f" * 12, "3", "4", "1"]
