"""Sorted tables of `key<TAB>value` lines in a zip, cut into blocks so that a look-up unpacks only its own."""

import io
import zipfile
from bisect import bisect_right
from collections.abc import Iterator, Mapping
from pathlib import Path

_LINES_IN_BLOCK = 1000


def pack(path: Path, tables: Mapping[str, Mapping[str, str]]) -> None:
    with zipfile.ZipFile(path, "w") as archive:

        def add(name: str, text: str) -> None:
            # ZipInfo's fixed date makes the same data give the same bytes.
            archive.writestr(zipfile.ZipInfo(name), text, zipfile.ZIP_DEFLATED, compresslevel=9)

        for table, rows in tables.items():
            keys = sorted(rows)
            add(f"{table}/first_keys", "\n".join(keys[::_LINES_IN_BLOCK]))
            for number, start in enumerate(range(0, len(keys), _LINES_IN_BLOCK)):
                lines = "".join(f"{key}\t{rows[key]}\n" for key in keys[start : start + _LINES_IN_BLOCK])
                add(f"{table}/{number}", "\n" + lines)


class Packed:
    def __init__(self, path: Path) -> None:
        # In memory, since forked processes would share an open file's position.
        self._archive = zipfile.ZipFile(io.BytesIO(path.read_bytes()))
        self._blocks: dict[tuple[str, int], bytes] = {}
        self._first_keys = {
            name.partition("/")[0]: self._archive.read(name).decode().split("\n")
            for name in self._archive.namelist()
            if name.endswith("/first_keys")
        }

    def get(self, table: str, key: str) -> str:
        """The key's value, or an empty string."""
        block, needle = self._block(table, self._number(table, key)), f"\n{key}\t".encode()
        start = block.find(needle)
        return block[start + len(needle) : block.index(b"\n", start + 1)].decode() if start >= 0 else ""

    def starting(self, table: str, prefix: str) -> Iterator[tuple[str, str]]:
        for number in range(self._number(table, prefix), self._number(table, prefix + "\U0010ffff") + 1):
            for line in self._block(table, number).decode().strip("\n").split("\n"):
                if line.startswith(prefix):
                    key, _, value = line.partition("\t")
                    yield key, value

    def _number(self, table: str, key: str) -> int:
        return max(bisect_right(self._first_keys[table], key) - 1, 0)

    def _block(self, table: str, number: int) -> bytes:
        if (table, number) not in self._blocks:
            self._blocks[table, number] = self._archive.read(f"{table}/{number}")
        return self._blocks[table, number]
