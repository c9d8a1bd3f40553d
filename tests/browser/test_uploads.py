from playwright.sync_api import expect


def test_an_admin_corrects_imports_and_undoes_an_upload(site, join, tmp_path):
    (tmp_path / "cities.csv").write_bytes("Survey\r\n\r\nOrt;Antwort\r\nZürich;Ruhig, sauber\r\n".encode("cp1252"))
    site.run("create_study", "uploads")
    page = join(site.add_users("uploads", "admin", "admin1")["admin1"], "admin-uploads")
    page.get_by_role("link", name="Data", exact=True).click()
    page.get_by_role("link", name="Upload", exact=True).first.click()
    expect(page.get_by_label("Which model gave the labels?")).to_be_hidden()
    page.locator("input[type=file]").set_input_files(tmp_path / "cities.csv")
    page.get_by_role("button", name="Upload and preview").click()
    expect(page.get_by_role("alert")).to_contain_text("no column named text")
    page.get_by_label("Text", exact=True).select_option("Antwort")
    page.get_by_label("City", exact=True).select_option("Ort")
    page.get_by_role("button", name="Update the preview").click()
    expect(page.get_by_role("cell", name="Zürich, Switzerland")).to_be_visible()
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.get_by_role("status")).to_have_text("Added 1 text.")
    page.get_by_role("link", name="Continue").click()
    page.get_by_role("link", name="Undo").click()
    expect(page.get_by_text("This removes 1 text.")).to_be_visible()
    page.get_by_role("button", name="Undo").click()
    expect(page.get_by_role("status")).to_have_text("Removed 1 text.")


def test_on_a_phone_no_control_or_change_is_off_the_side_of_its_table(site, join, tmp_path):
    (tmp_path / "book.toml").write_text('[[questions]]\nkey = "detail"\nkind = "scale"\nlabels = [1, 2, 3]')
    (tmp_path / "texts.csv").write_text("id,city,text\n1,Lagos,A port.\n")
    (tmp_path / "fixed.csv").write_text("id,city,text\n1,Ouagadougou,A port.\n")
    site.run("create_study", "phone", "--codebook", tmp_path / "book.toml")
    site.run("import_texts", "phone", tmp_path / "texts.csv")
    links = site.add_users("phone", "admin", "admin1", "admin2")
    page = join(links["admin1"], "admin-phone", viewport={"width": 375, "height": 553})
    hidden_width = "box => box.scrollWidth - box.clientWidth"
    for address in ("people/", "codebook/edit/", "uploads/"):
        page.goto(f"{site.url}/studies/phone/{address}")
        assert page.locator(".scroll:visible").first.evaluate(hidden_width) == 0, address
    page.locator("input[type=file]").set_input_files(tmp_path / "fixed.csv")
    page.get_by_role("button", name="Upload and preview").click()
    assert page.locator(".changes").evaluate(hidden_width) == 0
