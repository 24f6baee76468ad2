import re

from papers.formats.citation import cited_work
from papers.formats.tagged import TagDialect, Tags, by_meaning
from papers.records import Item, Origin

_MEANINGS = {
    "kind": "TY",
    "genre": "M3",
    "title": "TI|T1|CT|BT",
    "translated_title": "TT",
    "abstract": "AB|N2",
    "keywords": "KW",
    "doi": "DO|DI",
    "language": "LA",
    "year": "PY|Y1",
    "date": "DA|Y1|PY",
    "publisher": "PB|PU",
    "venue": "JF|T2|JO|BT|JA|J2|J1",
    "issn": "SN",
    "volume": "VL",
    "issue": "IS|CP",
    "pages": "SP",
    "last_page": "EP",
}
# Each database keeps PubMed's ids under a tag of its own. What names the database, and that tag.
_PMID_TAGS = {"scopus": "C2", "embase": "C5", "pubmed": "AN", "nlm": "AN"}
_NAMED_PMID = re.compile(r"(?:PUBMED |PMID: ?|MEDLINE:)(\d+)")
_DASH = "[-–－]"
_PMCID = re.compile(r"PMC\d+")


def _read(place: str, tags: Tags) -> Item:
    entry = by_meaning(tags, _MEANINGS)
    entry["links"] = [text for name in ("UR", "L2", "L3") for tag, text in tags if tag == name]
    entry["authors"] = [text for tag, text in tags if tag in ("AU", "A1")]
    entry["genre"] = [label for text in entry["genre"] for label in text.split(";")]
    if entry["venue"] == entry["title"] and not any(tag in ("TI", "T1") for tag, _ in tags):
        entry["venue"] = []
    pmcid = next((text for tag, text in tags if tag == "C2" and _PMCID.fullmatch(text)), "")
    return cited_work(Origin.RIS, place, entry, pmid=_pmid(tags), pmcid=pmcid)


def _pmid(tags: Tags) -> str:
    databases = [text.lower() for tag, text in tags if tag in ("DB", "DP")]
    holders = {_PMID_TAGS.get(database) for database in databases}
    for tag, text in tags:
        if tag in holders and text.isdigit():
            return text
        if tag in ("C3", "AN", "N1") and (named := _NAMED_PMID.match(text)):
            return named[1]
    return ""


RIS = TagDialect(
    re.compile(rf"^[ \t]*TY[ \t]{{1,3}}{_DASH}", re.M),
    # Two spaces before the dash are the rule. With fewer, an indented line is more likely a wrapped one.
    re.compile(
        rf"[ \t]*(?=..  {_DASH}|(?<![ \t])..[ \t]{_DASH}(?:\s|$)|TY\s+{_DASH}|ER\s*$)"
        rf"([A-Z][A-Z0-9]|[A-Za-z][a-z0-9](?=  ))\s*{_DASH}?"
    ),
    _read,
    last="ER",
)
