"""Each letter as LaTeX that pdflatex, XeLaTeX and LuaLaTeX all take, and how much room it needs."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

_COMMANDS = {c: f"\\{c}" for c in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "`": r"\textasciigrave{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    # At the start of a row, these would be read as part of the line break before them.
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
    "−": "$-$",
    "≤": r"$\leq$",
    "≥": r"$\geq$",
    "≈": r"$\approx$",
    "≠": r"$\neq$",
    "∞": r"$\infty$",
    "′": "$'$",
    "‐": "-",
    "‑": "-",
    "ʻ": "‘",
    "ʿ": "‘",
    "ʼ": "’",
    "ʾ": "’",
    # Latin letters that pdflatex's usual fonts lack.
    "ħ": r"$\hbar$",
    "Ħ": r"\mbox{\rlap{\raisebox{0.5em}{\rule{0.78em}{0.04em}}}H}",
    "ə": r"\rotatebox[origin=c]{180}{e}",
    "ǝ": r"\rotatebox[origin=c]{180}{e}",
    "Ə": r"\resizebox{!}{0.7em}{\rotatebox[origin=c]{180}{e}}",
    "ɔ": r"\rotatebox[origin=c]{180}{c}",
    "Ɔ": r"\rotatebox[origin=c]{180}{C}",
    "ɛ": r"$\varepsilon$",
    "Ɛ": r"\reflectbox{3}",
}
_SYMBOLS = {"α": "alpha", "β": "beta", "Δ": "Delta", "κ": "kappa", "λ": "lambda", "μ": "mu", "π": "pi", "ρ": "rho"}
_SYMBOLS |= {"σ": "sigma", "τ": "tau", "χ": "chi"}
_AS_THEY_ARE = "ßæÆœŒøØłŁı¡¿¢£¤¥€₦₫₱₩§¶©®™ªº°±×÷¹²³¼½¾µ·•…‰†‡№←→↑↓–—‘’“”"
_ONLY_IN_T1 = '"«»‹›„‚đĐðÐþÞŋŊąĄęĘįĮųŲǫǪ'
_ONLY_IN_T5 = re.compile("[\u1ea0-\u1ef9ơƠưƯ]")  # Vietnamese
_DOT_BELOW_ONLY = "ạẠẹẸịỊọỌụỤ"  # Yoruba and Igbo have these too, and they need no Vietnamese font.
_ABOVE = dict(zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c", "`'^~=u.\"rHv", strict=True))
_BELOW = {"\u0323": "d", "\u0326": "textcommabelow", "\u0327": "c", "\u0331": "b", "\u0332": "b"}
# In ems, at or a little over those of Computer Modern at 8 pt, which is wider than most text fonts.
_WIDTHS = {
    letter: width
    for letters, width in {
        " ": 0.36,
        "ijlı.,:;!'[]|‘’": 0.32,
        "frstI()-": 0.42,
        "0123456789acegoz*/$?–“”": 0.535,
        "bdhknpquvxyJS": 0.6,
        "w": 0.77,
        "mMW—…‰№æÆœŒ™←→∞": 1.1,
    }.items()
    for letter in letters
}


class Letter(NamedTuple):
    latex: str
    width: float  # in ems
    is_foreign: bool = False  # pdflatex cannot set it


def letters(word: str) -> list[Letter]:
    """A letter keeps its accents. A lone Greek letter is a statistic's symbol."""
    clusters: list[str] = []
    for character in unicodedata.normalize("NFC", word):
        category = unicodedata.category(character)
        if category == "Cf" and not (clusters and _letter(clusters[-1]).is_foreign):
            continue  # It is invisible, and matters only where letters join.
        if clusters and (category == "Cf" or category.startswith("M")):
            clusters[-1] += character
        else:
            clusters.append(character)
    is_greek = len(re.findall("[\u0370-\u03ff\u1f00-\u1fff]", word)) > 1
    return [Letter(f"$\\{_SYMBOLS[c]}$", 0.9) if c in _SYMBOLS and not is_greek else _letter(c) for c in clusters]


@lru_cache(maxsize=4096)
def _letter(cluster: str) -> Letter:
    base, *marks = list(unicodedata.normalize("NFD", cluster))
    width = _WIDTHS.get(base, 0.89)
    if cluster in _COMMANDS:
        return Letter(_COMMANDS[cluster], width)
    if cluster in _ONLY_IN_T1:
        return Letter(rf"\TrigpointLetter{{T1}}{{{cluster}}}", width)
    if cluster.isascii() or cluster in _AS_THEY_ARE:
        return Letter(cluster, width)
    if _ONLY_IN_T5.fullmatch(cluster) and cluster not in _DOT_BELOW_ONLY:
        return Letter(rf"\TrigpointLetter{{T5}}{{{cluster}}}", width)
    if marks and base.isalpha() and (base.isascii() or base in "æÆøØ") and set(marks) <= {*_ABOVE, *_BELOW}:
        return Letter(_accented(base, marks), width)
    plain = unicodedata.normalize("NFKC", cluster)
    if unicodedata.category(base) in ("Ll", "Lu", "Lt") and plain.isascii():  # such as the ligature ﬁ
        return Letter(plain, 0.89 * len(plain))
    return Letter(cluster, 1.05 if unicodedata.east_asian_width(base) in "WF" else 0.8, is_foreign=True)


def _accented(base: str, marks: list[str]) -> str:
    above = [_ABOVE[mark] for mark in marks if mark in _ABOVE]
    written = f"\\{base}" if above and base in "ij" else base  # without its dot
    if above:
        written = f"\\{above[0]}{{{written}}}"
    for accent in above[1:]:  # TeX puts only one accent on a letter, so a second is raised over it.
        lift = "0.45em" if base.isupper() else "0.2em"
        written = rf"\mbox{{\ooalign{{{written}\cr\hfil\raisebox{{{lift}}}{{\{accent}{{}}}}\hfil}}}}"
    for accent in (_BELOW[mark] for mark in marks if mark in _BELOW):
        written = f"\\{accent}{{{written}}}"
    return written
