import codecs
import gzip
import re
import zlib
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property, partial
from io import BufferedReader, RawIOBase, TextIOWrapper
from typing import Any, BinaryIO

from django.utils.translation import gettext as _
from isal import igzip, isal_zlib

from extraction.encodings import bounded_lines, encoding_of
from papers.formats.values import without_colour

MAX_RECORD = 32_000_000  # Characters. A work with thousands of authors has a few million.
DAMAGE = (EOFError, zlib.error, gzip.BadGzipFile)

_HEAD = 256 * 1024
_BLOCK = 16 * 1024
_BLANK = "\ufeff \t\r\n\xa0\u3000"
_XML_ENCODING = re.compile(rb"""\s*<\?xml[^>]{1,100}?encoding=["']((?!utf-?16)[\w.-]+)""", re.I)


class Broken(Exception):
    """Nothing after this can be read. Its message names the cause."""


class _Unpacked(RawIOBase):
    """isal is three times as fast as zlib, but drops what it last unpacked when it meets damage."""

    def __init__(self, packed: BinaryIO) -> None:
        self._packed, self._done = packed, 0
        self._file: gzip.GzipFile = igzip.IGzipFile(fileobj=packed, mode="rb")  # type: ignore[no-untyped-call]

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            size = self._file.readinto1(buffer)
        except (*DAMAGE, isal_zlib.error):  # type: ignore[misc]
            if not isinstance(self._file, igzip.IGzipFile):
                raise
            self._packed.seek(0)
            self._file = gzip.GzipFile(fileobj=self._packed, mode="rb")
            self._file.seek(self._done)
            size = self._file.readinto1(buffer)
        self._done += size
        return size


class RecordFile:
    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream
        stream.seek(0)
        self._is_packed = stream.read(2) == b"\x1f\x8b"
        self.damage = ""  # It is set if the head already shows damage.
        self.ends_mid_line = False  # Known once `lines` has come to the end.
        self.head = self._read_head()

    @cached_property
    def opening(self) -> str:
        text = self.head.decode("utf-8" if self.head.isascii() else self._encoding, "replace")
        return without_colour(text).lstrip(_BLANK).replace("\r", "\n").replace("\xa0", " ")

    @cached_property
    def _encoding(self) -> str:
        declared = _XML_ENCODING.match(self.head)
        return encoding_of(self._intact_blocks(), declared[1].decode() if declared else None)

    @property
    def _errors(self) -> str:
        """Bad bytes are kept apart, so that they spoil only their own record. In UTF-16 they cannot be."""
        return "replace" if self._encoding.startswith("utf-16") else "surrogateescape"

    def binary(self) -> BinaryIO:
        """Return the content from its start."""
        self._stream.seek(0)
        return BufferedReader(_Unpacked(self._stream)) if self._is_packed else self._stream

    def lines(self) -> Iterator[tuple[int, str]]:
        """Yield the lines, numbered from 1. One that is too long is cut just past the limit."""
        encoding = self._encoding  # Detecting the encoding moves the stream, so it comes first.
        text = TextIOWrapper(self.binary(), encoding, self._errors)
        try:
            for number, line in enumerate(bounded_lines(text, MAX_RECORD), 1):
                self.ends_mid_line = not line.endswith("\n")
                yield number, line if len(line) > MAX_RECORD else line.lstrip("\ufeff").rstrip("\n\x1a")
        finally:
            with suppress(ValueError):  # Its owner may have closed it first.
                text.detach()

    def chunks(self) -> Iterator[str]:
        """Yield the text from the first character that is not blank. An empty chunk marks the end."""
        # Detecting the encoding moves the stream, so it comes first.
        blank, encoding = _BLANK, self._encoding
        for chunk in codecs.iterdecode(self._blocks(), encoding, self._errors):
            if chunk := chunk.lstrip(blank).rstrip("\x1a"):
                blank = ""
                yield chunk
        yield ""

    def _blocks(self) -> Iterator[bytes]:
        """Unlike `read`, `read1` hands over what it has unpacked before it meets damage."""
        stream = self.binary()
        return iter(partial(getattr(stream, "read1", stream.read), _BLOCK), b"")

    def _intact_blocks(self) -> Iterator[bytes]:
        with suppress(*DAMAGE):  # It is reported when the records are read.
            yield from self._blocks()

    def _read_head(self) -> bytes:
        head, blocks = b"", self._blocks()
        try:
            while len(head) < _HEAD and (block := next(blocks, b"")):
                head += block
        except DAMAGE as error:
            self.damage = damaged(error)
        return head


def damaged(error: Exception) -> str:
    if isinstance(error, EOFError):
        return _("the gzip file is cut short")
    return _("the gzip file is damaged: %(why)s") % {"why": error}


def too_large() -> str:
    return _("it is longer than %(limit)s characters") % {"limit": f"{MAX_RECORD:,}"}


def fault_in(text: str) -> str:
    """Return why a record's text cannot be used, or an empty string if it can."""
    if len(text) > MAX_RECORD:
        return too_large()
    if re.search("[\udc80-\udcff]", text):
        return _("it has bytes that are not in the encoding of the rest; save the file as UTF-8")
    return ""
