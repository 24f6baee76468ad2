import re
from typing import Any

from papers.formats import dates, names
from papers.formats.assembly import ids_at, work
from papers.formats.citation import keyword_list
from papers.formats.kinds import type_name, typed
from papers.formats.languages import language
from papers.formats.values import (
    distinct,
    integer,
    issns,
    licence,
    line,
    listed,
    mapping,
    objects,
    pages,
    plain,
    url,
)
from papers.identifiers import bare_doi, identifier
from papers.records import Cited, Item, Origin

_IDS = {"doi": "DOI", "pmid": "PMID", "pmcid": "PMCID", "arxiv_id": "arXiv"}
_CSL_KEYS = ("DOI", "PMID", "issued", "container-title", "citation-key")
_CROSSREF_KEYS = ("indexed", "deposited", "member", "is-referenced-by-count")
# Zotero keeps what it has no field for in the note, a variable a line.
_NOTED = re.compile(r"^(DOI|PMID|PMCID|arXiv|issued): ?(\S+)", re.M)
_HEADING = re.compile(r"^\s*<(?:jats:)?title>\s*(?:Abstract|Summary|摘要)\W{0,2}</(?:jats:)?title>", re.I)


def read_record(place: str, item: dict[str, Any]) -> Item | None:
    """Return None if the item is in neither format."""
    if "DOI" in item and (any(key in item for key in _CROSSREF_KEYS) or type(item.get("title")) is list):
        return _read_crossref(place, item)
    is_titled = "title" in item and (type_name(item.get("type")) or objects(item.get("author")))
    if is_titled or any(key in item for key in _CSL_KEYS):
        return _read_csl(place, item)
    return None


def _read_csl(place: str, item: dict[str, Any]) -> Item:
    note = item.get("note")
    item = dict(_NOTED.findall(note) if type(note) is str else ()) | item
    labels = (item.get("type"), item.get("genre"), item.get("status"))
    values = {
        **ids_at([url(item.get("URL"))]),
        **_shared(item),
        **typed(*labels),
        **{name: item[key] for name, key in _IDS.items() if item.get(key)},
        "keywords": keyword_list([text for text in listed(item.get("keyword")) if type(text) is str]),
        "subjects": distinct(map(plain, listed(item.get("categories")))),
        "access_license": licence(item.get("license")),
    }
    return work(Origin.CSL, place, values)


def _read_crossref(place: str, item: dict[str, Any]) -> Item:
    values = {
        **_shared(item),
        **typed(item.get("type"), *_retractions(item)),
        "doi": item["DOI"],
        "subjects": distinct(map(plain, listed(item.get("subject")))),
        "access_license": next(
            filter(None, (licence(one.get("URL")) for one in objects(item.get("license")))), ""
        ),
        "citation_count": integer(item.get("is-referenced-by-count")),
        "reference_count": integer(item.get("references-count", item.get("reference-count"))) or None,
    }
    subtitle = _first(item.get("subtitle"))
    if values["title"] and subtitle.lower() not in values["title"].lower():
        values["title"] = f"{values['title'].rstrip(':')}: {subtitle}"
    cited = list(map(_cited, objects(item.get("reference"))))
    updated = dates.timestamp(mapping(item.get("indexed") or item.get("deposited")).get("date-time"))
    return work(Origin.CROSSREF, place, values, cited=cited, updated=updated)


def _cited(entry: dict[str, Any]) -> Cited:
    title = entry.get("article-title") or entry.get("volume-title") or entry.get("unstructured")
    parts = (line(entry.get(name)) for name in ("author", "journal-title", "year", "volume", "first-page"))
    return Cited([identifier("doi", line(entry.get("DOI")))], plain(title) or ", ".join(filter(None, parts)))


def _retractions(item: dict[str, Any]) -> list[str]:
    """Return the labels of its retractions. A publisher may retract in place, and then the work is its own notice."""
    own = bare_doi(line(item["DOI"]))
    targets, notices = (
        {
            bare_doi(line(update.get("DOI")))
            for update in objects(item.get(key))
            if update.get("type") == "retraction"
        }
        for key in ("update-to", "updated-by")
    )
    return ["retraction"] if targets - {own} else ["retracted"] if targets or notices else []


def _shared(item: dict[str, Any]) -> dict[str, Any]:
    title, original = _first(item.get("title")), _first(item.get("original-title"))
    abstract = item.get("abstract")
    dated = (_date(item.get(key)) for key in ("issued", "published", "published-print", "published-online"))
    return {
        "title": title or original,
        "translated_title": original if title and original != title else "",
        "abstract": plain(_HEADING.sub("", abstract)) if type(abstract) is str else "",
        "author": list(filter(None, map(_author, listed(item.get("author"))))),
        "url": url(item.get("URL")),
        "language": language(item.get("language")),
        **dates.published(next(filter(None, dated), "")),
        "publication_publisher": plain(item.get("publisher")),
        "publication_venue_name_unified": _first(item.get("container-title") or item.get("event-title")),
        "publication_venue_issn": issns(item.get("ISSN")),
        "publication_venue_biblio_volume": line(item.get("volume")),
        "publication_venue_biblio_issue": line(item.get("issue")),
        "publication_venue_biblio_pages": pages(item.get("page")),
    }


def _first(value: object) -> str:
    return next(filter(None, map(plain, listed(value))), "")


def _date(value: object) -> str:
    if not isinstance(value, dict):
        return dates.date_in(value)
    parts = listed(value.get("date-parts"))
    start = parts[0] if parts and type(parts[0]) is list else parts
    return (dates.from_parts(*start[:3]) if start else "") or dates.date_in(
        value.get("raw") or value.get("literal")
    )


def _author(person: object) -> dict[str, str]:
    if not isinstance(person, dict):
        return names.author(names.display_name(person))
    parts = ("dropping-particle", "non-dropping-particle", "family")
    family = " ".join(filter(None, (line(person.get(part)) for part in parts)))
    name = names.from_parts(person["given"], family) if person.get("given") else names.display_name(family)
    return names.author(name or plain(person.get("literal") or person.get("name")), person.get("ORCID"))
