import re
from typing import Any

from papers.formats import dates, names
from papers.formats.assembly import work
from papers.formats.kinds import typed
from papers.formats.languages import language
from papers.formats.values import distinct, issns, pages, plain
from papers.identifiers import bare, identifier
from papers.records import Cited, Item, Origin

_FULL_STOP = re.compile(r"(?<!\.\w)(?<!\.)\.$")
_IN_BRACKETS = re.compile(r"\[([^][]*(?:\[[^][]*\][^][]*)*)\]")
_SCHEMES = {"pubmed": "pmid", "doi": "doi", "pmc": "pmcid", "pmcid": "pmcid"}


def titles(english: str, original: str) -> dict[str, str]:
    """PubMed adds a full stop to a title, and brackets one that it has translated."""
    title, other = (_FULL_STOP.sub("", plain(text)) for text in (english, original))
    if translated := _IN_BRACKETS.fullmatch(title):
        title = "" if translated[1] == "Not Available" else translated[1]
    return {"title": title, "translated_title": other} if title else {"title": other}


def kinds(labels: list[str], book: str, *, has_notice: bool) -> dict[str, Any]:
    """`book` is book, chapter or empty. Whatever else PubMed lists was in a journal."""
    return typed(book or "journal article", *labels, "retracted" if has_notice else "")


def page_of(pmid: str) -> str:
    number = bare("pmid", pmid)
    return number and f"https://pubmed.ncbi.nlm.nih.gov/{number}/"


def read_pubmed(place: str, entry: Any) -> Item:
    """`entry` is a PubmedArticle or a PubmedBookArticle element."""
    citation = next(entry.iterchildren("MedlineCitation", "BookDocument"), entry)
    article = next(citation.iterchildren("Article"), citation)
    title, book_title = _text(article, "ArticleTitle"), _text(article, "Book/BookTitle")
    book = book_title and ("chapter" if title else "book")
    labels = _texts(article, "PublicationTypeList/PublicationType") + _texts(article, "PublicationType")
    notice = citation.find("CommentsCorrectionsList/CommentsCorrections[@RefType='RetractionIn']")
    cited = entry.xpath("*/ReferenceList//Reference")
    values = {
        **titles(title or book_title, _text(article, "VernacularTitle")),
        **kinds(labels, book, has_notice=notice is not None),
        **_ids(entry, citation, article),
        **_abstracts([*article.iterchildren("Abstract"), *citation.iterchildren("OtherAbstract")]),
        **_venue(citation, article),
        "publication_venue_name_unified": _text(article, "Journal/Title") or (title and book_title),
        "author": _authors(article),
        "keywords": distinct(
            _texts(citation, "KeywordList/Keyword") + _texts(citation, "MeshHeadingList/*/DescriptorName")
        ),
        "language": language(_text(article, "Language")),
        "reference_count": len(cited) or None,
    }
    updated = dates.timestamp(_date(citation.find("DateRevised")))
    return work(Origin.PUBMED, place, values, cited=list(map(_cited, cited)), updated=updated)


def _cited(reference: Any) -> Cited:
    nodes = ((node.get("IdType", "pubmed"), node.text or "") for node in reference.iter("ArticleId"))
    ids = [identifier(_SCHEMES[kind], text) for kind, text in nodes if kind in _SCHEMES]
    return Cited(ids, _text(reference, "Citation"))


def _content(node: Any) -> str:
    return plain("".join(node.itertext()) if len(node) else node.text)


def _texts(parent: Any, path: str) -> list[str]:
    return [_content(node) for node in parent.iterfind(path)]


def _text(parent: Any, path: str) -> str:
    node = parent.find(path)
    return "" if node is None else _content(node)


def _date(node: Any) -> str:
    if node is None:
        return ""
    parts = dates.from_parts(*(node.findtext(part) for part in ("Year", "Month", "Day")))
    return parts or dates.date_in(node.findtext("MedlineDate"))


def _ids(entry: Any, citation: Any, article: Any) -> dict[str, str]:
    pmid = _text(citation, "PMID")
    return {
        "pmid": pmid,
        "doi": _text(entry, "*/ArticleIdList/ArticleId[@IdType='doi']")
        or _text(article, "ELocationID[@EIdType='doi'][@ValidYN='Y']")
        or "".join(article.xpath("ELocationID[@EIdType='doi' and not(@ValidYN)][1]/text()")),
        "pmcid": _text(entry, "*/ArticleIdList/ArticleId[@IdType='pmc']"),
        "url": page_of(pmid),
    }


def _abstracts(abstracts: list[Any]) -> dict[str, str]:
    texts = [" ".join(filter(None, map(_section, node.iterchildren("AbstractText")))) for node in abstracts]
    translations = [
        text for node, text in zip(abstracts, texts, strict=True) if node.get("Language", "eng") != "eng"
    ]
    main = next(iter(texts), "")
    return {
        "abstract": main,
        "translated_abstract": next((text for text in translations if text != main), ""),
    }


def _section(node: Any) -> str:
    label, text = plain(node.get("Label")), _content(node)
    return f"{label}: {text}" if text and label not in ("", "UNLABELLED") else text


def _authors(article: Any) -> list[dict[str, str]]:
    path = "AuthorList[not(@Type='editors')]/Author[not(@ValidYN='N')]"
    return list(filter(None, map(_author, article.xpath(path) or article.xpath(f"Book/{path}"))))


def _author(person: Any) -> dict[str, str]:
    parts = {child.tag: child for child in person}
    if "CollectiveName" in parts:
        return names.author(_content(parts["CollectiveName"]))
    given = person.findtext("ForeName") or person.findtext("Initials")
    orcid = person.findtext("Identifier[@Source='ORCID']") if "Identifier" in parts else None
    return names.author(names.from_parts(given, person.findtext("LastName")), orcid)


def _venue(citation: Any, article: Any) -> dict[str, Any]:
    dated = article.xpath("Journal/JournalIssue/PubDate | Book/PubDate")
    first_page = _text(article, "Pagination/MedlinePgn") or _text(article, "Pagination/StartPage")
    return {
        **dates.published(_date(dated[0]) if dated else ""),
        "publication_publisher": _text(article, "Book/Publisher/PublisherName"),
        "publication_venue_issn": issns(
            [_text(article, "Journal/ISSN"), _text(citation, "MedlineJournalInfo/ISSNLinking")]
        ),
        "publication_venue_biblio_volume": _text(article, "Journal/JournalIssue/Volume"),
        "publication_venue_biblio_issue": _text(article, "Journal/JournalIssue/Issue"),
        "publication_venue_biblio_pages": pages(first_page, _text(article, "Pagination/EndPage")),
    }
