"""The .tex file. A table that fits on a page is a float, and a longer one runs over pages of its own."""

import math
import re
import unicodedata
from collections.abc import Iterator

from analysis.display.latex.layout import GAP, SIDEWAYS, UPRIGHT, Part, Row, parts_of
from analysis.display.latex.lines import SIZE, text_of, wrapped, written
from analysis.display.tables import Cell, DisplayTable
from analysis.display.words import SIMULATED

_TALLEST_FLOAT = 500  # points, of the 550 that a page has
_ONE_OF_TWO_COLUMNS = 215
_LEADING = 10

_VIETNAMESE = r"% For Vietnamese, pdflatex also needs \usepackage[T5,T1]{fontenc}"
_SCRIPTS = r"""% pdflatex prints [?] for scripts such as Chinese and Arabic. To see them, compile with LuaLaTeX, with
% these lines in the preamble. Name an installed font for each language that you need.
%   \usepackage[english,bidi=basic]{babel}
%   \babelprovide[import,onchar=ids fonts]{arabic} \babelfont[arabic]{rm}{Noto Naskh Arabic}
%   \babelprovide[import,onchar=ids fonts]{chinese} \babelfont[chinese]{rm}{Noto Serif CJK SC}
%   \newcommand{\TrigpointScript}[1]{#1}"""
# \Umathchar exists only in XeLaTeX and LuaLaTeX, which would leave a blank for a letter that the font lacks.
_MACROS = r"""\gdef\TrigpointNote{}%
\def\TrigpointMissing{[?]\gdef\TrigpointNote{[?] stands for letters that could not be set.
  The top of this table's .tex file says how to print them.}}%
\ifdefined\Umathchar
  \def\TrigpointLetter#1#2{#2}%
  \def\TrigpointIfKnown#1#2\relax{\iffontchar\font`#1 #1#2\else\TrigpointMissing\fi}%
\else
  \def\TrigpointLetter#1#2{\ifcsname T@#1\endcsname{\fontencoding{#1}\selectfont#2}\else\TrigpointMissing\fi}%
  \def\TrigpointIfKnown#1\relax{\TrigpointMissing}%
\fi
\providecommand{\TrigpointScript}[1]{\TrigpointIfKnown#1\relax}%"""
_NOTE = r"\par\smallskip\noindent\TrigpointNote\par"
# longtable works only in one column. It also runs off a page that holds a float, so it starts a new one.
# The \clearpage after \onecolumn gives back the height that a waiting float had taken.
_OWN_PAGES = r"""\ifdim\columnwidth<\textwidth \onecolumn\let\TrigpointResume\twocolumn
\else \let\TrigpointResume\relax \fi\clearpage"""


def latex(table: DisplayTable, *, simulated: bool) -> bytes:
    parts, warning = parts_of(table, UPRIGHT), f" {SIMULATED}" if simulated else ""
    caption = table.caption + warning
    if _height(parts, caption) <= _TALLEST_FLOAT:
        opening, body, closing = _float(parts, caption)
    elif len(parts) == 1:
        opening, body, closing = _pages(parts, caption, warning)
    else:  # Parts would lie pages apart, and a figure could be read without the verdict beside it.
        opening, body, closing = _pages(parts_of(table, SIDEWAYS), caption, warning)
    lines = [r"% Needs \usepackage{array,booktabs,graphicx,longtable,pdflscape}"]
    if r"\TrigpointLetter{T5}" in body:
        lines.append(_VIETNAMESE)
    if r"\TrigpointScript" in body:
        lines.append(_SCRIPTS)
    if r"\Trigpoint" in body:
        lines.append(_MACROS)
        body += f"\n{_NOTE}"
    return "\n".join([*lines, opening, body, closing, ""]).encode()


def _height(parts: list[Part], caption: str) -> float:
    """It allows for the rules, and for a caption in 12 pt type."""
    n_lines = sum(part.n_lines(row) for part in parts for row in (*part.head, *part.rows))
    spaces = sum(2 * len(part.rows) for part in parts if _is_airy(part))
    caption_lines = wrapped(text_of(Cell(caption)), 150 if _fits_one_of_two_columns(parts) else 240)
    return _LEADING * n_lines + spaces + 30 * len(parts) + 15 * len(caption_lines) + 20


def _fits_one_of_two_columns(parts: list[Part]) -> bool:
    return len(parts) == 1 and parts[0].unwrapped <= _ONE_OF_TWO_COLUMNS


def _is_airy(part: Part) -> bool:
    """Rows of several lines need space between them."""
    return any(part.n_lines(row) > 1 for row in part.rows)


def _type(parts: list[Part]) -> str:
    """The columns stand further apart where there is room."""
    room = _ONE_OF_TWO_COLUMNS if _fits_one_of_two_columns(parts) else parts[0].page_width
    spare = min((room - part.unwrapped) // len(part.columns) for part in parts)
    gap = GAP + min(max(spare, 0), GAP)
    return rf"\fontsize{{{SIZE}}}{{{_LEADING}}}\selectfont\setlength{{\tabcolsep}}{{{gap / 2:g}pt}}"


def _float(parts: list[Part], caption: str) -> tuple[str, str, str]:
    kind = "table" if _fits_one_of_two_columns(parts) else "table*"
    tabulars = [
        "\n".join([rf"\begin{{tabular}}{_columns(part)}", *_head(part.head), *_body(part), r"\end{tabular}"])
        for part in parts
    ]
    lines = [_caption(caption), rf"\smallskip\centering{_type(parts)}", "\n\\par\\bigskip\n".join(tabulars)]
    return rf"\begin{{{kind}}}[tp]", "\n".join(lines), rf"\end{{{kind}}}"


def _pages(parts: list[Part], caption: str, warning: str) -> tuple[str, str, str]:
    """Every page repeats the head, and the warning of simulated ratings."""
    lines = []
    for number, part in enumerate(parts, start=1):
        which = f" Part {number} of {len(parts)}." if len(parts) > 1 else ""
        again = rf"\caption[]{{Continued.{which}{warning}}} \\"
        if number > 1:
            lines.append(r"\addtocounter{table}{-1}")
        lines.append(rf"\begin{{longtable}}{_columns(part)}")
        lines += [rf"{_caption(caption + which)} \\" if number == 1 else again, *_head(part.head[:1]), r"\endfirsthead"]
        lines += [again, *_head(part.head[:1]), r"\endhead"]
        if rest_of_head := part.head[1:]:
            lines += [*map(_row, rest_of_head), r"\midrule"]
        lines += [*_body(part), r"\end{longtable}"]
    is_sideways = parts[0].page_width == SIDEWAYS
    begin, end = (r"\begin{landscape}", r"\end{landscape}") if is_sideways else (r"\begingroup", r"\endgroup")
    opening = "\n".join([_OWN_PAGES, rf"{begin}{_type(parts)}\setlength{{\LTcapwidth}}{{\linewidth}}"])
    return opening, "\n".join(lines), rf"{end}\TrigpointResume"


def _caption(caption: str) -> str:
    words = written(text_of(Cell(caption)))
    if r"\Trigpoint" not in words and r"\ooalign" not in words:
        return rf"\caption{{{words}}}"
    # The list of tables is set before this file defines its commands.
    bare = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", caption))
    plain = re.sub("[^ -~]+", "?", re.sub('["“”]', "'", bare))
    return rf"\caption[{written(text_of(Cell(plain)))}]{{{words}}}"


def _columns(part: Part) -> str:
    if not part.must_wrap:
        return "{@{}" + "".join("l" if column.is_words else "r" for column in part.columns) + "@{}}"
    lines = ["{@{}"]
    for column, width in zip(part.columns, part.widths, strict=True):
        side, share = "right" if column.is_words else "left", math.floor(1e4 * width / part.page_width) / 1e4
        lines.append(rf"  >{{\ragged{side}\arraybackslash}}p{{{share:.4f}\linewidth}}")
    return "\n".join([*lines, "  @{}}"])


def _head(rows: list[Row]) -> list[str]:
    return [r"\toprule", *map(_row, rows), r"\midrule"]


def _body(part: Part) -> Iterator[str]:
    space = r" \addlinespace[2pt]" if _is_airy(part) else ""
    for row in part.rows:
        yield _row(row) + space
    yield r"\bottomrule"


def _row(row: Row) -> str:
    return " & ".join(map(written, row)) + r" \\"
