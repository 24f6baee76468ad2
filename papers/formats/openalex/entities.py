from typing import Any

from papers.formats.dates import date_in, timestamp
from papers.formats.openalex.parts import PLACEHOLDERS, name_of, topic
from papers.formats.values import (
    distinct,
    filled,
    flag,
    integer,
    issns,
    line,
    listed,
    mapping,
    number,
    objects,
    plain,
    url,
)
from papers.identifiers import bare
from papers.records import Collection, Deletion, Origin, Record

MAX_TOPICS = 10


def read_author(own_id: str, author: dict[str, Any]) -> Record | Deletion:
    if own_id in PLACEHOLDERS:
        return Deletion(f"openalex:{own_id}", collection=Collection.AUTHORS)
    institutions = objects(author.get("last_known_institutions") or author.get("last_known_institution"))
    sources = objects(author.get("sources"))
    values = {
        "display_name_alternatives": distinct(map(plain, listed(author.get("display_name_alternatives")))),
        "orcid": bare("orcid", line(author.get("orcid") or mapping(author.get("ids")).get("orcid"))),
        "last_known_institutions": [_institution(entry) for entry in institutions if name_of(entry)],
        "source_ids": distinct(bare("openalex", line(source.get("id"))) for source in sources),
        "source_issns": distinct(issn for source in sources for issn in issns(source.get("issn"))),
    }
    return _record(Collection.AUTHORS, own_id, author, values)


def read_source(own_id: str, source: dict[str, Any]) -> Record:
    values = {
        "alternate_titles": distinct(map(plain, listed(source.get("alternate_titles")))),
        "abbreviated_title": plain(source.get("abbreviated_title")),
        "issn_l": next(iter(issns(source.get("issn_l"))), ""),
        "issn": issns(source.get("issn")),
        "type": line(source.get("type")),
        "country_code": line(source.get("country_code")),
        "host_organization_name": plain(source.get("host_organization_name") or source.get("publisher")),
        "homepage_url": url(source.get("homepage_url")),
        **{name: flag(source.get(name)) for name in ("is_oa", "is_in_doaj", "is_core")},
        **{name: integer(source.get(name)) for name in ("oa_works_count", "apc_usd")},
    }
    return _record(Collection.SOURCES, own_id, source, values)


def _record(collection: Collection, own_id: str, entity: dict[str, Any], values: dict[str, Any]) -> Record:
    topics = sorted(objects(entity.get("topics")), key=lambda entry: -(integer(entry.get("count")) or 0))
    shared = {
        "id": own_id,
        "display_name": name_of(entity),
        "ids": filled({line(key): _other_id(value) for key, value in mapping(entity.get("ids")).items()}),
        "works_count": integer(entity.get("works_count")),
        "cited_by_count": integer(entity.get("cited_by_count")),
        "summary_stats": _impact(mapping(entity.get("summary_stats"))),
        "topics": list(filter(None, map(topic, topics[:MAX_TOPICS]))),
        "works_api_url": url(entity.get("works_api_url")),
        "updated_date": date_in(entity.get("updated_date")),
    }
    updated = timestamp(entity.get("updated_date"))
    ids = (f"openalex:{own_id}",)
    return Record(Origin.OPENALEX, filled(shared | values), ids, updated=updated, collection=collection)


def _other_id(value: object) -> str | list[str]:
    return distinct(map(line, value)) if isinstance(value, list) else line(value)


def _impact(stats: dict[str, Any]) -> dict[str, Any]:
    counts = {name: integer(stats.get(name)) for name in ("h_index", "i10_index")}
    return filled({**counts, "2yr_mean_citedness": number(stats.get("2yr_mean_citedness"))})


def _institution(stated: dict[str, Any]) -> dict[str, Any]:
    labels = {name: line(stated.get(name)) for name in ("country_code", "type")}
    return filled({"display_name": name_of(stated), **labels, "ror": url(stated.get("ror"))})
