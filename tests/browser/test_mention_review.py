from playwright.sync_api import expect


def test_reviewing_cities_at_the_keyboard(site, join):
    (site.home / "replies.csv").write_text("id,text\na,Try Valencia or Rome or Hallstatt.\nb,Valencia\n")
    site.run("create_study", "cities")
    site.run("import_texts", "cities", "replies.csv")
    page = join(site.add_users("cities", "researcher", "researcher1")["researcher1"])
    page.goto(f"{site.url}/studies/cities/mentions/")
    page.get_by_role("button", name="Find the cities").click()
    page.get_by_role("link", name="Continue").click()
    page.get_by_role("link", name="Review the cities").click()
    page.wait_for_selector("li.current")

    def press(key):
        with page.expect_navigation():
            page.keyboard.press(key)

    press("e")
    page.keyboard.press("s")
    page.keyboard.type("Valencia, Venezuela")
    press("Enter")
    expect(page.get_by_role("radio").first).to_be_focused()
    page.keyboard.press("l")
    press("Enter")
    expect(page.locator("li.current")).to_contain_text("Rome")
    press("x")
    page.keyboard.press("a")
    page.keyboard.type("Hallstatt")
    press("Enter")
    page.get_by_label("Search for another").fill("Austria")
    press("Enter")
    page.get_by_label("Hallstatt, Austria").check()
    press("Enter")
    press("Enter")
    expect(page.locator("h1")).to_contain_text("in b")
    press("Enter")
    expect(page.get_by_role("link", name="See the results")).to_be_visible()
    assert [(row["surface"], row["country"], row["status"]) for row in site.table("cities", "mentions")] == [
        ("Valencia", "VE", "corrected"),
        ("Rome", "IT", "removed"),
        ("Hallstatt", "AT", "added"),
        ("Valencia", "VE", "corrected"),
    ]
