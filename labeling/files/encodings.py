"""Turn bytes into text: in the encoding that the user named, or else the one that chardet finds."""

import codecs
import io
import re
from collections import Counter
from pathlib import Path
from typing import IO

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
BYTE_ORDER_MARK = "\ufeff"
# Without Latin-1 among them, chardet takes English with a few accents in Windows-1252 for DOS Latin.
_CANDIDATES = [*ENCODINGS, "ascii", "iso8859-1", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"]
_MENU_NAMES = {"ascii": "utf-8", "iso8859-1": "cp1252", "big5hkscs": "cp950"}  # where chardet has its own
_SAMPLE_BYTES = 200_000  # All that chardet reads.
_LINE_BYTES = 1000
_PIECE_BYTES = 1 << 20
_EXAMPLES = 5
_SAVE_AGAIN = "Correct that line, or save the file again as UTF-8."
_CHOOSE_AGAIN = "Choose its encoding (--encoding), correct that line, or save the file again as UTF-8."


def decode(data: bytes, name: str) -> str:
    """The text of a small file that is read whole. `name` is for the error."""
    file = io.BytesIO(data)
    encoding = _detect(_sample(file))
    _check_every_byte(file, encoding, name, _SAVE_AGAIN)
    return data.decode(encoding).removeprefix(BYTE_ORDER_MARK)


def choose_encoding(path: Path, name: str, named: str, notes: Notes) -> str:
    """The encoding to read a file of any size in. `named` is the user's choice, or empty."""
    with path.open("rb") as file:
        sample = _sample(file)
        encoding = _codec_name(named) if named else _detect(sample)
        _check_every_byte(file, encoding, name, _CHOOSE_AGAIN)
    notes.encodings[encoding] = None
    if encoding != "utf-8":
        words = _telling_words(sample.decode(encoding, "ignore"))
        examples = f": {listed(words)}" if words else ""
        notes.warn(f"{name} was read as {encoding}{examples}. If that is wrong, choose its encoding.")
    return encoding


def _codec_name(named: str) -> str:
    try:
        b"ab".decode(named, "ignore")  # Unlike a look-up, this also refuses codecs that give no text, such as zip.
    except (LookupError, ValueError):
        raise UserError(f"There is no encoding {named!r}. Usual ones are: {', '.join(ENCODINGS)}.") from None
    return codecs.lookup(named).name


def _sample(file: IO[bytes]) -> bytes:
    """The first line, and the lines that are more than plain ASCII, however far in. Empty if there are none."""
    start = file.read(_SAMPLE_BYTES)
    if b"\0" in start[:_LINE_BYTES]:  # UTF-16 and UTF-32 cannot be cut into lines as bytes.
        return start
    file.seek(0)
    sample = bytearray(file.readline(_LINE_BYTES))
    if sample[:1].isalpha():
        sample.insert(0, ord("\n"))  # Otherwise chardet takes a header `BMI` for the start of a picture.
    while len(sample) < _SAMPLE_BYTES and (line := file.readline(_LINE_BYTES)):
        # A long line comes in parts, and in Shift JIS the second half of a character can look like ASCII.
        may_end_a_character = sample[-1] > 127
        if may_end_a_character or not line.isascii():
            sample += line
    return b"" if sample.isascii() else bytes(sample)


def _detect(sample: bytes) -> str:
    import chardet

    found = chardet.detect(sample, include_encodings=_CANDIDATES, compat_names=False)["encoding"]
    # chardet names none for what looks binary to it, as text with many control characters does.
    if found is None or _is_damaged_utf8(sample):
        return "utf-8"
    return _MENU_NAMES.get(found, found)


def _is_damaged_utf8(sample: bytes) -> bool:
    """Such a file must be refused at its stray bytes. An older encoding would take them, and garble all the rest."""
    text = sample.decode("utf-8", "replace")
    beyond_ascii = len(text) - len(text.encode("ascii", "ignore"))
    stray = text.count("\N{REPLACEMENT CHARACTER}")
    return 0 < stray <= beyond_ascii / 2 and "\0" not in text


def _check_every_byte(file: IO[bytes], encoding: str, name: str, remedy: str) -> None:
    file.seek(0)
    decoder = codecs.getincrementaldecoder(encoding)()
    line = 1
    try:
        while piece := file.read(_PIECE_BYTES):
            line += decoder.decode(piece).count("\n")
        decoder.decode(b"", final=True)
    except UnicodeError as error:
        if isinstance(error, UnicodeDecodeError):
            line += error.object[: error.start].decode(encoding, "ignore").count("\n")
        raise UserError(f"{name}, line {line}: this is not valid {encoding}. {remedy}") from None


def _telling_words(text: str) -> list[str]:
    """The words with the rarest characters beyond ASCII. Related encodings agree on the common ones."""
    words = [word for word in re.split(r'[\s,;|"\0\ufeff]+', text) if not word.isascii()]
    counts = Counter("".join(words))

    def rarest_count(word: str) -> int:
        return min(counts[character] for character in word if not character.isascii())

    return sorted(dict.fromkeys(words), key=rarest_count)[:_EXAMPLES]
