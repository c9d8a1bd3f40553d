"""Double clicks and reloads in a real browser, on a connection slow enough for both clicks to be sent."""

import pytest
from playwright.sync_api import expect


def double_click(page, name):
    """Gives the number of times that the form was sent."""
    sent = []
    page.on("request", lambda request: request.method == "POST" and sent.append(request))
    network = page.context.new_cdp_session(page)
    network.send("Network.enable")
    slow = {"offline": False, "latency": 1000, "downloadThroughput": -1, "uploadThroughput": -1}
    network.send("Network.emulateNetworkConditions", slow)
    button = page.get_by_role("button", name=name)
    # Playwright's own second click would wait for the page that the first one asked for.
    with page.expect_event("load"):
        button.evaluate("(button, pause) => { button.click(); setTimeout(() => button.click(), pause); }", 200)
    return len(sent)


@pytest.fixture(scope="module")
def invite(site):
    site.run("create_study", "twice")
    return lambda name: site.add_users("twice", "admin", name)[name]


def test_a_double_click_on_sign_up_signs_the_person_in(invite, new_page):
    page = new_page()
    page.goto(invite("ann"))
    page.get_by_label("Choose a password").fill("a long test password")
    assert double_click(page, "Make the account") == 2
    page.reload()
    expect(page.get_by_role("button", name="Sign out")).to_be_visible()


def test_a_double_click_and_a_reload_on_people_keep_the_links(site, invite, join):
    page = join(invite("ben"))
    page.goto(f"{site.url}/studies/twice/people/")
    page.get_by_label("Names").fill("Cy\nDee")
    assert double_click(page, "Make their links") == 2
    expect(page.locator(".invite-link")).to_have_count(2)
    links = page.locator(".invite-link").all_inner_texts()
    page.reload()
    expect(page.locator(".invite-link")).to_have_text(links)
    join(links[0])
    page.reload()
    expect(page.locator(".invite-link")).to_have_text(links[1:])
