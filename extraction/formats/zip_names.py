"""Decodes the names in a zip file. Windows writes them in Big5 or GBK without saying so."""

import re
import struct
import zlib
from collections import Counter
from collections.abc import Iterator
from pathlib import PurePosixPath
from zipfile import ZipInfo

from extraction.encodings import encoding_of
from extraction.metadata.strings import tidy
from retrieval.chinese import to_simplified
from retrieval.tagging import dictionary_words

_NAMED_IN_UTF8 = 0x800  # A bit of a member's flags.
_UNICODE_PATH = 0x7075  # The extra field in which WinRAR and 7-Zip repeat the name (APPNOTE 4.6.9).
_ENOUGH_FOR_CHARDET = 16  # Different bytes beyond ASCII, which is about ten characters.
# Each matches only ASCII, and the punctuation and common characters of its encoding.
_EVERYDAY = {
    "cp950": re.compile(rb"(?:[\0-\x7f]|[\xa1-\xc5][\x40-\x7e\xa1-\xfe]|\xc6[\x40-\x7e])*+"),
    "gbk": re.compile(rb"(?:[\0-\x7f]|[\xa1-\xa3\xb0-\xd7][\xa1-\xfe])*+"),
}


def names_of(files: list[ZipInfo]) -> Iterator[str]:
    """No two come out the same, since a name is also the identity of a document in knowledge."""
    # `zipfile` has read these as code page 437.
    raw = {each: each.orig_filename.encode("cp437") for each in files if not each.flag_bits & _NAMED_IN_UTF8}
    encoding, seen = _encoding(b"\n".join(raw.values())), Counter[str]()
    for each in files:
        name = (_repeated(each, raw[each]) or _decoded(raw[each], encoding)) if each in raw else each.filename
        name = unique = tidy(name.replace("\\", "/"))
        while seen[unique]:
            seen[name] += 1
            suffix = PurePosixPath(name).suffix
            unique = f"{name.removesuffix(suffix)} ({seen[name]}){suffix}"
        seen[unique] += 1
        yield unique


def _repeated(member: ZipInfo, raw: bytes) -> str:
    header = struct.pack("<H", _UNICODE_PATH), struct.pack("<BI", 1, zlib.crc32(raw))
    found = re.search(b"(..)".join(map(re.escape, header)) + b"(.*)", member.extra, re.S)
    return found[2][: int.from_bytes(found[1], "little") - 5].decode(errors="replace") if found else ""


def _decoded(raw: bytes, encoding: str) -> str:
    try:
        return raw.decode(encoding)
    except UnicodeDecodeError:
        return raw.decode("cp437")  # It is the format's default, and keeps different names apart.


def _encoding(names: bytes) -> str:
    """One or two short names are too little for chardet, but seldom make common words in the wrong encoding."""
    guess = encoding_of(iter([names]))
    is_utf8 = guess == "utf-8" and "\ufffd" not in names.decode(errors="replace")
    if is_utf8 or len({byte for byte in names if byte > 0x7F}) >= _ENOUGH_FOR_CHARDET:
        return guess
    fitting = [encoding for encoding, pattern in _EVERYDAY.items() if pattern.fullmatch(names)]
    if len(fitting) < 2:
        return next(iter(fitting), guess)
    return min(
        fitting,
        key=lambda each: (len(dictionary_words(to_simplified(_decoded(names, each)))), each != guess),
    )
