"""This module translates every format's names for kinds of work into OpenAlex's."""

import re
import unicodedata
from functools import lru_cache
from typing import Any

from papers.formats.values import distinct, filled, line

# For each type, and the type of venue that it implies: its names in Crossref, CSL, RIS, BibTeX, PubMed and so on.
_NAMES = {
    (
        "article",
        "",
    ): "article, research article, brief report, case report, case reports, rapid communication",
    ("article", "journal"): "journal article, article journal, jour, jfull, ejour, inpr, 期刊, 辑刊",
    ("article", "other"): "article magazine, article newspaper, mgzn, news, newspaper article, "
    "magazine article, 报纸",
    (
        "article",
        "conference",
    ): "proceedings article, paper conference, conf, cpaper, inproceedings, conference, "
    "conference paper, conference proceedings, conference proceeding, 会议, 中国会议, 国际会议",
    ("review", ""): "review, review article, systematic review",
    ("book", ""): "book, monograph, edited book, reference book, ebook, edbook, mvbook, collection, booklet, "
    "book whole, proceedings, 图书",
    ("book-chapter", ""): "book chapter, chapter, chap, echap, inbook, incollection, book section, book part",
    ("dissertation", ""): "dissertation, thesis, thes, phdthesis, mastersthesis, dissertation thesis, "
    "academic dissertation, 硕士, 博士, 学位论文",
    ("preprint", "repository"): "preprint, posted content",
    ("report", ""): "report, rprt, techreport, technical report, report series, 科技报告",
    ("dataset", ""): "dataset, data, database",
    ("standard", ""): "standard, stand, 标准, 国家标准, 行业标准",
    ("editorial", ""): "editorial",
    ("letter", ""): "letter, reply",
    ("erratum", ""): "erratum, published erratum, correction, corrigendum",
    ("retraction", ""): "retraction, retraction of publication, retraction notice",
    ("peer-review", ""): "peer review",
    ("reference-entry", ""): "reference entry, entry encyclopedia, entry dictionary, encyc, dict",
    ("paratext", ""): "paratext, journal, journal issue, journal volume, proceedings series, book series",
    ("other", ""): "other, patent, pat, 专利, 中国专利, component, webpage, web page, online, software, map",
}
_KINDS = {name: kind for kind, names in _NAMES.items() for name in names.split(", ")}
_SEPARATORS = re.compile(r"[-_/,.。 ]+")
# How journals and databases mark the title of the paper itself. A notice is "Retraction: ...".
_RETRACTED = re.compile(
    r"^\W?(?:retracted(?: article| chapter| paper)?|已撤稿|被撤稿|已撤回)\s?[:：\]】)）]|[(\[]retracted article\b",
    re.I,
)
_RETRACTED_LABELS = frozenset({"retracted publication", "retracted", "retracted article"})


@lru_cache(maxsize=1024)
def _words(label: str) -> str:
    return _SEPARATORS.sub(" ", unicodedata.normalize("NFKC", label).lower()).strip()


def _kind(label: str) -> tuple[str, str]:
    return _KINDS.get(_words(label), ("", ""))


def type_name(label: object) -> str:
    """Return an empty string if the label is not known."""
    return _kind(line(label)[:60])[0]


def typed(*labels: object) -> dict[str, Any]:
    """Return the fields that follow from a record's labels. A review or an erratum is not also an article."""
    texts = [line(label)[:60] for label in labels]
    kinds = [_kind(text) for text in texts]
    types = distinct(name for name, _ in kinds)
    return filled(
        {
            "type": [name for name in types if name != "article"] or types,
            "publication_venue_type": next((venue for _, venue in kinds if venue), ""),
            "is_retracted": any(_words(text) in _RETRACTED_LABELS for text in texts) or None,
        }
    )


def is_marked_retracted(title: str) -> bool:
    lower = title.lower()
    return (
        ("retracted" in lower or "撤" in lower)
        and bool(_RETRACTED.search(title))
        and not lower.startswith("retraction")
    )
