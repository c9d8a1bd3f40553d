"""Reading a form from a page, and sending it as a browser would."""

from dataclasses import dataclass, field
from html.parser import HTMLParser
from urllib.parse import urljoin

from django.core.files.uploadedfile import SimpleUploadedFile


@dataclass
class Form:
    address: str
    fields: dict = field(default_factory=dict)
    buttons: list = field(default_factory=list)  # the words on each, and the field that it adds

    def send(self, client, **more):
        """A file is given as its name and its content."""
        files = {name: SimpleUploadedFile(*value) for name, value in self.fields.items() if isinstance(value, tuple)}
        return client.post(self.address, self.fields | files, **more)


class _Reader(HTMLParser):
    def __init__(self, address):
        super().__init__()
        self.address, self.forms, self.form, self.control, self.words = address, [], None, {}, ""

    def handle_starttag(self, tag, attrs):
        attrs = dict(attrs)
        if tag == "form" and attrs.get("method") == "post":
            self.form = Form(urljoin(self.address, attrs.get("action", "")))
            self.forms.append(self.form)
        elif tag in ("button", "textarea", "select"):
            self.control, self.words = attrs, ""
        elif tag == "option" and self.form:
            if "selected" in attrs or self.control["name"] not in self.form.fields:
                self.form.fields[self.control["name"]] = [attrs["value"]]
        elif tag == "input" and attrs.get("type") in ("checkbox", "radio"):
            if "checked" in attrs:
                self._add(attrs["name"], attrs.get("value", "on"))
        elif tag == "input" and attrs.get("type") != "file":
            self._add(attrs.get("name"), attrs.get("value") or "")

    def handle_data(self, data):
        self.words += data

    def handle_endtag(self, tag):
        if tag == "form":
            self.form = None
        elif tag == "textarea":
            self._add(self.control["name"], self.words.removeprefix("\n"))
        elif tag == "button" and self.form:
            adds = {self.control["name"]: self.control.get("value", "")} if "name" in self.control else {}
            self.form.buttons.append((self.words.strip(), adds))

    def _add(self, name, value):
        if self.form and name:
            self.form.fields.setdefault(name, []).append(value)


def fill_in(client, address, button, **fields):
    return form_on(client.get(address, follow=True), button, **fields)


def form_on(page, button, **fields):
    """The page's first form with a button that starts with these words, ready to be sent by that button."""
    reader = _Reader(page.wsgi_request.get_full_path())
    reader.feed(page.text)
    for form in reader.forms:
        for words, adds in form.buttons:
            if words.startswith(button):
                return Form(form.address, form.fields | adds | fields)
    raise AssertionError(f"{reader.address} has no button {button!r}, only {[form.buttons for form in reader.forms]}")
