from typing import Any

from papers.formats.openalex.entities import read_author, read_source
from papers.formats.openalex.works import read_work
from papers.formats.values import line, mapping
from papers.identifiers import bare
from papers.records import Item

_SIGNS_OF_A_WORK = ("authorships", "abstract_inverted_index", "primary_location", "publication_year")


def read_record(place: str, record: dict[str, Any]) -> Item | None:
    """Return None if it is not one of OpenAlex's works, authors or sources."""
    address = line(record.get("id") or mapping(record.get("ids")).get("openalex"))
    # Other formats have keys such as "A1" too.
    is_openalex = "openalex.org/" in address or "display_name" in record
    own_id = bare("openalex", address) if is_openalex else ""
    if own_id.startswith("A"):
        return read_author(own_id, record)
    if own_id.startswith("S"):
        return read_source(own_id, record)
    if own_id or any(sign in record for sign in _SIGNS_OF_A_WORK):
        return read_work(place, record)
    return None
