import re
from typing import Any

from papers.formats import pubmed
from papers.formats.assembly import work
from papers.formats.dates import published, timestamp
from papers.formats.languages import language
from papers.formats.names import author, display_name
from papers.formats.tagged import TagDialect, Tags, by_meaning
from papers.formats.values import distinct, issns, line, pages, plain
from papers.records import Item, Origin

_SINGLE = {
    "pmid": "PMID",
    "pmcid": "PMC",
    "title": "TI|BTI",
    "original_title": "TT",
    "abstract": "AB|OAB",
    "language": "LA",
    "date": "DP",
    "revised": "LR",
    "publisher": "PB",
    "venue": "JT|TA|BTI",
    "volume": "VI",
    "issue": "IP",
    "pages": "PG",
}
_SEVERAL = {"types": "PT", "issns": "IS", "words": "OT", "headings": "MH", "other": "OAB"}


def _read(place: str, tags: Tags) -> Item:
    one = {meaning: next(iter(texts), "") for meaning, texts in by_meaning(tags, _SINGLE).items()}
    all_, present = by_meaning(tags, _SEVERAL), {tag for tag, _ in tags}
    book = ("chapter" if "TI" in present else "book") if "BTI" in present else ""
    headings = [heading.partition("/")[0] for heading in all_["headings"]]
    values = {
        **pubmed.titles(one["title"], one["original_title"]),
        **pubmed.kinds(all_["types"], book, has_notice="RIN" in present),
        **published(one["date"]),
        "pmid": one["pmid"],
        "pmcid": one["pmcid"],
        "doi": next(
            (line(text) for tag, text in tags if tag in ("AID", "LID") and text.endswith("[doi]")), ""
        ),
        "url": pubmed.page_of(one["pmid"]),
        "abstract": plain(one["abstract"]),
        "translated_abstract": plain(all_["other"][0]) if "AB" in present and all_["other"] else "",
        "author": _authors(tags, has_full_names="FAU" in present),
        "keywords": distinct(plain(word).lstrip("*") for word in all_["words"] + headings),
        "language": language(one["language"]),
        "publication_publisher": plain(one["publisher"]),
        "publication_venue_name_unified": "" if book == "book" else plain(one["venue"]),
        "publication_venue_issn": issns(all_["issns"]),
        "publication_venue_biblio_volume": line(one["volume"]),
        "publication_venue_biblio_issue": line(one["issue"]),
        "publication_venue_biblio_pages": pages(one["pages"]),
    }
    return work(Origin.PUBMED, place, values, updated=timestamp(one["revised"]))


def _authors(tags: Tags, *, has_full_names: bool) -> list[dict[str, Any]]:
    people = []
    for tag, text in tags:
        if tag == ("FAU" if has_full_names else "AU"):
            people.append(author(display_name(text)))
        elif tag == "CN":
            people.append(author(plain(text)))
        elif tag == "AUID" and people and people[-1] and text.startswith("ORCID"):
            people[-1] = author(people[-1]["name"], text.partition(":")[2])
        elif tag in ("FIR", "IR", "FED", "ED"):  # An ORCID after these is not an author's.
            people.append({})
    return list(filter(None, people))


MEDLINE = TagDialect(
    re.compile(r"^PMID-\s*\d", re.M), re.compile(r"(?=.{2,4}[-–](?:\s|$)|PMID-)([A-Z]{2,4})\s*[-–]"), _read
)
