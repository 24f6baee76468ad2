"""This module reads a reply's body, within a limit on its size both as sent and once decompressed."""

import asyncio
import zlib
from collections.abc import Awaitable, Callable

import brotli
from aiohttp import ClientResponse

from extraction.failures import PageFailure
from extraction.formats.table import format_of_content, format_of_type

MAX_BYTES = 10_000_000
MAX_FILE_BYTES = 50_000_000  # For a PDF, an office file or an archive.
MAX_ENCODINGS = 3
MAX_GZIP_MEMBERS = 100
ACCEPT_ENCODING = "gzip, deflate, br"

_GZIP_MAGIC = b"\x1f\x8b"


async def read_body(response: ClientResponse, make_room: Callable[[], Awaitable[object]]) -> bytes:
    """Await `make_room` once before holding more than `MAX_BYTES`, which only a binary file may."""
    encodings = ",".join(response.headers.getall("Content-Encoding", ()))
    try:  # A binary file names itself in its first bytes, whatever its label.
        received = bytearray(await response.content.readexactly(1024))
    except asyncio.IncompleteReadError as short:
        received = bytearray(short.partial)
    labelled = format_of_type(response.content_type) if encodings else None
    is_file = bool(format_of_content(bytes(received)) or (labelled and labelled.signature))
    limit = MAX_FILE_BYTES if is_file else MAX_BYTES
    _check_size(response.content_length or 0, limit)
    if has_room := is_file and bool(encodings):
        await make_room()
    async for chunk in response.content.iter_any():
        received += chunk
        _check_size(len(received), limit)
        if len(received) > MAX_BYTES and not has_room:
            has_room = True
            await make_room()
    if encodings:
        return await asyncio.to_thread(_decompressed, bytes(received), encodings, limit)
    return bytes(received)


def _check_size(size: int, limit: int) -> None:
    if size > limit:
        raise PageFailure("too_large", megabytes=limit // 1_000_000)


def _decompressed(body: bytes, encodings: str, limit: int) -> bytes:
    names = [name.strip() for name in encodings.lower().split(",")]
    if len(names) > MAX_ENCODINGS or not {"zstd", "compress"}.isdisjoint(names):
        raise PageFailure("bad_reply")
    try:
        for name in reversed(names):
            # Browsers pass over labels that name no compression, such as "none" and "utf-8".
            if body and name in _DECODERS:
                body = _DECODERS[name](body, limit)
    except (zlib.error, brotli.error):
        raise PageFailure("bad_reply") from None
    return body


def _gunzip(data: bytes, limit: int) -> bytes:
    body = b""
    for _ in range(MAX_GZIP_MEMBERS):
        body, data = _inflate_onto(body, data, zlib.MAX_WBITS | 16, limit)
        if not data.startswith(_GZIP_MAGIC):
            return body
    raise PageFailure("bad_reply")


def _inflate(data: bytes, limit: int) -> bytes:
    # Servers send "deflate" both with and without zlib's header.
    has_header = data[0] & 0x0F == 8 and int.from_bytes(data[:2]) % 31 == 0
    return _inflate_onto(b"", data, zlib.MAX_WBITS if has_header else -zlib.MAX_WBITS, limit)[0]


def _inflate_onto(body: bytes, data: bytes, window: int, limit: int) -> tuple[bytes, bytes]:
    """Return the extended body, and the data that follows the stream."""
    stream = zlib.decompressobj(window)
    body += stream.decompress(data, limit + 1 - len(body))
    _check_size(len(body), limit)
    if not stream.eof:
        raise PageFailure("bad_reply")
    return body, stream.unused_data


def _unbrotli(data: bytes, limit: int) -> bytes:
    stream = brotli.Decompressor()
    body = bytearray()
    # The limit is only a hint, which the output may overshoot by as much again, so take small steps.
    while piece := stream.process(data, output_buffer_limit=1 << 18):
        body += piece
        _check_size(len(body), limit)
        data = b""
        if stream.is_finished():
            break
    if not stream.is_finished():
        raise PageFailure("bad_reply")
    return bytes(body)


_DECODERS = {"gzip": _gunzip, "x-gzip": _gunzip, "deflate": _inflate, "br": _unbrotli}
