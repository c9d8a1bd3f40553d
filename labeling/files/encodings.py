"""Work out a text file's encoding, or say why it cannot be known."""

import codecs
import re
from collections.abc import Iterator
from pathlib import Path

from labeling.errors import UserError
from labeling.files.input_table import Notes
from labeling.wording import listed

ENCODINGS = {
    "utf-8": "UTF-8",
    "utf-16": "UTF-16",
    "cp1252": "Western, Windows",
    "mac-roman": "Western, Mac",
    "cp850": "Western, DOS",
    "cp1250": "Central European",
    "cp1251": "Cyrillic",
    "cp1253": "Greek",
    "cp1254": "Turkish",
    "cp1255": "Hebrew",
    "cp1256": "Arabic",
    "cp1257": "Baltic",
    "cp1258": "Vietnamese",
    "cp874": "Thai",
    "cp932": "Japanese",
    "gb18030": "Chinese, simplified",
    "cp950": "Chinese, traditional",
    "cp949": "Korean",
}
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8",
}
_PIECE = 1 << 20
_WORD = re.compile(rb"[A-Za-z]{0,20}[\x80-\xff][A-Za-z\x80-\xff]{0,60}")
_LOWER, _UPPER = "àáâãäåæçèéêëìíîïñòóôõöøùúûüœšžß", "ÀÁÂÃÄÅÆÇÈÉÊËÌÍÎÏÑÒÓÔÕÖØÙÚÛÜŒŠŽ"
_ACCENTED = _LOWER + _UPPER
_LETTER = f"A-Za-z{_ACCENTED}"
_PUNCTUATION = "‘’“”„«»–—…•·´\xa0\xad"
_SIGNS = "€£¥¢°±×÷½¼¾²³µ©®™§¿¡ºª"
# What another encoding's bytes look like when they are read as Western ones.
_NOT_WESTERN = re.compile(
    "|".join(
        [
            f"[^{_LETTER}{_PUNCTUATION}{_SIGNS}]",
            f"[{_ACCENTED}]{{3}}|[{_SIGNS}]{{2}}",
            f"[a-z{_LOWER}][{_UPPER}]|[A-Z][{_UPPER}][a-z]",  # a capital inside a word
            f"[{_LETTER}][{_SIGNS}„][{_LETTER}]|[a-z]{{2}}[£¥¢±÷¼¾§¿¡³„]",  # a sign inside or after a word
            f"[€£¥¢±×÷½¼¾²³§][{_ACCENTED}]|[£¥¢±÷¼¾²³][a-z]{{3}}",  # or before one
            f"^[^A-Za-z]*[{_ACCENTED}][^A-Za-z]*[{_ACCENTED}{_SIGNS}][^A-Za-z]*$|^[^A-Za-z]{{4,}}$",  # no plain letter
            "[šžŠŽ]|ì[a-z]|õ(?!e)|ñ(?![aeiouáéíóú])|œ(?![uid])|[øù][áí]|èn[íý]",  # Central European, misread
        ]
    )
)


def choose_encoding(path: Path, name: str, chosen: str, notes: Notes) -> str:
    """A file that marks itself as Unicode, or is valid UTF-8, is read so whatever the user chose for a set of files."""
    if chosen:
        try:
            b"ab".decode(chosen, "ignore")
        except (LookupError, ValueError):
            raise UserError(f"There is no encoding {chosen!r}. Usual ones are: {', '.join(ENCODINGS)}.") from None
    with path.open("rb") as file:
        head = file.read(4096)
    marked = next((encoding for mark, encoding in _MARKS.items() if head.startswith(mark)), "")
    if not marked and head.count(0) > len(head) / 8:
        even, odd = head[::2].count(0), head[1::2].count(0)
        if min(even, odd) > max(even, odd) / 4:
            raise UserError(f"{name} is not a table of text. Save it as CSV, xlsx, JSON, JSONL or Parquet.")
        marked = "utf-16-le" if odd > even else "utf-16-be"
    if not marked and not _bad_line(path, "utf-8"):
        return "utf-8"
    encoding = marked or chosen or _guess(path, name, notes)
    if line := _bad_line(path, encoding):
        raise UserError(
            f"{name}, line {line}: this is not valid {encoding}, so the file is damaged or mixes encodings. "
            "Correct that line, or save the file again as UTF-8."
        )
    return encoding


def _pieces(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        while piece := file.read(_PIECE):
            yield piece


def _bad_line(path: Path, encoding: str) -> int:
    decoder = codecs.getincrementaldecoder(encoding)()
    done = 0
    try:
        for piece in _pieces(path):
            decoder.decode(piece)
            done += 1
        decoder.decode(b"", final=True)
    except UnicodeError as error:
        before = sum(piece.count(b"\n") for piece, _ in zip(_pieces(path), range(done), strict=False))
        return 1 + before + getattr(error, "object", b"")[: getattr(error, "start", 0)].count(b"\n")
    return 0


def _guess(path: Path, name: str, notes: Notes) -> str:
    lines: list[bytes] = []
    for piece in _pieces(path):
        lines += [line for line in piece.splitlines() if not line.isascii()]
        if sum(map(len, lines)) > _PIECE:
            break
    sample = b"\n".join(lines)
    words = list(dict.fromkeys(_WORD.findall(sample)))
    as_utf8 = [text for word in words if (text := _read(word, "utf-8"))]
    if len(as_utf8) * 2 >= len(words) or any(re.search("[A-Za-z][À-ÿ’–—]|[À-ÿ][a-z]", text) for text in as_utf8):
        return "utf-8"
    western = [encoding for encoding in ("cp1252", "mac-roman", "cp850") if _is_western(words, encoding)]
    # A word or two may fit a rare encoding by chance.
    is_clear = western[:1] == ["cp1252"] or (len(western) == 1 and len(re.findall(rb"[a-z]{2,}", b" ".join(words))) > 2)
    encoding = western[0] if is_clear else _by_language(sample)
    if not encoding:
        word = max(words[:20], key=len)
        readings = {text: other for other in reversed(ENCODINGS) if other != "utf-16" and (text := _read(word, other))}
        raise UserError(
            f"{name} is not UTF-8, and its encoding is unclear. Choose the one that reads right (--encoding), "
            "or save the file as CSV UTF-8: " + "; ".join(f"{e} gives {t!r}" for t, e in reversed(readings.items()))
        )
    examples = listed(word.decode(encoding, "ignore") for word in words[:5])
    notes.warn(f"{name} is not UTF-8. It was read as {encoding}: {examples}. If that is wrong, choose its encoding.")
    return encoding


def _read(word: bytes, encoding: str) -> str:
    try:
        return word.decode(encoding)
    except UnicodeError:
        return ""


def _is_western(words: list[bytes], encoding: str) -> bool:
    """Statistical detectors need much text and often miss a lone `Zürich`, so Western spelling is checked by rule."""
    texts = [_read(word, encoding) for word in words]
    return all(texts) and sum(1 for text in texts if _NOT_WESTERN.search(text)) <= len(words) // 10


def _by_language(sample: bytes) -> str:
    """The one encoding that turns a good deal of text into a known language, if there is one."""
    from charset_normalizer import from_bytes

    if len(re.findall(rb"[\x80-\xff]", sample[:100_000])) < 200:
        return ""
    candidates = [codecs.lookup(encoding).name.replace("-", "_") for encoding in ENCODINGS]
    matches = [match for match in from_bytes(sample, cp_isolation=candidates) if match.chaos < 0.1]
    matches.sort(key=lambda match: -match.coherence)
    if not matches or matches[0].coherence < 0.3 or (matches[1:] and matches[0].coherence - matches[1].coherence < 0.1):
        return ""
    return matches[0].encoding
