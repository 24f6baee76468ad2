"""This module reads PubMed's and JATS's XML, an article at a time. No DTD is loaded and no entity expanded."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from django.utils.translation import gettext as _
from lxml import etree

from papers.formats.pubmed import read_pubmed
from papers.formats.source import MAX_RECORD, Broken, RecordFile, fault_in, too_large
from papers.identifiers import identifier
from papers.records import BadRecord, Deletion, Item, NotPapers, UnreadableFile

_ROOT = re.compile(r"<!--.*?(?:-->|\Z)|<(?:\w+:)?([A-Za-z][\w.-]*)", re.S)
_PUBMED_ROOTS = ("PubmedArticleSet", "PubmedBookArticleSet", "PubmedArticle", "PubmedBookArticle")


def read_xml(source: RecordFile, folder: Path) -> Iterator[Item]:
    root = next((found[1] for found in _ROOT.finditer(source.opening) if found[1]), "")
    if root in _PUBMED_ROOTS:
        return _read_citations(source)
    if root == "article":
        return (_read_jats(article, folder) for article in _elements(source, ("{*}article",)))
    if root in ("pmc-articleset", "OAI-PMH", "articles"):
        return _read_articles(source, folder)
    raise NotPapers(_("it is XML or HTML, but neither JATS nor PubMed's"))


def _read_citations(source: RecordFile) -> Iterator[Item]:
    for entry in _elements(source, ("PubmedArticle", "PubmedBookArticle", "DeleteCitation")):
        if entry.tag != "DeleteCitation":
            yield read_pubmed(f"line {entry.sourceline}", entry)
            continue
        # A later version is deleted alone, and the PMID lives on.
        for pmid in entry.xpath("PMID[not(@Version > 1)]/text()"):
            if withdrawn := identifier("pmid", pmid.strip()):
                yield Deletion(withdrawn)


def _read_articles(source: RecordFile, folder: Path) -> Iterator[Item]:
    article = None
    for article in _elements(source, ("{*}article",)):
        try:
            yield _read_jats(article, folder)
        except UnreadableFile as error:
            yield BadRecord(f"line {article.sourceline}", str(error))
    if article is None:
        raise NotPapers(_("it holds no JATS article"))


def _read_jats(article: Any, folder: Path) -> Item:
    from papers.formats.jats import read_jats

    return read_jats(article, folder)


def _elements(source: RecordFile, tags: tuple[str, ...]) -> Iterator[Any]:
    parser = etree.XMLPullParser(
        tag=tags,
        encoding="utf-8",
        resolve_entities=False,
        load_dtd=False,
        no_network=True,
        remove_comments=True,
    )
    unspent = 0
    for chunk in source.chunks():
        fault = _feed(parser, chunk)
        unspent += len(chunk)
        for _event, element in parser.read_events():
            if next(element.iterancestors(*tags), None) is None:
                unspent = 0
                yield element
                _forget(element)
        if fault or unspent > MAX_RECORD:
            raise Broken(fault or too_large())


def _feed(parser: Any, chunk: str) -> str:
    try:
        parser.feed(chunk.encode("utf-8", "surrogatepass")) if chunk else parser.close()
    except etree.XMLSyntaxError as error:
        return fault_in(chunk) or _("it is not well-formed XML (%(why)s)") % {"why": error.msg}
    return ""


def _forget(element: Any) -> None:
    """Free the element and all that came before it, so that memory stays flat."""
    element.clear(keep_tail=True)
    for node in (element, *element.iterancestors()):
        while node.getparent() is not None and node.getprevious() is not None:
            del node.getparent()[0]
