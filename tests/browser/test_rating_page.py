import json
from itertools import count

import pytest
from playwright.sync_api import expect

from tests.site import eventually

STORY = "# The Long Way Home\n\n" + "\n\n".join(
    f"**Part {n}.** " + "The ferry crossed the grey water while the town behind it woke. " * 6 for n in range(20)
)
TONE = '[[questions]]\nkey = "tone"\nkind = "one"\nlabels = ["warm", "cold"]'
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


def test_a_plain_page_is_under_40_kb_and_its_keys_rate_correct_and_skip_with_no_page_load(site, desk):
    page, slug = desk(["First line.\n\nSecond paragraph.", "Another.\n\nText.", "A third.\n\nOne."])
    page.context.new_cdp_session(page).send("Network.clearBrowserCache")
    page.reload()
    expect(page.locator("#reading")).to_be_focused()
    sizes = page.evaluate("performance.getEntries().map((entry) => entry.transferSize ?? 0)")
    assert 15_000 < sum(sizes) < 40_000  # Under that, something came from the cache.
    keys = page.locator("#answers [aria-keyshortcuts]").evaluate_all("all => all.map((each) => each.ariaKeyShortcuts)")
    assert keys == [*"123456789qwe", "Backspace", "-", "Enter"]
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


def hold_replies(page, route):
    """Requests to this route wait in the list that is returned, until the test lets them go."""
    held = []
    page.route(route, lambda request: held.append(request))
    return held


def stop_the_clock(page):
    """From here on, the page's time passes only when the test says so."""
    page.clock.install(time=0)
    page.reload()
    expect(page.locator("#reading")).to_be_focused()
    page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 5)


def sign_in(page, site, username):
    page.goto(f"{site.url}/login/")
    page.get_by_label("Username").fill(username)
    page.get_by_label("Password").fill("a long test password")
    press(page, "Enter")
    page.wait_for_url(lambda url: "/login/" not in url)


def test_the_next_text_shows_before_the_reply_and_neither_a_second_tap_nor_the_reply_disturbs_it(site, desk):
    page, slug = desk(["One.", "Two.", "Three.", "Four."])
    stop_the_clock(page)
    held, seen = hold_replies(page, "**/ratings/"), [page.locator("#text").inner_text()]
    with page.expect_request("**/ratings/"):
        press(page, "1", "Enter", "Enter")
    page.clock.run_for(700)
    page.locator("#send").click()
    seen.append(page.locator("#text").inner_text())
    assert seen[1] != seen[0] and page.locator("#saved").inner_text() == "Sending…"
    press(page, "2")
    held.pop().continue_()
    rated(page, 1)
    expect(page.get_by_role("checkbox", name="Demography")).to_be_checked()

    # Two ratings are made with no network, and outlive a reload.
    page.unroute("**/ratings/")
    page.route("**/ratings/", lambda request: request.abort())
    press(page, "Enter")
    expect(page.locator("#problem")).to_contain_text("safe in this browser")
    seen.append(page.locator("#text").inner_text())
    press(page, "3", "Enter")
    page.unroute("**/ratings/")
    page.reload()
    rated(page, 3)
    bodies = {row["id"]: row["text"] for row in site.table(slug, "texts")}
    ticks = {bodies[row["id"]]: (row["culture"], row["demography"]) for row in site.table(slug, "rating_history")}
    assert ticks == dict(zip(seen, [("1", "0"), ("0", "1"), ("0", "0")], strict=True))


def test_a_text_whose_seat_has_gone_is_replaced_and_its_ticks_with_it(site, desk):
    page, slug = desk(["One.", "Two.", "Three."])
    held = hold_replies(page, "**/ratings/")
    with page.expect_request("**/ratings/"):
        press(page, "1", "Enter")
    gone = page.locator("#text").inner_text()
    press(page, "2", "-")
    sent = held[0].request
    skip = {"handle": sent.headers["x-in-hand"], "reason": "other"}
    page.request.post(
        sent.url.replace("ratings/", "skips/"), data=skip, headers={"X-CSRFToken": sent.headers["x-csrftoken"]}
    )
    held.pop().continue_()
    expect(page.locator("#problem")).to_contain_text("no longer available")
    assert page.locator("#text").inner_text() != gone
    assert page.locator("#answers :checked").count() == 0 and page.locator("#skip").is_hidden()


def test_a_second_tap_just_after_the_text_in_hand_is_confirmed_rates_nothing(desk):
    page, _ = desk(["One.", "Two.", "Three.", "Four."])
    stop_the_clock(page)
    held = hold_replies(page, "**/ratings/")
    with page.expect_request("**/ratings/"):
        press(page, "1", "Enter")
    page.clock.run_for(600)
    held.pop().continue_()
    rated(page, 1)
    text = page.locator("#text").inner_text()
    press(page, "Enter")
    assert page.locator("#text").inner_text() == text and page.locator("#saved").inner_text() != "Sending…"


def test_a_second_tap_just_after_a_slow_reply_rates_nothing(desk):
    page, _ = desk(["One.", "Two.", "Three."])
    stop_the_clock(page)
    page.clock.fast_forward("31:00")  # The seat of the text ahead may have gone, so the page waits for the reply.
    held = hold_replies(page, "**/ratings/")
    with page.expect_request("**/ratings/"):
        press(page, "1", "Enter")
    page.clock.run_for(700)
    held.pop().continue_()
    rated(page, 1)
    page.locator("#send").click()
    assert page.locator("#saved").inner_text() == "Saved"
    page.clock.run_for(500)
    page.locator("#send").click()
    assert page.locator("#saved").inner_text() == "Sending…"


def test_the_dash_skips_on_azerty_and_the_other_digit_keys_still_tick(desk):
    page, _ = desk(["One."])
    for key, code in [("&", "Digit1"), ("-", "Digit6")]:
        page.locator("#reading").dispatch_event("keydown", {"key": key, "code": code})
    assert page.locator("#answers :checked").evaluate_all("all => all.map(x => x.value)") == ["culture"]
    expect(page.locator("#skip")).to_be_visible()


def test_after_a_click_space_and_the_arrows_scroll_and_keyboard_users_keep_their_place(desk):
    page, _ = desk([STORY], TONE)
    page.locator("#answers").get_by_text("Warm").click()
    press(page, "ArrowDown", "Space")
    assert page.get_by_role("radio", name="Warm").is_checked()
    eventually(lambda: page.locator("#reading").evaluate("pane => pane.scrollTop") > 100)
    press(page, "Tab", "ArrowDown")
    expect(page.get_by_role("radio", name="Cold")).to_be_checked()
    expect(page.get_by_role("radio", name="Cold")).to_be_focused()


def test_a_rating_waits_for_its_own_rater_when_somebody_else_signs_in(site, desk, join):
    page, slug = desk(["One.", "Two.", "Three."])
    join(site.add_users(slug, "rater", "rater2")["rater2"], f"other-{slug}").close()
    tab = page.context.new_page()
    sign_in(tab, site, f"other-{slug}")
    press(page, "1", "Enter")
    expect(page.locator("#problem")).to_contain_text("Somebody else is signed in")
    expect(page.locator("#problem")).to_contain_text("safe in this browser")
    page.get_by_role("link", name="Sign in again").click()
    page.get_by_label("Username").fill(f"rater-{slug}")
    page.get_by_label("Password").fill("a long test password")
    press(page, "Enter")
    rated(page, 1)
    assert [(row["rater"], row["culture"]) for row in site.table(slug, "ratings")] == [("rater1", "1")]


def test_each_text_and_each_correction_has_its_own_time(desk):
    page, _ = desk(["One.", "Two.", "Three."])
    press(page, "1", "Enter")
    rated(page, 1)
    stop_the_clock(page)  # Some seconds pass here too.

    def spend(seconds, *keys):
        page.clock.run_for(seconds * 1000)
        press(page, *keys)

    def seconds_sent(seconds):
        with page.expect_response("**/ratings/") as reply:
            spend(seconds, "2", "Enter")
        expect(page.locator("#saved")).to_have_text("Saved")
        return reply.value.request.post_data_json["seconds"]

    spend(100, "Backspace")
    expect(page.locator("#correcting")).to_be_visible()
    spend(200, "Escape", "Backspace")
    expect(page.locator("#correcting")).to_be_visible()
    assert seconds_sent(3) == pytest.approx(3, abs=0.2)
    page.reload()
    expect(page.locator("#reading")).to_be_focused()
    assert 120 <= seconds_sent(20) < 200


def test_on_a_short_phone_submit_is_never_in_view_before_the_last_label(desk):
    phone = {"viewport": {"width": 375, "height": 553}, "has_touch": True, "is_mobile": True}
    page, _ = desk([STORY], **phone)
    for name in ("Culture", "Sadness"):
        expect(page.get_by_role("checkbox", name=name)).to_be_in_viewport(timeout=5000)
    expect(page.locator("#send")).to_be_in_viewport()
    labels = json.dumps([f"label_{n}" for n in range(40)])
    page, _ = desk([STORY], f'[[questions]]\nkey = "topics"\nkind = "many"\nlabels = {labels}', **phone)
    expect(page.locator("#send")).not_to_be_in_viewport(timeout=5000)
    page.locator("#send").scroll_into_view_if_needed()
    expect(page.get_by_role("checkbox", name="Label 39")).to_be_in_viewport()


def test_the_adjudicators_second_tap_decides_nothing_and_a_click_leaves_the_arrows_to_scroll(site, join, tmp_path):
    (tmp_path / "codebook.toml").write_text(TONE)
    (tmp_path / "texts.jsonl").write_text("\n".join(json.dumps({"id": n, "text": STORY}) for n in "ab"))
    rows = [f"{n},{rater},{tone}" for n in "ab" for rater, tone in zip("ABC", ["warm", "warm", "cold"], strict=True)]
    (tmp_path / "ratings.csv").write_text("\n".join(["id,rater,tone", *rows]))
    site.run("create_study", "disputes", "--codebook", tmp_path / "codebook.toml")
    site.run("import_texts", "disputes", tmp_path / "texts.jsonl")
    site.run("import_labels", "disputes", tmp_path / "ratings.csv")
    page = join(site.add_users("disputes", "admin", "judge")["judge"], "judge")
    page.clock.install(time=0)
    page.clock.pause_at(60)
    page.goto(f"{site.url}/studies/disputes/adjudicate/next/")
    page.locator("#answers").get_by_text("Cold").click()
    press(page, "ArrowUp")
    assert page.get_by_role("radio", name="Cold").is_checked()
    with page.expect_navigation():
        page.get_by_role("button", name="Decide").click()
    page.evaluate("addEventListener('submit', (event) => { window.sent = !event.defaultPrevented })")
    page.get_by_role("button", name="Decide").click()
    assert page.evaluate("window.sent") is False
    page.clock.run_for(500)
    press(page, "Enter")
    expect(page.get_by_role("heading", name="Nothing is left to decide")).to_be_visible()
    assert sorted(row["tone"] for row in site.table("disputes", "majority")) == ["cold", "warm"]


def test_a_removed_rater_is_told_so_and_their_rating_arrives_once_they_are_let_back_in(site, desk, join):
    page, slug = desk(["One.", "Two."])
    admin = join(site.add_users(slug, "admin", "admin")["admin"], f"admin-{slug}")
    admin.on("dialog", lambda dialog: dialog.accept())
    admin.goto(f"{site.url}/studies/{slug}/people/")
    admin.get_by_role("button", name="Remove").click()
    expect(admin.get_by_text("rater1 is removed")).to_be_visible()
    press(page, "1", "Enter")
    expect(page.locator("#problem")).to_contain_text("safe in this browser")
    assert "no longer in this study" in page.locator("#problem").inner_text()
    admin.get_by_role("button", name="Let back in").click()
    rated(page, 1)


def test_a_packet_is_rated_offline_in_two_sittings_and_its_file_is_stored(site, join, new_page, tmp_path):
    (tmp_path / "texts.csv").write_text("text\n</script> One.\n</script> Two.\n</script> Three.", encoding="utf-8")
    site.run("create_study", "by-packet")
    site.run("import_texts", "by-packet", tmp_path / "texts.csv")
    admin = join(site.add_users("by-packet", "admin", "sender")["sender"], "sender")
    admin.goto(f"{site.url}/studies/by-packet/packets/")
    admin.get_by_label("Name, if they are new").fill("Thảo")
    admin.get_by_role("button", name="Make the packet").click()

    def saved(page, role, name, path):
        with page.expect_download() as download:
            page.get_by_role(role, name=name).click()
        download.value.save_as(path)
        return path

    packet = saved(admin, "link", "Download the packet", tmp_path / "packet.html").as_uri()
    page = new_page(offline=True)
    page.goto(packet)
    page.get_by_role("button", name="Got it").click()
    expect(page.locator("#text")).to_contain_text("</script>")
    press(page, "q", "Enter")
    rated(page, "1 of 3")
    page.reload()
    rated(page, "1 of 3")
    part = saved(page, "button", "Save my answers", tmp_path / "part.json")

    page = new_page(offline=True)  # another computer, whose browser stores nothing
    page.add_init_script("Storage.prototype.setItem = () => { throw new Error('switched off'); }")
    page.goto(packet)
    expect(page.get_by_text("This browser cannot keep your progress")).to_be_visible()
    page.get_by_label("Go on from a saved file").set_input_files(part)
    rated(page, "1 of 3")
    press(page, "Backspace", "q", "e", "Enter", "-", "4")
    page.get_by_label("A note for the admin").fill("Huế 🙂")
    press(page, "Enter")
    expect(page.locator("#saved")).to_have_text("Skipped")
    press(page, "e", "Enter")
    expect(page.get_by_text("You have rated 2 texts and skipped 1.")).to_be_visible()
    whole = saved(page, "button", "Save my answers", tmp_path / "whole.json")

    admin.get_by_label("Files that raters sent back").set_input_files([whole, part])
    admin.get_by_role("button", name="Upload the answers").click()
    expect(admin.get_by_text("from Thảo: stored 2 ratings, 1 correction and 1 skip.")).to_be_visible()
    expect(admin.get_by_text("stored nothing new")).to_be_visible()
    assert [(row["joy"], row["sadness"]) for row in site.table("by-packet", "ratings")] == [("0", "1")] * 2
