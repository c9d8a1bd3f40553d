"""Reading results pages in tests."""

import html
import re

from tests.helpers import add_member, client_for, run_jobs


class Reader:
    def __init__(self, study, role="researcher"):
        self.study = study
        self.client, self.root = client_for(add_member(study, role, role)), f"/studies/{study.slug}/"

    def get(self, path, **query):
        return self.client.get(path if path.startswith("/") else self.root + path, query or None, follow=True)

    def page(self, path, **query):
        """The page as it is once the worker has done its part."""
        reply = self.get(path, **query)
        if b"data-job=" in reply.content:
            run_jobs()
            reply = self.get(path, **query)
        assert reply.status_code == 200
        return reply.content.decode()

    def words(self, path, **query):
        return words_of(self.page(path, **query))

    def file(self, path, **query):
        reply = self.get(path, **query)
        assert reply.status_code == 200
        return b"".join(reply.streaming_content)


def words_of(page):
    page = re.sub(r"<style>.*?</style>", "", page, flags=re.DOTALL)
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", page)).split())


def links_of(page, containing=""):
    return [
        link for link in map(html.unescape, dict.fromkeys(re.findall(r'href="([^"]+)"', page))) if containing in link
    ]
