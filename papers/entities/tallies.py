"""A work mentions its authors and its source, and those mentions add up to a profile of each."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from hashlib import blake2b
from typing import Any

import orjson

from papers.fields.comparing import name
from papers.records import Collection

# For each trait, such as "name" or "citations", how many works gave each value of it.
Tally = dict[str, dict[str, int]]
Mention = dict[str, list[str]]

_MOST_LISTED = 10  # Topics, or other names, in a profile.
_WELL_CITED = 10  # Citations, for the i10 index.


def name_key(text: str) -> str:
    return f"name:{blake2b(name(text).encode(), digest_size=12).hexdigest()}"


def linking_keys(collection: str, values: dict[str, Any]) -> list[str]:
    """Return the keys by which a derived author or source meets its other spellings, and OpenAlex's record."""
    keys = [f"orcid:{values['orcid']}"] if collection == Collection.AUTHORS and "orcid" in values else []
    keys += [f"issn:{issn}" for issn in values.get("issn", ())]
    return [*keys, name_key(values["display_name"])] if "display_name" in values else keys


def mentions_in(work: dict[str, Any]) -> Iterator[tuple[Collection, str, Mention]]:
    """Yield a mention for each author and for the venue, with the key of whom it mentions."""
    topic = {part: value for part, value in work.get("primary_topic", {}).items() if part != "score"}
    shared = {
        "citations": [str(work["citation_count"])] if "citation_count" in work else [],
        "topic": [orjson.dumps(topic).decode()] if topic else [],
        "issn": work.get("publication_venue_issn", []),
    }
    for author in work.get("author", ()):
        orcid = author.get("orcid")
        own = {"name": [author["name"]], "orcid": [orcid] if orcid else []}
        yield (
            Collection.AUTHORS,
            f"orcid:{orcid}" if orcid else name_key(author["name"]),
            _filled(shared | own),
        )
    if venue := work.get("publication_venue_name_unified"):
        own = {
            "name": [venue],
            "type": [work.get("publication_venue_type", "")],
            "publisher": [work.get("publication_publisher", "")],
            "is_oa": [work["access_is_oa"].removeprefix("unknown")],
        }
        yield Collection.SOURCES, name_key(venue), _filled(shared | own)


def tally_of(mentions: Iterable[Mention]) -> Tally:
    tally: Tally = {}
    for mention in mentions:
        for trait, values in mention.items():
            counts = tally.setdefault(trait, {})
            for value in values:
                counts[value] = counts.get(value, 0) + 1
    return tally


def profile_of(collection: Collection, tallies: Sequence[Tally]) -> dict[str, Any]:
    """Return the fields of an author or a source. Those that no work can fill are left out."""

    def counts(trait: str) -> Counter[str]:
        return sum((Counter(tally[trait]) for tally in tallies if trait in tally), Counter())

    def commonest(trait: str) -> list[str]:
        found = counts(trait)
        return sorted(found, key=lambda value: (-found[value], -len(value), value))

    def first(trait: str) -> str | None:
        return next(iter(commonest(trait)), None)

    shown, *others = commonest("name")
    values = {
        "display_name": shown,
        "is_derived": True,
        "works_count": counts("name").total(),
        "topics": [orjson.loads(each) for each in commonest("topic")[:_MOST_LISTED]],
        **_impact(sorted(map(int, counts("citations").elements()), reverse=True)),
    }
    if collection is Collection.AUTHORS:
        values |= {"display_name_alternatives": others[:_MOST_LISTED], "orcid": first("orcid")}
        values["source_issns"] = commonest("issn")
    else:
        values |= {
            "alternate_titles": others[:_MOST_LISTED],
            "issn": commonest("issn"),
            "type": first("type"),
        }
        values["host_organization_name"] = first("publisher")
        values["oa_works_count"] = counts("is_oa")["true"] if counts("is_oa") else None
    return {field: value for field, value in values.items() if value not in (None, [])}


def _impact(citations: list[int]) -> dict[str, Any]:
    measures = {
        "h_index": sum(count >= rank for rank, count in enumerate(citations, 1)),
        "i10_index": sum(count >= _WELL_CITED for count in citations),
    }
    return {"cited_by_count": sum(citations), "summary_stats": measures} if citations else {}


def _filled(mention: Mention) -> Mention:
    return {trait: values for trait, values in mention.items() if any(values)}
