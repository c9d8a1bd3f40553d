"""Shortcuts for a study with a crowd. Raters here use the same routes as the rating page."""

from django.test import Client

from labeling.crowd import items, joining
from labeling.models.crowd import Item
from tests.helpers import answers


def add_items(study, kind, *forms, **fields):
    """An item for each tuple of right labels. Its text starts with its kind, and lists them."""
    start = Item.objects.count()
    made = [
        Item(kind=kind, body=f"{kind} {n}: {' '.join(form)}", values=study.codebook.to_values(answers(*form)), **fields)
        for n, form in enumerate(forms, start)
    ]
    items.save(study, made)
    return made


def open_link(study, **settings):
    codes = {"completion_code": "DONE1", "screen_out_code": "OUT1", "review_code": "HOLD1"}
    platform = {"id_parameter": "PID", "session_parameter": "SID", "return_url": "https://example.org/end?cc={code}"}
    return f"/join/{joining.change_settings(study, **{'is_open': True, **codes, **platform, **settings}).link}/"


def arrive(link, query="?PID=p1", **form):
    client = Client()
    client.get(link + query)
    assert client.post(link + query, form).status_code == 302
    return client


class Desk:
    """One rater's side of the labelling routes. `turn` is the latest reply."""

    def __init__(self, client, study):
        self.client, self.api = client, f"/api/v1/studies/{study.slug}/"
        self.next()

    def post(self, route, **body):
        reply = self.client.post(self.api + route, body, content_type="application/json")
        assert reply.status_code == 200, reply.content
        self.turn = reply.json()
        return self.turn

    def next(self):
        return self.post("next/")

    def rate(self, *labels, handle=None, **more):
        return self.post("ratings/", handle=handle or self.turn["handle"], answers=answers(*labels), **more)

    def rate_well(self):
        return self.rate(*self.turn["text"].partition(":")[2].split())

    def skip(self, reason="unsure", **more):
        return self.post("skips/", handle=self.turn["handle"], reason=reason, **more)

    def back(self, steps):
        return self.client.get(f"{self.api}recent/{steps}/").json()

    def work(self, act=None):
        """Go on until there is no text, and return the turns."""
        turns = []
        while self.turn["state"] == "text":
            turns.append(self.turn)
            (act or self.rate_well)()
        return turns

    def until_gold(self):
        while not self.turn["text"].startswith("gold"):
            self.rate()
        return self.turn
