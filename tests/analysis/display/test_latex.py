"""The tables are compiled as a user would: with \\input, and with the packages that their comments name."""

import os
import re
import shutil
import subprocess
import unicodedata
from dataclasses import dataclass

import pytest
from django.core.management import call_command

from analysis.display.latex import latex
from analysis.display.tables import Cell, DisplayTable
from labeling.demo import create_demo
from tests.measured import measure

both_layouts = pytest.mark.parametrize("layout", ["onecolumn", "twocolumn"])
SENTENCE = "No verdict: a content filter dropped 95 of Africa's replies, which could account for the whole gap. "


@pytest.fixture(autouse=True)
def tex_is_installed():
    if not (shutil.which("pdflatex") and shutil.which("pdftotext")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("pdflatex or pdftotext is absent; .ci/run installs them")


@dataclass
class Compiled:
    faults: list[str]
    text: str  # as printed


def compiled(files, layout="onecolumn", preamble=None):
    folder = files[0].parent
    if preamble is None:
        named = (re.findall(r"^% \w.*needs (\\usepackage\S+)", f"{file.read_text('utf-8')}", re.M) for file in files)
        first = (re.match(r"% Needs (\S+)", file.read_text("utf-8"))[1] for file in files)
        preamble = "".join(dict.fromkeys([*first, *(each for some in named for each in some)]))
    prose = "The paper goes on. " * 60
    body = r"{\sloppy\listoftables}" + "".join(f"{prose}\n\n\\input{{{file.name}}}\n\n" for file in files)
    paper = rf"\documentclass[{layout}]{{article}}{preamble}\begin{{document}}{body}\end{{document}}"
    (folder / "paper.ltx").write_text(paper, "utf-8")
    for leftover in ("paper.aux", "paper.lot", "paper.pdf"):
        (folder / leftover).unlink(missing_ok=True)
    for _ in range(2):  # longtable settles its widths on the second pass.
        command = ["pdflatex", "-interaction=batchmode", "-no-shell-escape", "paper.ltx"]
        subprocess.run(command, cwd=folder, capture_output=True, timeout=120, check=False)
    log = (folder / "paper.log").read_text("utf-8", "replace")
    faults = re.findall(r"^(?:!|Overfull|Missing character|LaTeX Warning: Float too large).*", log, re.M)
    text = subprocess.run(["pdftotext", "-raw", "paper.pdf", "-"], cwd=folder, capture_output=True, check=False).stdout
    return Compiled(faults, unicodedata.normalize("NFC", text.decode()))


def saved(folder, table, name="table"):
    (folder / f"{name}.tex").write_bytes(latex(table, simulated=True))
    return folder / f"{name}.tex"


def table_of(head, rows, names=1, caption="A caption."):
    return DisplayTable(caption, head, [[c if isinstance(c, Cell) else Cell(c) for c in row] for row in rows], names)


def test_every_table_of_the_demo_fits(db, svg_only, tmp_path):
    measure(create_demo())
    call_command("report", "demo", "-o", str(tmp_path))
    files = sorted(tmp_path.rglob("*.tex"))
    assert "keywords.tex" in [file.name for file in files]
    for layout in ("onecolumn", "twocolumn"):
        assert {file.name: faults for file in files if (faults := compiled([file], layout).faults)} == {}
        assert compiled(files, layout).faults == []


@pytest.mark.parametrize(
    ("source", "fault"),
    [
        (r"\begin{tabular}{l}" + SENTENCE * 2 + r"\end{tabular}", "Overfull"),
        (r"\begin{table}\begin{tabular}{l}" + r"row \\" * 60 + r"\end{tabular}\end{table}", "Float too large"),
        ("北京", "Unicode character"),
    ],
    ids=["wide", "tall", "script"],
)
def test_the_check_catches_a_bad_table(tmp_path, source, fault):
    (tmp_path / "bad.tex").write_text(source, "utf-8")
    assert fault in " ".join(compiled([tmp_path / "bad.tex"], preamble="").faults)


def awkward_tables():
    """Each cell that starts with Z and a number must be printed."""
    marks = (f"Z{n}z" for n in range(10**6))

    def figures(n):
        return [Cell(next(marks), "−10.5 to 100.0", strong=k % 2 == 0) for k in range(n)]

    subregions = ["Australia and New Zealand", "Latin America and the Caribbean", "Sub-Saharan Africa", "Melanesia"] * 5
    return {
        "across": table_of(["Label", *subregions[:17]], [["Political situation", *figures(17)] for _ in range(12)]),
        "long": table_of(
            ["Label", "A", "B", *"tuvwxy"], [["Culture", *subregions[:2], *figures(6)] for _ in range(300)], 3
        ),
        "sentences": table_of(
            ["Hypothesis", *["Adjusted p"] * 7, "Note"], [[SENTENCE, *figures(7), SENTENCE * 3] for _ in range(9)]
        ),
        "allwords": table_of([SENTENCE] * 9, [[SENTENCE + next(marks) for _ in range(9)] for _ in range(3)], 9),
        "essay": table_of([SENTENCE * 40 + next(marks), "Text"], [["One", SENTENCE * 150 + next(marks)]], 2),
        "longwords": table_of(
            ["W" * 90, "m" * 40, "Share"],
            [[Cell("M%@" * 50, strong=True), "https://example.org/" + "a_b/" * 60, next(marks)]],
            caption="W" * 150,
        ),
        "scripts": table_of(
            ["城市", "n"], [["北京是一座城市。" * 40, next(marks)], ["a北" * 60, next(marks)]], caption="北京"
        ),
        "empty": table_of(["Label", "Share"], [], caption=""),
        "ragged": table_of(["Label", "A", "B"], [["Total"], ["", "", next(marks)]]),
        **{f"rows{n}": table_of(["Label", "n"], [["Row", next(marks)] for _ in range(n)]) for n in (30, 40, 50, 60)},
    }


@pytest.mark.parametrize("layout", ["onecolumn", "twocolumn", "12pt"])
def test_awkward_tables_fit_and_lose_nothing(tmp_path, layout):
    tables = awkward_tables()
    paper = compiled([saved(tmp_path, table, name) for name, table in tables.items()], layout)
    assert paper.faults == []
    assert sorted(set(re.findall(r"Z\d+z", paper.text))) == sorted(re.findall(r"Z\d+z", repr(tables)))


@both_layouts
def test_each_page_of_a_long_table_has_its_head_and_the_warning(tmp_path, layout):
    table = table_of(["Label", "Heading"], [["Row", "Figure"]] * 200)
    pages = [page for page in compiled([saved(tmp_path, table)], layout).text.split("\f") if "Figure" in page]
    assert len(pages) > 3
    assert all("Heading" in page and "SIMULATED" in page for page in pages)


def test_a_long_table_keeps_a_rows_figures_together(tmp_path):
    head = ["Label", "A", "B", "Gap", *["Adjusted p"] * 6]
    row = ["Demography", "Africa", "Oceania", "19.7", *["0.0591"] * 5, "0.9876"]
    text = compiled([saved(tmp_path, table_of(head, [row] * 80, 3))]).text
    assert text.splitlines().count(" ".join(row)) == 80


def test_each_part_of_a_wide_table_says_whose_figures_it_holds(tmp_path):
    groups = [f"Subregion{n}" for n in range(17)]
    rows = [[label, *(f"{label[0]}{n}" for n in range(17))] for label in ("Culture", "Economy")]
    printed, head = {}, []
    for name, *cells in map(
        str.split, compiled([saved(tmp_path, table_of(["Label", *groups], rows))]).text.strip().splitlines()
    ):
        if name == "Label":
            head = cells
        elif name in ("Culture", "Economy"):
            printed |= {(name, group): cell for group, cell in zip(head, cells, strict=True)}
    assert printed == {(row[0], group): cell for row in rows for group, cell in zip(groups, row[1:], strict=True)}


def test_rows_with_the_same_name_are_numbered_in_every_part(tmp_path):
    table = table_of(["Label", *["Subregion"] * 17], [["Same", *[figure] * 17] for figure in ("7", "8")])
    rows = re.findall(r"^(.*)Same (\d)", compiled([saved(tmp_path, table)]).text, re.M)
    assert len(rows) > 2 and set(rows) == {("1 ", "7"), ("2 ", "8")}


def test_text_stays_text(tmp_path):
    cells = [r"[x] \input{y}", "*50% of R&D #1", "$5 < $6", "a--b", "one\n\ntwo", r"\end{tabular}", "} \\\\ {"]
    paper = compiled([saved(tmp_path, table_of(["Text"], [[cell] for cell in cells], caption="] 50% \\bye"))])
    assert paper.faults == []
    for cell in [*cells, "] 50% \\bye"]:
        assert "".join(cell.split()) in "".join(paper.text.split())


def test_latin_letters_are_printed(tmp_path):
    names = ["Huế", "Đà Nẵng", "Phở Hương", "São Tomé", "Łódź", "İzmir", "Þórshöfn", "Iași", "Ọ̀yọ́", "Gəncə", "Ħamrun"]
    names += ["Klaipėda", "Częstochowa", "Nukuʻalofa", "Ḩalab", "Lǜchūn", "Asɛnpa", "κ ≥ 0.6", '"«ﬁ»"']
    decomposed = [unicodedata.normalize("NFD", name) for name in names]
    table = table_of(
        names[:2], [[a, Cell(b, strong=True)] for a, b in zip(names, decomposed, strict=True)], 2, " ".join(names)
    )
    paper = compiled([saved(tmp_path, table)])
    assert paper.faults == []
    assert "[?]" not in paper.text


def test_no_character_stops_pdflatex(tmp_path):
    codes = [*range(0x530), *range(0x1E00, 0x2300), 0xD800, 0xFB01, 0xFEFF, 0xFFFD, 0x1F600]
    rows = [[" ".join(f"a{chr(code) * 2}" for code in codes[n : n + 10])] for n in range(0, len(codes), 10)]
    assert compiled([saved(tmp_path, table_of(["Letters"], rows))]).faults == []


@pytest.mark.parametrize(("name", "remedy"), [("北京", "LuaLaTeX"), ("مدينة الكويت", "LuaLaTeX"), ("Huế", "T5")])
def test_what_pdflatex_cannot_set_is_marked_with_a_remedy(tmp_path, name, remedy):
    file = saved(tmp_path, table_of(["City", "Texts"], [[name, "12"]]))
    paper = compiled([file], preamble=r"\usepackage{array,booktabs}")
    assert paper.faults == []
    assert "[?] 12" in paper.text and "could not be set" in paper.text
    assert remedy in file.read_text("utf-8") and name[-1] in file.read_text("utf-8")
