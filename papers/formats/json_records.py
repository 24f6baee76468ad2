import re
from collections.abc import Iterator
from itertools import chain, islice

from django.utils.translation import gettext as _

from papers.formats import csl, openalex
from papers.formats.json_values import Placed, json_values
from papers.formats.source import Broken, RecordFile
from papers.records import BadRecord, Item, NotPapers

_PATIENCE = 1000  # Values without one record among them, before the file is taken for something else.
_SIGNS = re.compile(r'openalex\.org\\?/[WAS]\d|"(?:DOI|issued|container-title|article-journal)"')
LINE_OF_JSON = re.compile(r'^\{".{0,5000}?(?:openalex\.org/[WAS]\d|"DOI")', re.M)


def read_json(source: RecordFile) -> Iterator[Item]:
    """Until a record shows that this is a file of records, what is wrong with it may be no fault."""
    values, held = json_values(source), list[Placed]()
    try:
        for placed in islice(values, _PATIENCE):
            held.append(placed)
            if _record(placed):
                break
        else:
            _refuse(held)
    except Broken:
        if source.damage or _SIGNS.search(source.opening):
            raise
        raise NotPapers(_("it is in no format that holds papers")) from None
    for placed in chain(held, values):
        yield placed if isinstance(placed, BadRecord) else _record(placed) or _stranger(placed[0])


def _refuse(held: list[Placed]) -> None:
    """An empty list or page is no fault."""
    if held and all(isinstance(placed, BadRecord) for placed in held):
        raise Broken(next(placed.cause for placed in held if isinstance(placed, BadRecord)))
    if held:
        raise NotPapers(_("it is JSON, but holds no records of OpenAlex, Crossref or CSL"))


def _record(placed: Placed) -> Item | None:
    if isinstance(placed, BadRecord) or type(placed[1]) is not dict:
        return None
    return openalex.read_record(*placed) or csl.read_record(*placed)


def _stranger(place: str) -> BadRecord:
    return BadRecord(place, _("it is not a record of OpenAlex, Crossref or CSL"))
