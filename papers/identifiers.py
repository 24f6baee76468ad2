"""This module gives each identifier one spelling, `scheme:value`. Text that is no identifier gives an empty string."""

import re
from hashlib import sha256
from urllib.parse import unquote

_DOI = re.compile(r"10\.\d{4,9}(?:\.\d+){0,9}/\S+")
_DOI_ADDRESS = re.compile(r"\s*(?:https?://|(?:dx\.|www\.)?doi\.org/)")
_FORMS = {
    "openalex": re.compile(r"(?:.*openalex\.org/(?:\w+/)?)?([was]\d+)"),
    "pmid": re.compile(r"(?:.*pubmed.*/|pmid:? ?)?0*([1-9]\d{0,8})/?"),
    "pmcid": re.compile(r"(?:.*/)?(?:pmc)?0*([1-9]\d{0,8})(?:\.\d+)?/?"),
    "arxiv": re.compile(
        r"(?:.*arxiv\.org/(?:abs|pdf)/|arxiv:)?(\d{4}\.\d{4,5}|[a-z.-]+/\d{7})(?:v\d+)?(?:\.pdf)?"
    ),
    "orcid": re.compile(r"(?:.*orcid\.org/)?(\d{4}-\d{4}-\d{4}-\d{3}[\dx])/?"),
}
_UPPER_CASE = {"openalex", "orcid"}


def bare_doi(typed: str) -> str:
    """Return the DOI in lower case, without `doi:` or a resolver's address."""
    text = typed.lower()
    found = _DOI.search(unquote(text) if _DOI_ADDRESS.match(text) else text)
    return found[0].rstrip(".,;") if found else ""


def bare(scheme: str, typed: str) -> str:
    if scheme == "doi":
        return bare_doi(typed)
    found = _FORMS[scheme].fullmatch(typed.strip().lower()[:200])
    value = found[1] if found else ""
    return value.upper() if scheme in _UPPER_CASE else f"PMC{value}" if value and scheme == "pmcid" else value


def identifier(scheme: str, typed: str) -> str:
    """`scheme` is doi, openalex, pmid, pmcid, arxiv or orcid."""
    value = bare(scheme, typed)
    return value and f"{scheme}:{value}"


def image_name(image: bytes, extension: str) -> str:
    """The name comes from the content alone, so that no name in a document can point anywhere else."""
    return f"{sha256(image).hexdigest()}.{extension}"
