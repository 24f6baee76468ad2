import re
from collections.abc import Iterator
from itertools import chain, islice, starmap, zip_longest

from django.utils.translation import gettext as _

from papers.formats.openalex.parts import PLACEHOLDERS
from papers.formats.source import RecordFile
from papers.identifiers import identifier
from papers.records import BadRecord, Collection, Deletion, Item, NotPapers

HEADER = re.compile(
    r"^(?=.{0,60}(?:merge.into.id|deleted.date))(?=.{0,60}\b(?:work.)?id\b)[\w\"' ]+(?:[,;\t][\w\"' ]*){1,9}$",
    re.M | re.I,
)

_COLLECTIONS = {"W": Collection.PAPERS, "A": Collection.AUTHORS, "S": Collection.SOURCES}
_OTHER_ENTITY = re.compile(r"(?:.*/)?[CFIPTV]\d+")
_SEPARATOR = re.compile("[,;\t]")


def read_deletions(source: RecordFile) -> Iterator[Item]:
    rows = _rows(source)
    first = list(islice(rows, 1))
    if first and _OTHER_ENTITY.fullmatch(first[0][1].get("id", "")):
        raise NotPapers(_("it lists ids of something other than works, authors or sources"))
    yield from starmap(_deletion, chain(first, rows))


def _rows(source: RecordFile) -> Iterator[tuple[str, dict[str, str]]]:
    columns: list[str] = []
    for number, text in source.lines():
        cells = [cell.strip(" \xa0\"'") for cell in _SEPARATOR.split(text[:1000])]
        if HEADER.match(text):
            columns = [cell.lower().replace(" ", "_") for cell in cells]
        elif columns and any(cells):
            yield f"line {number}", dict(zip_longest(columns, cells, fillvalue=""))


def _deletion(place: str, row: dict[str, str]) -> Item:
    stated, into = row.get("work_id") or row.get("id", ""), row.get("merge_into_id", "")
    gone, survivor = identifier("openalex", stated), identifier("openalex", into)
    letter = gone.partition(":")[2][:1]
    if not gone or ("merge_into_id" in row and survivor.partition(":")[2][:1] != letter):
        return BadRecord(place, _("it lacks an OpenAlex id"))
    if row.get("deleted_date") == "":  # Its id may have been cut short too, and be another work's.
        return BadRecord(place, _("it lacks its date"))
    return Deletion(gone, "" if survivor.endswith(PLACEHOLDERS) else survivor, _COLLECTIONS[letter])
