"""This package reads a file of records in any format, which it knows by the content."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from operator import itemgetter
from pathlib import Path
from typing import BinaryIO

from django.utils.translation import gettext as _

from papers.formats import bibtex, chinese, medline, ris
from papers.formats.json_records import LINE_OF_JSON, read_json
from papers.formats.openalex import deletions
from papers.formats.source import DAMAGE, Broken, RecordFile, damaged
from papers.formats.tagged import read_tagged
from papers.formats.xml_records import read_xml
from papers.records import BadRecord, Item, NotPapers, UnreadableFile

MAX_PDF_BYTES = 200_000_000

_PDF = re.compile(rb"(?:\xef\xbb\xbf)?\s*%PDF-")
_JSON = re.compile(r'(?://.*+\s*+)*+(?:\{\s*["}]|\[\s*(?:[{\[\]"]|null))')
_XML = re.compile(r"<[?!A-Za-z]")
_TEXT_FORMATS: list[tuple[re.Pattern[str], Callable[[RecordFile], Iterator[Item]]]] = [
    *((one.sign, partial(read_tagged, dialect=one)) for one in (ris.RIS, medline.MEDLINE, *chinese.DIALECTS)),
    (bibtex.SIGN, bibtex.read_bibtex),
    (deletions.HEADER, deletions.read_deletions),
    (LINE_OF_JSON, read_json),
]


def read(path: Path, stream: BinaryIO) -> Iterator[Item]:
    """Yield the file's items. Raises `NotPapers` or `UnreadableFile` before the first item, or not at all."""
    count = 0
    try:
        for item in _items(path, RecordFile(stream)):
            count += 1
            yield item
    except (Broken, *DAMAGE) as error:
        cause = str(error) if isinstance(error, Broken) else damaged(error)
        if not count:
            raise UnreadableFile(cause) from None
        yield BadRecord(f"after item {count}", _("%(cause)s; nothing after that was read") % {"cause": cause})


def _items(path: Path, source: RecordFile) -> Iterator[Item]:
    if _PDF.match(source.head):
        return _read_pdf(source, path.name)
    if _JSON.match(source.opening):
        return read_json(source)
    if _XML.match(source.opening):
        return read_xml(source, path.parent)
    if reader := _text_reader(source.opening):
        return reader(source)
    if source.damage:
        raise UnreadableFile(source.damage)
    if source.opening.startswith("```"):
        raise NotPapers(_("it is Markdown; remove the lines that begin with ```"))
    raise NotPapers(_("it is in no format that holds papers") if source.opening else _("it is empty"))


def _text_reader(opening: str) -> Callable[[RecordFile], Iterator[Item]] | None:
    """Prose may come first, so the format is the one whose sign comes soonest. An archive has NULs before it."""
    found = [(sign.start(), reader) for pattern, reader in _TEXT_FORMATS if (sign := pattern.search(opening))]
    start, reader = min(found, key=itemgetter(0), default=(0, None))
    return None if "\0" in opening[:start] or "```" in opening[:start] else reader


def _read_pdf(source: RecordFile, name: str) -> Iterator[Item]:
    from papers.formats.pdf import read_pdf

    body = source.binary().read(MAX_PDF_BYTES + 1)
    if len(body) > MAX_PDF_BYTES:
        raise UnreadableFile(_("the PDF is larger than %(limit)s MB") % {"limit": MAX_PDF_BYTES // 10**6})
    yield read_pdf(body, name)
