"""This module reads and writes the container of old Office files (MS-CFB). olefile cannot write a stream of another
size.
"""

import struct
from io import BytesIO

from olefile import OleFileIO

from extraction.document import Unreadable

SIGNATURE = b"\xd0\xcf\x11\xe0"

_SECTOR = 4096  # Bytes, in version 4. A stream of at least one sector needs no mini stream.
_FREE = 0xFFFFFFFF
_END_OF_CHAIN = 0xFFFFFFFE
_TABLE_SECTOR = 0xFFFFFFFD
_TABLE_SECTORS_IN_HEADER = 109


class CompoundFile:
    def __init__(self, body: bytes) -> None:
        try:
            self._file = OleFileIO(BytesIO(body))
        except (OSError, ValueError, struct.error):
            raise Unreadable("damaged_file") from None

    def has(self, name: str) -> bool:
        return bool(self._file.exists(name))

    def stream(self, name: str) -> bytes:
        """Raise `Unreadable` if it is missing or cut short."""
        try:
            content: bytes = self._file.openstream(name).read()
        except OSError:
            raise Unreadable("damaged_file") from None
        if len(content) < self._file.get_size(name):
            raise Unreadable("damaged_file")
        return content


def packed(streams: dict[str, bytes]) -> bytes:
    """Return a compound file of a few streams: the directory, then each stream, then the table of sectors."""
    chain, entries, contents = [_END_OF_CHAIN], [_entry("Root Entry", 5, child=1)], []
    names = sorted(streams, key=lambda name: (len(name), name.upper()))
    for number, name in enumerate(names, 1):
        content, first = streams[name], len(chain)
        contents.append(content + bytes(_SECTOR - len(content) % _SECTOR))
        following = number + 1 if number < len(names) else _FREE
        entries.append(_entry(name, 2, right=following, start=first, size=len(contents[-1])))
        chain += [*range(first + 1, first + len(contents[-1]) // _SECTOR), _END_OF_CHAIN]
    tables = range(len(chain), len(chain) + len(chain) // (_SECTOR // 4 - 1) + 1)
    chain += [_TABLE_SECTOR] * len(tables)
    chain += [_FREE] * (len(tables) * _SECTOR // 4 - len(chain))
    header = SIGNATURE + b"\xa1\xb1\x1a\xe1" + struct.pack("<16x5H6x", 0x3E, 4, 0xFFFE, 12, 6)
    header += struct.pack("<9I", 1, len(tables), 0, 0, _SECTOR, _END_OF_CHAIN, 0, _END_OF_CHAIN, 0)
    header += struct.pack("<109I", *tables, *[_FREE] * (_TABLE_SECTORS_IN_HEADER - len(tables)))
    entries += [_entry("", 0, start=0)] * (_SECTOR // 128 - len(entries))
    return b"".join(
        [header.ljust(_SECTOR, b"\0"), *entries, *contents, struct.pack(f"<{len(chain)}I", *chain)]
    )


def _entry(
    name: str, kind: int, *, right: int = _FREE, child: int = _FREE, start: int = _END_OF_CHAIN, size: int = 0
) -> bytes:
    spelt = f"{name}\0".encode("utf-16-le") if name else b""
    return struct.pack(
        "<64sHBB3I36xIQ", spelt, len(spelt), kind, bool(kind), _FREE, right, child, start, size
    )
