import re
from collections.abc import Iterator

from papers.formats.jats.inline import InlineText, plain
from papers.formats.jats.names import NAMES, name_of
from papers.formats.jats.tree import Element, attribute, raw_text
from papers.identifiers import bare_doi, identifier

CITATIONS = ("mixed-citation", "element-citation", "nlm-citation", "citation")
SCHEMES = {
    "doi": "doi",
    "pmid": "pmid",
    "pubmed": "pmid",
    "medline": "pmid",
    "arxiv": "arxiv",
} | dict.fromkeys(("pmcid", "pmc", "pmc-uid"), "pmcid")

# A DOI may hold brackets and semicolons, but prose in Chinese follows it without a space.
_DOI = re.compile(r"(?:https?://(?:dx\.)?doi\.org/)?\b10\.\d{4,9}(?:\.\d+){0,9}(?:/|%2F)[!-~]{1,250}", re.I)
_MENTIONS = {
    "pmid": re.compile(r"(?:\bPMID:? ?|\bPubMed: ?|pubmed(?:\.ncbi\.nlm\.nih\.gov)?/)(\d{1,9})\b"),
    "pmcid": re.compile(r"\b(PMC\d{4,9})\b"),
    "arxiv": re.compile(r"(?:arXiv:\s?|arxiv\.org/pdf/|\babs/)(\d{4}\.\d{4,5})(?![\d.]\d)", re.I),
}
_IDS = ("pub-id", "object-id")
_PEOPLE = NAMES | {"collab", "etal"}
_NUMBERING = ("year", "month", "day", "volume", "issue", "fpage", "lpage", "elocation-id")
# These end the address of a publisher's page, and are no part of the DOI.
_VIEW = re.compile(r"/(?:html|full|abstract|e?pdf|meta)$|\.pdf$")
_OPENING = {")": "(", "]": "[", ">": "<"}
_PREFIXES = {"doi": "doi:", "pmid": "PMID:", "pmcid": "", "arxiv": "arXiv:"}


def cited_ids(reference: Element) -> list[str]:
    return list(dict.fromkeys(filter(None, _ids(reference))))


def cited_title(reference: Element) -> str:
    """Return the title of what it cites or, where none is marked, the whole citation."""
    citation = next(reference.iter(*CITATIONS), reference)
    marked = next(citation.iter("article-title", "chapter-title", "data-title"), None)
    if marked is None and citation.tag != "mixed-citation":
        marked = citation.find("source")  # A book's title.
    return plain(citation if marked is None else marked)


def _ids(reference: Element) -> Iterator[str]:
    for element in reference.iter(*_IDS, "ext-link", "uri"):
        kind = element.get("pub-id-type") or element.get("ext-link-type") or ""
        address = attribute(element, "href")
        if scheme := SCHEMES.get(kind.lower()):
            yield identifier(scheme, raw_text(element)) or identifier(scheme, address)
        else:
            yield from ids_in(address)
    for element in reference.iter():
        yield from ids_in(element.text or "") if element.tag not in _IDS else ()
        yield from ids_in(element.tail or "") if element is not reference else ()


def ids_in(text: str) -> Iterator[str]:
    """Yield the ids that prose or an address spells out."""
    yield from (f"doi:{doi}" for found in _DOI.findall(text) if (doi := doi_in(found)))
    for scheme, mention in _MENTIONS.items():
        yield from (identifier(scheme, value) for value in mention.findall(text))


def doi_in(text: str) -> str:
    """Return the first DOI, without the punctuation of the sentence around it."""
    found = _DOI.search(text)
    doi = _VIEW.sub("", bare_doi(found[0])) if found else ""
    while doi and (doi[-1] in ".,;:'\"" or doi.count(_OPENING.get(doi[-1], doi[-1])) < doi.count(doi[-1])):
        doi = doi[:-1]
    return bare_doi(doi)


def add_citation(phrase: InlineText, citation: Element) -> None:
    """A citation that has no punctuation of its own is given some."""
    between = (citation.text or "") + "".join(child.tail or "" for child in citation)
    if between.strip() or citation.find("x") is not None or not len(citation):
        _add_as_typed(phrase, citation)
    else:
        phrase.add_text(
            " ".join(part if part[-1] in ".?!。" else f"{part}." for part in _parts(citation) if part)
        )
    typed = phrase.line().text.lower()
    for scheme, _, value in (found.partition(":") for found in cited_ids(citation)):
        if value.lower() not in typed:
            phrase.add_text(f" {_PREFIXES[scheme]}{value}")


def _add_as_typed(phrase: InlineText, element: Element) -> None:
    phrase.add_text(element.text)
    for child in element:
        if child.tag == "person-group":
            _add_as_typed(phrase, child)
        elif child.tag == "etal":
            phrase.add_text(raw_text(child) or "et al.")
        elif (
            child.tag not in _IDS or (child.tail or "").strip()
        ):  # Otherwise it is written last, with its scheme.
            phrase.add(child)
        phrase.add_text(child.tail if (child.tail or "").strip() else _separator(child))


def _separator(field: Element) -> str:
    if (following := field.getnext()) is None or "x" in (field.tag, following.tag):
        return field.tail or ""
    if field.tag in _PEOPLE and following.tag in _PEOPLE:
        return ", "
    if (field.tag, following.tag) == ("fpage", "lpage"):
        return "–"
    is_styling = not {field.tag, following.tag}.isdisjoint(("sup", "sub"))
    return field.tail or ("" if is_styling else " ")


def _parts(citation: Element) -> Iterator[str]:
    yield _people(citation)
    yield from map(_people, citation.findall("person-group"))
    later = ("comment", "ext-link", "uri", "date-in-citation")
    for child in citation:
        if child.tag not in (*_PEOPLE, *_NUMBERING, *_IDS, *later, "person-group"):
            yield plain(child)
    year, _, _, volume, issue, first, last, place = (raw_text(citation.find(tag)) for tag in _NUMBERING)
    pages = "–".join(filter(None, (first, last))) or place
    yield ";".join(filter(None, (year, ":".join(filter(None, (volume + (issue and f"({issue})"), pages))))))
    yield from (plain(child) or attribute(child, "href") for child in citation if child.tag in later)


def _people(group: Element) -> str:
    people = [child for child in group if child.tag in _PEOPLE]
    if not people and group.tag == "person-group":
        return plain(group)
    listed = ", ".join(name_of(one) if one.tag in NAMES else plain(one) or "et al" for one in people)
    return f"{listed} (ed.)" if group.get("person-group-type") == "editor" else listed
