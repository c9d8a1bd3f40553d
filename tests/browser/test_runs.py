import re
import time

from playwright.sync_api import expect

from tests.model_server import LABELS, ModelServer, completion
from tests.site import Site


def test_generate_pause_resume_and_label(tmp_path, join):
    with ModelServer() as server, Site(tmp_path, OPENAI_BASE_URL=server.url, OPENAI_API_KEY="") as site:
        server.answer = lambda seen: (
            time.sleep(0.1) or completion(LABELS if "response_format" in seen.body else "Lima.")
        )
        site.run("create_study", "s")
        page = join(site.serve("--processes", 1).admin_link, "admin")
        page.goto(f"{site.url}/studies/s/runs/")
        page.get_by_role("link", name="Choose a design").click()
        page.get_by_role("link", name="Travel omission").click()
        page.get_by_label("Model").fill("tiny")
        page.get_by_role("button", name="Continue").click()
        expect(page.get_by_text("280 requests to send")).to_be_visible()
        page.get_by_role("button", name="Try 5").click()
        expect(page.get_by_text("The trial is done: 5 texts")).to_be_visible()

        page.get_by_label("Requests a minute").fill("30")
        page.get_by_role("button", name="Start").click()
        expect(page.get_by_text("of 280 requests, 0 failed")).to_be_visible()
        page.get_by_role("button", name="Pause").click()
        page.get_by_label("Requests a minute").fill("", timeout=60_000)
        page.get_by_label("Stop after").fill("40")
        page.get_by_role("button", name="Resume").click()
        expect(page.get_by_text("40 texts and no failures")).to_be_visible()

        page.get_by_role("link", name="Run a model").click()
        page.get_by_role("link", name="Review the prompt").click()
        page.get_by_label("Model").fill("tiny")
        page.get_by_role("button", name="Continue").click()
        page.get_by_role("button", name="Start").click()
        expect(page.get_by_text("40 labelled texts and no failures")).to_be_visible()
        page.get_by_role("link", name="Take its labels out").click()
        expect(page.get_by_text("40 model labels").first).to_be_visible()
    assert len(server.seen) == 80 and "Traceback" not in site.log


def test_add_a_model(tmp_path, join):
    with ModelServer() as server, Site(tmp_path, OPENAI_BASE_URL=server.url, OPENAI_API_KEY="") as site:
        server.answer = lambda seen: completion(LABELS if "response_format" in seen.body else "A city.")
        site.run("create_study", "s")
        site.run("generate", "s", "--design", "city_descriptions", "--model", "old", "--limit", 40)
        site.run("model_label", "s", "--model", "judge")
        site.run("draw_sample", "s", "--size", 20)
        page = join(site.serve("--processes", 1).admin_link, "admin")
        page.goto(f"{site.url}/studies/s/runs/1/")
        page.get_by_role("link", name="Add another model").click()
        expect(page.get_by_text("80requests: 40 to write and 40 to label")).to_be_visible()
        expect(page.get_by_text("60new ratings: 3 for each of 20 texts")).to_be_visible()
        page.get_by_label("New model").fill("old")
        page.get_by_role("button", name="Add the model").click()
        expect(page.get_by_role("alert")).to_contain_text("Name another model")

        page.get_by_label("New model").fill("new")
        page.get_by_label("Requests a minute").fill("30")
        page.get_by_role("button", name="Add the model").click()
        expect(page.get_by_text(re.compile(r"Writing the texts: [1-9] of 40 requests"))).to_be_visible()
        page.get_by_role("button", name="Pause").click()
        expect(page.get_by_role("button", name="Resume")).to_be_visible()
        page.goto(f"{site.url}/studies/s/runs/3/")
        expect(page.get_by_text("“Add the model new” is paused")).to_be_visible()
        expect(page.get_by_role("button", name="Resume")).to_be_visible()

        page.get_by_role("link", name="Run a model").click()
        page.get_by_role("link", name="See what it takes").click()
        page.get_by_label("New model").fill("new")
        page.get_by_role("button", name="Add the model").dblclick()
        expect(
            page.get_by_text("new wrote 40 texts. judge labelled 40 of them. Raters get a sample of 20.")
        ).to_be_visible()
        page.goto(f"{site.url}/studies/s/sample/")
        expect(page.get_by_text("for new at the earlier rate in each region")).to_be_visible()
    assert len(server.seen) == 160 and "Traceback" not in site.log
