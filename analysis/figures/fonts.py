"""A font for each script, for PNG and PDF.

A browser finds one by itself. The converter takes the first that has a letter, bold or not, and may draw empty boxes
if a line needs two such fonts.
"""

import re

_ARABIC = "\u0600-\u06ff\u0750-\u077f\u08a0-\u08ff\ufb50-\ufdff\ufe70-\ufefc"
_CHINESE = "Noto Sans CJK SC, Noto Sans SC, PingFang SC, Microsoft YaHei, WenQuanYi Micro Hei, Droid Sans Fallback"
_FAMILIES = {
    _ARABIC: "Noto Sans Arabic, Geeza Pro, Segoe UI, DejaVu Sans",
    "\u0e00-\u0e7f": "Noto Sans Thai, Thonburi, Leelawadee UI",
    "\u1200-\u139f": "Noto Sans Ethiopic, Kefa, Ebrima",
    "\u2e80-\u9fff\uf900-\ufaff\uff00-\uffef": _CHINESE,
    "\uac00-\ud7af": f"Noto Sans CJK KR, Apple SD Gothic Neo, Malgun Gothic, {_CHINESE}",
}
# The converter changes the Latin letters' font as well, unless that font has the line's Arabic too.
_BESIDE_ARABIC = 'font-family="Arial, DejaVu Sans, sans-serif" font-stretch="condensed"'


def with_fonts(svg: str) -> str:
    return re.sub(r"<text ([^>]*)>([^<]+)", lambda found: _with_spans(*found.groups()), svg)


def _with_spans(attributes: str, words: str) -> str:
    if re.search(f"[{_ARABIC}]", words):
        attributes += f" {_BESIDE_ARABIC}"
    for letters, families in _FAMILIES.items():
        stretch = f"[{letters}](?:[ \u200c\u200d]*[{letters}])*"
        words = re.sub(
            stretch, rf'<tspan font-family="{families}, sans-serif" font-stretch="normal">\g<0></tspan>', words
        )
    return f"<text {attributes}>{words}"
