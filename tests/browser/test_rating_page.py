import json
from itertools import count

import pytest
from playwright.sync_api import expect

STORY = "# The Long Way Home\n\n" + "\n\n".join(
    f"**Part {n}.** " + "The ferry crossed the grey water while the town behind it woke. " * 6 for n in range(20)
)
NUMBERS = count(1)


@pytest.fixture
def desk(site, join, tmp_path):
    """A new study of these texts, and its one rater at the first of them."""

    def open_desk(texts, codebook=None, **options):
        slug = f"study{next(NUMBERS)}"
        (tmp_path / "texts.jsonl").write_text("\n".join(json.dumps({"text": text}) for text in texts))
        (tmp_path / "codebook.toml").write_text(codebook or "")
        site.run("create_study", slug, *(["--codebook", tmp_path / "codebook.toml"] if codebook else []))
        site.run("import_texts", slug, tmp_path / "texts.jsonl")
        page = join(site.add_users(slug, "rater", "rater1")["rater1"], f"rater-{slug}", **options)
        page.get_by_role("button", name="Got it").click()
        expect(page.locator("#reading")).to_be_focused()
        return page, slug

    return open_desk


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def rated(page, number):
    expect(page.locator("#count")).to_have_text(f"You have rated {number}")


def test_keys_rate_correct_and_skip_with_no_page_load(site, desk):
    page, slug = desk(["First line.\n\nSecond paragraph.", "Another.\n\nText.", "A third.\n\nOne."])
    page.evaluate("window.samePage = true")
    first = page.locator("#text").inner_text()
    expect(page.locator("#text p")).to_have_count(2)
    press(page, "1", "3", "3", "q", "Enter", "Enter")  # The second Enter is a bounce.
    rated(page, 1)

    press(page, "2", "Backspace")
    expect(page.locator("#text")).to_have_text(first, use_inner_text=True)
    expect(page.get_by_role("checkbox", name="Joy")).to_be_checked()
    press(page, "q", "e", "Enter")
    expect(page.locator("#correcting")).to_be_hidden()
    expect(page.get_by_role("checkbox", name="Demography")).to_be_checked()

    press(page, "-", "4", "Enter")
    expect(page.locator("#saved")).to_have_text("Skipped")
    page.wait_for_timeout(450)
    page.get_by_role("button", name="Nothing applies").click()
    expect(page.get_by_role("heading", name="All done")).to_be_visible()
    assert page.evaluate("window.samePage")
    ticks = [[key for key, cell in row.items() if cell == "1" and key != "id"] for row in site.table(slug, "ratings")]
    assert sorted(ticks) == [[], ["culture", "sadness"]]
    assert [row["reason"] for row in site.table(slug, "skips")] == ["harmful"]


def test_a_rating_outlives_a_lost_network_a_reload_and_an_expired_login(site, desk):
    page, slug = desk(["One.", "Two.", "Three."])
    page.context.set_offline(True)
    press(page, "1", "Enter")
    expect(page.locator("#problem")).to_contain_text("safe in this browser")
    expect(page.locator("#saved")).to_have_text("Not sent yet")
    page.context.clear_cookies()
    page.context.set_offline(False)
    page.get_by_role("link", name="Sign in again").click()
    page.get_by_label("Username").fill(f"rater-{slug}")
    page.get_by_label("Password").fill("a long test password")
    press(page, "Enter")
    rated(page, 1)

    # The server stores this one, but its reply never arrives.
    page.route("**/ratings/", lambda route: (route.fetch(), route.abort()), times=1)
    press(page, "2", "Enter")
    rated(page, 2)
    history = site.table(slug, "rating_history")
    assert [(row["culture"], row["demography"]) for row in history] == [("1", "0"), ("0", "1")]


def test_a_long_story_leaves_the_labels_in_view_on_a_phone(desk):
    page, _ = desk([STORY], viewport={"width": 390, "height": 740}, has_touch=True, is_mobile=True)
    page.get_by_text("Part 19.").scroll_into_view_if_needed()
    for name in ("Culture", "Sadness"):
        expect(page.get_by_role("checkbox", name=name)).to_be_in_viewport()
    assert page.locator("#reading").bounding_box()["height"] > 300
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    page.locator("#answers").get_by_text("Hardship").tap()
    page.get_by_role("button", name="Submit").tap()
    rated(page, 1)


def test_a_pick_one_question_must_be_answered_and_a_scale_keeps_its_digits(site, desk):
    codebook = """
        [[questions]]
        key = "tone"
        kind = "one"
        labels = ["warm", "cold"]
        [[questions]]
        key = "detail"
        kind = "scale"
        labels = [0, 1, 2]
    """
    page, slug = desk(["One."], codebook)
    press(page, "2", "Enter")
    expect(page.locator("#problem")).to_contain_text("Pick an answer first: Tone")
    press(page, "q", "w", "Enter")
    rated(page, 1)
    assert [(row["tone"], row["detail"]) for row in site.table(slug, "ratings")] == [("cold", "2")]
