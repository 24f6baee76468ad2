"""A body is a record as it is stored, with the keys by which its work's other records are found."""

from hashlib import blake2b, sha256
from typing import Any, NotRequired, TypedDict

import orjson

from papers.entities.tallies import linking_keys
from papers.matching.traits import ID_SCHEMES
from papers.matching.words import family_name, plain_words
from papers.records import Collection, Deletion, Origin, Record
from retrieval.chinese import fold
from retrieval.wording import words_in

# These sort after any date, so that no version of a record can undo them.
_DELETED = "~deleted"
_MERGED = "~merged"
_LONGEST_KEY = 320
_SHORT_TITLE = 24  # Bytes. A shorter title does not name a work by itself.
_TRUST = {origin.value: -place for place, origin in enumerate(Origin)}
_STRENGTH = {
    scheme: place
    for place, scheme in enumerate(("doi", "text", *ID_SCHEMES[1:], "title", "orcid", "issn", "name"))
}
_PLACE = (
    *(
        f"publication_venue_{part}"
        for part in ("name_unified", "biblio_volume", "biblio_issue", "biblio_pages")
    ),
    "publication_published_date",
)


class Body(TypedDict):
    origin: str
    updated: str
    keys: list[str]
    values: dict[str, Any]  # Empty for a deletion.
    references: list[str]
    related: list[str]
    text: NotRequired[tuple[int, str]]  # Its full text's length and doc_id.
    cited: NotRequired[list[tuple[list[str], str]]]  # The ids and title of each entry in its references.


def body_of(item: Record | Deletion) -> Body:
    if isinstance(item, Deletion):
        updated, keys = (_MERGED, [item.id, item.merged_into]) if item.merged_into else (_DELETED, [item.id])
        return Body(origin=Origin.OPENALEX, updated=updated, keys=keys, values={}, references=[], related=[])
    body = Body(
        origin=item.origin,
        updated=item.updated,
        keys=[key for key in dict.fromkeys(item.ids) if len(key) <= _LONGEST_KEY],
        values=dict(item.values),
        references=list(item.references),
        related=list(item.related),
    )
    if item.collection is Collection.PAPERS and (key := _title_key(body)):
        body["keys"].append(key)
    if item.collection is not Collection.PAPERS:
        body["keys"] += linking_keys(item.collection, body["values"])
    if item.cited:
        body["cited"] = [(list(ids), title) for ids, title in item.cited]
    if item.full_text:
        body["text"] = len(item.full_text.markdown), doc_id_of(item.full_text.markdown)
        body["keys"].append(f"text:{body['text'][1]}")
    return body


def encoded(body: Body) -> bytes:
    return orjson.dumps(body, option=orjson.OPT_SORT_KEYS)


def decoded(stored: bytes | memoryview) -> Body:
    body: Body = orjson.loads(stored)
    return body


def identity_of(body: Body, stored: bytes) -> str:
    own = body["keys"][0] if body["keys"] and body["origin"] == Origin.OPENALEX else ""
    if own.startswith("openalex:"):
        return own
    if "cited" in body:  # Left out, so that a record which was stored without it is known again.
        stored = orjson.dumps({k: v for k, v in body.items() if k != "cited"}, option=orjson.OPT_SORT_KEYS)
    return _digest(stored)


def doc_id_of(text: str) -> str:
    return sha256(text.encode()).hexdigest()


def scheme_of(key: str) -> str:
    return key.partition(":")[0]


def strength_of(key: str) -> int:
    """The lower the number, the more surely the key names one work."""
    return _STRENGTH.get(scheme_of(key), len(_STRENGTH))


def names_of(body: Body) -> list[str]:
    """Return the keys by which a caller may ask for it: its ids or, if it has none, its title's key."""
    keys = [key for key in body["keys"] if not key.startswith("text:")]
    return [key for key in keys if not key.startswith("title:")] or keys


def trust_in(body: Body, *, is_current: bool = True) -> tuple[int, str, bool, int, int, bytes]:
    """Rank the records of a work. The fuller of equals wins, and then either, but always the same one."""
    stored = encoded(body)
    return _TRUST[body["origin"]], body["updated"], is_current, body.get("text", [0])[0], len(stored), stored


def twin_key(body: Body) -> str:
    """Records with the same twin key are always of one work. The key also names a work that has no id to itself."""
    values, keys = body["values"], [key for key in body["keys"] if not key.startswith("text:")]
    author = values["author"][0]["name"] if values.get("author") else ""
    if any(key.startswith("doi:") for key in keys):
        parts = [*(key for key in keys if key.startswith(("doi:", "pmid:"))), family_name(author)]
    else:
        parts = [*keys, *plain_words(author), *(values.get(name, "") for name in _PLACE)]
    return f"record:{_digest(orjson.dumps([parts, ''.join(plain_words(values.get('title', '')))]))}"


def _title_key(body: Body) -> str | None:
    """Callers keep it as a `unique_id`, and it is part of a record's identity, so it must never change."""
    values = body["values"]
    title = "".join(plain_words(values.get("title", "")))
    author = family_name(values["author"][0].get("name", "")) if values.get("author") else ""
    year = values.get("publication_published_year")
    if not (title and (author or not body["keys"])):
        return None if body["keys"] else f"title:{_digest(encoded(body))}"
    parts = [title, year, author]
    # "Editorial" says too little, as does a title with neither author nor year.
    if len(title.encode()) < _SHORT_TITLE // (1 if title.isascii() else 2):
        parts.append(_place(values))
    if not (author or year):
        parts.append(plain_words(values.get("abstract", "")))
    return f"title:{_digest(orjson.dumps(parts))}"


def _place(values: dict[str, Any]) -> list[str]:
    """Return the first page. Every issue has a page 1, so that, or no page, needs the venue and the issue too."""
    page = words_in(fold(values.get("publication_venue_biblio_pages", "")))[:1]
    if page not in ([], ["1"]):
        return page
    where = (values.get(f"publication_venue_{part}", "") for part in ("name_unified", "biblio_issue"))
    return [*page, *(word.lstrip("0") for text in where for word in plain_words(text))]


def _digest(data: bytes) -> str:
    return blake2b(data, digest_size=12).hexdigest()
