"""Labels in other scripts, in PNG and PDF."""

import os
import re
import shutil
import subprocess

import pytest

from analysis.figures.svg import Figure, Heading, frame, text


@pytest.fixture(autouse=True)
def fonts_are_installed():
    def has_font(pattern):
        return subprocess.run(["fc-list", pattern], capture_output=True, check=True).stdout

    if not (shutil.which("fc-list") and shutil.which("pdftotext") and has_font(":lang=zh") and has_font(":lang=ar")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("A font or pdftotext is absent; .ci/run installs them")


def figure(label, *notes):
    return Figure("figure", frame(text(0, 10, label), 300, 20, Heading("", notes)), "")


def read(drawn, *command):
    return subprocess.run(command, input=drawn.file("pdf"), capture_output=True, check=True).stdout.decode()


@pytest.mark.parametrize("format", ["png", "pdf"])
@pytest.mark.parametrize(
    ("one", "other"),
    [("北京", "上海"), ("عمان", "دمشق"), ("السلام 北京 office", "السلام 上海 office"), ("سلام 北京 a", "كلام 北京 a")],
)
def test_names_of_one_length_are_not_the_same_empty_boxes(one, other, format):
    def picture(label):
        if format == "png":
            return figure(label).file("png")
        return subprocess.run(["pdftoppm", "-gray"], input=figure(label).file("pdf"), capture_output=True).stdout

    assert picture(one) == picture(one) != picture(other)


def test_an_arabic_label_is_not_bold():
    fonts = read(figure("Cairo القاهرة (12)"), "pdffonts", "-")
    assert "yes" in fonts and "Bold" not in fonts


def test_a_figure_after_an_arabic_name_stays_whole():
    assert "95%" in read(figure("Texts on القاهرة, 95% intervals."), "pdftotext", "-", "-")


def test_a_long_chinese_note_stays_on_the_page():
    # pdftotext leaves out what lies off the page.
    assert len(re.findall("城", read(figure("A", "城" * 100), "pdftotext", "-", "-"))) == 100
