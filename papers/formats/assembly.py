from collections.abc import Iterable, Sequence
from typing import Any

from django.utils.translation import gettext as _

from papers.formats.kinds import is_marked_retracted
from papers.formats.values import distinct, filled, line
from papers.identifiers import bare
from papers.records import BadRecord, Cited, Origin, Record

_ID_FIELDS = {"openalex_id": "openalex", "doi": "doi", "pmid": "pmid", "pmcid": "pmcid", "arxiv_id": "arxiv"}
_ARXIV_DOI = "10.48550/arxiv."
_LONGEST_ID = 300
_LONGEST_CITATION = 500  # Characters.


def work(
    origin: Origin,
    place: str,
    values: dict[str, Any],
    *,
    references: Iterable[str] = (),
    cited: Sequence[Cited] = (),
    related: Iterable[str] = (),
    updated: str = "",
) -> Record | BadRecord:
    """Ids in `values` may be in any spelling, and any value may be empty."""
    values = filled(values)
    ids = _bare_ids(values)
    if not ids and "title" not in values:
        return BadRecord(place, _("it has neither a title nor an id"))
    if is_marked_retracted(values.get("title", "")) and values.get("type") != ["retraction"]:
        values["is_retracted"] = True
    entries = tuple(Cited(distinct(each.ids), each.title[:_LONGEST_CITATION]) for each in cited)
    every_id = tuple(distinct([*references, *(found for each in entries for found in each.ids)]))
    entries = tuple(each for each in entries if any(each))
    return Record(origin, values, ids, every_id, tuple(distinct(related)), updated, cited=entries)


def _bare_ids(values: dict[str, Any]) -> tuple[str, ...]:
    """Return the ids, and respell them in `values` too."""
    ids = []
    for name, scheme in _ID_FIELDS.items():
        value = bare(scheme, line(values.pop(name))) if name in values else ""
        if value and len(value) <= _LONGEST_ID:
            values[name] = value
            ids.append(f"{scheme}:{value}")
            if value.startswith(_ARXIV_DOI):
                values.setdefault("arxiv_id", value.removeprefix(_ARXIV_DOI))
    return tuple(ids)


def ids_at(addresses: Iterable[str]) -> dict[str, str]:
    """Return the id fields that links to doi.org, PubMed, arXiv and OpenAlex give away."""
    hosts = {"doi.org/": "doi", "pubmed": "pmid", "arxiv.org/": "arxiv_id", "openalex.org/W": "openalex_id"}
    found: dict[str, str] = {}
    for address in addresses:
        for host, name in hosts.items():
            if host in address and (value := bare(_ID_FIELDS[name], address)):
                found.setdefault(name, value)
    return found
