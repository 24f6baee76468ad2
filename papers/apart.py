"""This module reads a PDF in a process of its own, since a bad one can crash or hang the native code that parses it."""

import asyncio
from functools import cache, partial
from pathlib import Path

from django.conf import settings

from extraction.failures import PageFailure
from extraction.pool import Pool
from papers.formats import read
from papers.records import Item, UnreadableFile

_MOST_SECONDS = 600  # An import has the lowest priority, so most of this may be spent waiting.
_CAUSES = {"too_complex": "the PDF took too much time or memory to read"}


def is_pdf(path: Path) -> bool:
    with path.open("rb") as stream:
        return stream.read(1024).removeprefix(b"\xef\xbb\xbf").lstrip().startswith(b"%PDF-")


def read_apart(path: Path) -> list[Item]:
    """Return the PDF's items, or raise `UnreadableFile`."""
    try:
        outcome = asyncio.run(_pool().run(partial(_read, path.absolute()), organisation_id=0))
    except PageFailure as failure:
        raise UnreadableFile(_CAUSES.get(failure.code, "the PDF crashed its reader")) from None
    if isinstance(outcome, UnreadableFile):
        raise outcome
    return outcome


@cache
def _pool() -> Pool:
    return Pool(f"{__name__}:{_read.__name__}", size=1, seconds=_MOST_SECONDS)


def _read(path: Path) -> list[Item] | UnreadableFile:
    if not settings.configured:
        settings.configure(USE_I18N=False)  # Readers need no more of Django than their messages.
    try:
        with path.open("rb") as stream:
            return list(read(path, stream))
    except UnreadableFile as error:
        return error
