"""This module reads CNKI's and Wanfang's exports: NoteExpress, E-Study, RefWorks and EndNote."""

import re
from functools import partial

from papers.formats.citation import cited_work
from papers.formats.tagged import TagDialect, Tags, by_meaning
from papers.records import Item, Origin

# Each meaning's tags in NoteExpress, E-Study, RefWorks and EndNote.
_TAGS = {
    "kind": ("Reference Type", "SrcDatabase", "RT", "%0"),
    "title": ("Title", "Title", "T1", "%T"),
    "translated_title": ("Translated Title", "", "OT", "%Q"),
    "abstract": ("Abstract", "Summary", "AB", "%X"),
    "translated_abstract": ("Translated Abstract", "", "", ""),
    "authors": ("Author", "Author", "A1", "%A"),
    "keywords": ("Keywords", "Keyword", "K1", "%K"),
    "translated_keywords": ("Translated Keywords", "", "", ""),
    "doi": ("DOI", "DOI", "DO", "%R"),
    "links": ("URL", "Link|URL", "LK|UL", "%U"),
    "language": ("Language", "", "LA", "%G"),
    "year": ("Year", "Year", "YR", "%D"),
    "date": ("Date", "PubTime", "FD", "%8"),
    "publisher": ("Publisher", "Publisher", "PB", "%I"),
    "venue": ("Journal|Secondary Title|Tertiary Title", "Source", "JF|T2|JO", "%J|%B"),
    "issn": ("ISBN/ISSN|ISSN", "ISSN", "SN", "%@"),
    "volume": ("Volume", "Roll|Volume", "VO", "%V"),
    "issue": ("Issue", "Period", "IS", "%N"),
    "pages": ("Pages", "Page", "SP|OP", "%P"),
    "last_page": ("", "", "OP", ""),
    "provider": ("Database Provider", "", "DS|DB", "%W|%~"),
}
_REFWORKS_TAGS = (
    "RT|SR|ID|A[1-6]|T[1-3]|JF|JO|YR|FD|VO|vo|IS|SP|OP|K1|AB|NO|ED|PB|PP|U[1-9]|SN|AV|AD|AN|LA|CL|SF|OT|LK"
    "|DO|CN|DB|DS|IP|RD|ST|UL|SL|LL|CR|WT|WV|WP|OL"
)
_WITHOUT_PAGES = re.compile("Thesis|Conference|硕士|博士|会议")


def _read(column: int, usual: Origin, place: str, tags: Tags) -> Item:
    entry = by_meaning(tags, {meaning: names[column] for meaning, names in _TAGS.items()})
    origin, kind = _origin(" ".join(entry["provider"] + entry["links"])) or usual, "".join(entry["kind"])
    if origin is Origin.CNKI and _WITHOUT_PAGES.search(kind) and "".join(entry["pages"]).isdigit():
        entry["pages"] = []  # How many there are, not which.
    if kind in ("硕士", "博士"):
        entry["publisher"], entry["venue"] = entry["publisher"] or entry["venue"], []
    return cited_work(origin, place, entry)


def _origin(provider: str) -> Origin | None:
    if "万方" in provider or "wanfang" in provider.lower():
        return Origin.WANFANG
    return Origin.CNKI if "cnki" in provider.lower() else None


DIALECTS = (
    TagDialect(
        re.compile(r"^[ \t]*\{Reference Type\} ?[:：]", re.M | re.I),
        re.compile(r"[ \t]*\{([^{}\n]{1,40})\} ?[:：]"),
        partial(_read, 0, Origin.CNKI),
    ),
    TagDialect(
        re.compile(
            r"^[ \t]*(?:DataType(?=[:：] ?\d+\s+\w+-[\u4e00-\u9fff])|SrcDatabase-来源库|Title-题名)[:：]",
            re.M,
        ),
        re.compile(r"[ \t]*([A-Za-z]+(?=-[\u4e00-\u9fff])|DataType|DOI|ISSN|URL)(?:-[\w/]{1,12})? ?[:：]"),
        partial(_read, 1, Origin.CNKI),
    ),
    TagDialect(
        re.compile(rf"^RT [A-Z].{{2,40}}\s+(?:{_REFWORKS_TAGS}) ", re.M),
        re.compile(rf"({_REFWORKS_TAGS})(?: |$)"),
        partial(_read, 2, Origin.RIS),
    ),
    TagDialect(
        re.compile(r"^%0 [A-Z].{2,40}\s+%\S ", re.M),
        re.compile(r"(%\S)(?: |$)"),
        partial(_read, 3, Origin.RIS),
    ),
)
