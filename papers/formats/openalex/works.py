import re
from typing import Any

from papers.formats.assembly import ids_at, work
from papers.formats.dates import published, timestamp
from papers.formats.kinds import type_name
from papers.formats.languages import language
from papers.formats.names import author, display_name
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
    pages,
    plain,
    url,
)
from papers.records import BadRecord, Origin, Record

_WORK_NUMBER = re.compile(r"W[0-9]{1,18}\b")


def read_work(place: str, stated: dict[str, Any]) -> Record | BadRecord:
    get = stated.get
    locations = [_location(entry) for entry in objects(get("locations"))]
    values = {
        "title": plain(get("title")) or name_of(stated),
        "abstract": _abstract(get("abstract_inverted_index")) or plain(get("abstract")),
        **_ids(stated, locations),
        **_people(objects(get("authorships"))),
        **published(get("publication_date"), get("publication_year")),
        **_venue(stated),
        **_access(stated),
        **_impact(stated),
        **_subjects(stated),
        "locations": [entry for entry in locations if entry],
        "language": language(get("language")),
        "type": distinct([type_name(get("type")) or line(get("type"))]),
        "is_retracted": flag(get("is_retracted")),
    }
    if values["type"] == ["retraction"]:  # OpenAlex flags many notices along with their papers.
        values["is_retracted"] = False
    references, related = _work_ids(get("referenced_works")), _work_ids(get("related_works"))
    if values["reference_count"] is None and type(get("referenced_works")) is list:
        values["reference_count"] = len(references)
    updated = timestamp(get("updated_date"))
    return work(Origin.OPENALEX, place, values, references=references, related=related, updated=updated)


def _work_ids(addresses: object) -> list[str]:
    text = " ".join([address for address in listed(addresses) if type(address) is str])
    return ["openalex:" + found for found in _WORK_NUMBER.findall(text)]


def _abstract(index: object) -> str:
    words = mapping(index)
    words = mapping(words.get("InvertedIndex")) or words  # As the first snapshots had it.
    try:
        text = [""] * sum(map(len, words.values()))
        for word, positions in words.items():
            for position in positions:
                text[position] = word
    except (IndexError, TypeError):  # Some indexes skip positions. Sorting takes twice as long.
        at = {integer(place): word for word in words for place in listed(words[word])}
        text = [at[place] for place in sorted(place for place in at if place is not None)]
    abstract = " ".join(text)
    # Some repositories' line breaks arrive spelt out. In a formula, the same letters begin a command.
    return plain(abstract.replace("\\n", " ") if "$" not in abstract else abstract)


def _ids(stated: dict[str, Any], locations: list[dict[str, Any]]) -> dict[str, Any]:
    ids = mapping(stated.get("ids"))
    at_arxiv = [entry["url"] for entry in locations if "arxiv.org/" in entry.get("url", "")]
    return {
        "openalex_id": stated.get("id") or ids.get("openalex"),
        "doi": stated.get("doi") or ids.get("doi"),
        "pmid": ids.get("pmid"),
        "pmcid": ids.get("pmcid"),
        "arxiv_id": ids_at(at_arxiv).get("arxiv_id"),
    }


def _people(authorships: list[dict[str, Any]]) -> dict[str, Any]:
    people, countries = [], []
    for authorship in authorships:
        person = mapping(authorship.get("author"))
        if line(person.get("id")).endswith(PLACEHOLDERS):
            person = {}
        name = display_name(person.get("display_name") or authorship.get("raw_author_name"))
        people.append(author(name, person.get("orcid")))
        countries += listed(authorship.get("countries")) or [
            institution.get("country_code") for institution in objects(authorship.get("institutions"))
        ]
    return {
        "author": list(filter(None, people)),
        "publication_published_country": distinct(map(line, countries)),
    }


def _venue(stated: dict[str, Any]) -> dict[str, Any]:
    primary, older = mapping(stated.get("primary_location")), mapping(stated.get("host_venue"))
    source, biblio = mapping(primary.get("source")) or older, mapping(stated.get("biblio"))
    return {
        "url": url(primary.get("landing_page_url")) or url(older.get("url")),
        "publication_venue_name_unified": name_of(source) or plain(primary.get("raw_source_name")),
        "publication_venue_type": line(source.get("type")),
        "publication_venue_issn": issns(source.get("issn") or source.get("issn_l")),
        "publication_publisher": plain(source.get("host_organization_name") or older.get("publisher")),
        "publication_venue_biblio_volume": line(biblio.get("volume")),
        "publication_venue_biblio_issue": line(biblio.get("issue")),
        "publication_venue_biblio_pages": pages(biblio.get("first_page"), biblio.get("last_page")),
    }


def _location(stated: dict[str, Any]) -> dict[str, Any]:
    return filled(
        {
            "type": line(mapping(stated.get("source")).get("type")),
            "is_oa": flag(stated.get("is_oa")),
            "url": url(stated.get("landing_page_url") or stated.get("pdf_url")),
        }
    )


def _access(stated: dict[str, Any]) -> dict[str, Any]:
    access, best = mapping(stated.get("open_access")), mapping(stated.get("best_oa_location"))
    primary = mapping(stated.get("primary_location") or stated.get("host_venue"))
    is_oa = flag(access.get("is_oa"))
    addresses = (access.get("oa_url"), best.get("pdf_url"), best.get("landing_page_url"))
    return {
        "access_is_oa": None if is_oa is None else "true" if is_oa else "false",
        "access_oa_status": line(access.get("oa_status")),
        "access_license": line(best.get("license") or primary.get("license")),
        "access_oa_url": distinct(map(url, filter(None, addresses))),
    }


def _impact(stated: dict[str, Any]) -> dict[str, Any]:
    values: dict[str, Any] = {
        "citation_count": integer(stated.get("cited_by_count")),
        "reference_count": integer(stated.get("referenced_works_count")),
        "fwci": number(stated.get("fwci")),
    }
    if rank := mapping(stated.get("citation_normalized_percentile")):
        tops = {name: flag(rank.get(name)) for name in ("is_in_top_1_percent", "is_in_top_10_percent")}
        values["citation_normalized_percentile"] = filled({"value": number(rank.get("value")), **tops})
    if rank := mapping(stated.get("cited_by_percentile_year")):
        values["cited_by_percentile_year"] = filled({end: integer(rank.get(end)) for end in ("min", "max")})
    return values


def _subjects(stated: dict[str, Any]) -> dict[str, Any]:
    topics = list(filter(None, map(topic, objects(stated.get("topics")))))
    concepts = _concepts(objects(stated.get("concepts")))
    broad = [concept["display_name"] for concept in concepts if concept.get("level") == 0]
    fields = [entry["field"]["display_name"] for entry in topics if "field" in entry]
    words = objects(stated.get("keywords"))
    return {
        "primary_topic": topic(mapping(stated.get("primary_topic"))),
        "topics": topics,
        "concepts": concepts,
        "subjects": list({name.lower(): name for name in broad + fields}.values()),
        "keywords": distinct(line(word.get("display_name") or word.get("keyword")) for word in words),
    }


def _concepts(stated: list[dict[str, Any]]) -> list[dict[str, Any]]:
    concepts = []
    for entry in stated:
        name, score, level = (
            line(entry.get("display_name")),
            number(entry.get("score")),
            integer(entry.get("level")),
        )
        if name:
            concept = {"display_name": name, "score": score, "level": level}
            concepts.append(filled(concept) if score is None or level is None else concept)
    return concepts
