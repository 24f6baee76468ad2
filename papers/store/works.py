from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from papers.entities.tallies import profile_of
from papers.identifiers import bare_doi, identifier
from papers.matching.words import plain_words
from papers.records import Collection, Origin
from papers.romanised import ROMANISED, with_forms_apart
from papers.scripts import is_cjk, language_by_script
from papers.store.bodies import Body, decoded, doc_id_of, names_of, scheme_of, strength_of, trust_in, twin_key
from papers.store.tables import Tables

_ACCOUNTS = (
    "SELECT work, body, ceded, is_current FROM papers_storedrecord WHERE collection = '{}' AND work IN ({{}})"
)
_POOLED = ("keywords", "subjects", "publication_venue_issn", "access_oa_url")
_BOOKS = {"book", "book-chapter", "reference-book", "monograph"}
_PREFIXES = {Collection.PAPERS: "paper:", Collection.AUTHORS: "author:", Collection.SOURCES: "source:"}


@dataclass(frozen=True, slots=True)
class Work:
    """A work is a paper, merged from its records. Authors and sources take the same form."""

    number: int
    values: dict[str, Any]
    ids: list[str]  # Any of them finds it.
    references: list[str]
    related: list[str]
    records: list[Body]  # The most trusted first.
    texts: list[str]  # The doc_id of each full text, the main one first.

    @property
    def doc_ids(self) -> list[str]:
        return self.texts or ([self.values["doc_id"]] if "doc_id" in self.values else [])


class _Account(NamedTuple):
    body: Body
    ceded: str | None
    is_current: bool | None


def works(collection: Collection, numbers: Iterable[int]) -> dict[int, Work]:
    """Return the works that still exist, by their numbers."""
    records = defaultdict(list)
    rows = Tables().among(_ACCOUNTS.format(Collection(collection)), sorted(set(numbers)))
    for number, stored, ceded, is_current in rows:
        records[number].append(_Account(decoded(stored), ceded, is_current))
    merged = (_merged(collection, number, accounts) for number, accounts in records.items())
    return {work.number: work for work in merged if work}


def id_of(unique_id: str) -> str:
    """Return the id among `Work.ids` that a `unique_id` stands for. A DOI in any spelling will do too."""
    name = unique_id.strip()
    if (prefix := f"{scheme_of(name).lower()}:") in _PREFIXES.values():
        name = name[len(prefix) :]
    scheme, _colon, value = name.partition(":")
    if scheme in ("pmid", "pmcid", "arxiv", "openalex"):
        return identifier(scheme, value) or name
    return f"doi:{doi}" if (doi := bare_doi(name)) else identifier("openalex", name) or name


def _merged(collection: Collection, number: int, accounts: list[_Account]) -> Work | None:
    if len(accounts) > 1:
        accounts.sort(key=lambda each: trust_in(each.body, is_current=bool(each.is_current)), reverse=True)
    deleted = {key for each in accounts if not each.body["values"] for key in each.body["keys"]}
    if deleted:  # OpenAlex's deletion has taken its record's place. PubMed's stands beside it.
        accounts = [each for each in accounts if not _is_withdrawn(each.body, deleted)]
    if not (live := [each.body for each in accounts if each.body["values"]]):
        return None
    if live[0]["origin"] != Origin.DERIVED:  # OpenAlex knows more of an author or a source than this corpus.
        live = [body for body in live if body["origin"] != Origin.DERIVED]
    ceded = {key for each in accounts if each.ceded for key in each.ceded.split(" ")}
    names = [key for body in live for key in names_of(body) if key not in ceded]
    twins = [twin_key(body) for body in live] if collection is Collection.PAPERS else []
    own = min(names or twins or names_of(live[0]), key=strength_of)
    ids = {own, *twins, *(key for each in accounts for key in names_of(each.body) if key not in ceded)}
    stated = [body["values"] for body in live]
    if live[0]["origin"] == Origin.DERIVED:
        values = profile_of(collection, stated)
    else:
        values = stated[0] if len(live) == 1 else _pooled(stated)
    name = own.partition(":")[2] if collection is not Collection.PAPERS else own.removeprefix("doi:")
    values["unique_id"] = _PREFIXES[collection] + name
    texts = _texts(accounts)
    if collection is Collection.PAPERS:
        _complete(values, texts)
    else:
        ids = {id_of(key.partition(":")[2]) for key in ids}
    references, related = (
        [each for body in live for each in body[name]] for name in ("references", "related")
    )
    return Work(number, values, sorted(ids), references, related, live, texts)


def _is_withdrawn(body: Body, deleted: set[str]) -> bool:
    return body["origin"] == Origin.PUBMED and not deleted.isdisjoint(body["keys"])


def _texts(accounts: list[_Account]) -> list[str]:
    """An article has one text in JATS, which a newer one corrects. Its second PDF may be a supplement."""
    having = [each for each in accounts if "text" in each.body]
    if any(each.is_current and each.body["origin"] == Origin.JATS for each in having):
        having = [each for each in having if each.is_current or each.body["origin"] != Origin.JATS]
    # A supplement has no abstract, and may well be the longer.
    having.sort(key=lambda each: (each.body["origin"] == Origin.PDF, "abstract" not in each.body["values"]))
    return list(dict.fromkeys(each.body["text"][1] for each in having))


def _pooled(accounts: list[dict[str, Any]]) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for account in reversed(accounts):
        values |= account
    for name in _POOLED:
        if name in values:
            spellings: dict[str, str] = {}
            for value in (value for account in accounts for value in account.get(name, ())):
                spellings.setdefault(value.casefold(), value)
            values[name] = list(spellings.values())
    if any(account.get("is_retracted") for account in accounts):
        values["is_retracted"] = True
    if not values.get("publication_published_date", "").startswith(
        str(values.get("publication_published_year"))
    ):
        values.pop("publication_published_date", None)
    for name in ("title", "abstract"):
        _keep_other_language(values, name, accounts)
    _keep_both_names(values, accounts)
    return values


def _keep_other_language(values: dict[str, Any], name: str, accounts: list[dict[str, Any]]) -> None:
    """OpenAlex knows many Chinese papers by their English titles only."""
    translated = f"translated_{name}"
    texts = [account[key] for account in accounts for key in (name, translated) if key in account]
    if other := next((text for text in texts if is_cjk(text) != is_cjk(values.get(name, ""))), None):
        values[translated] = other


def _keep_both_names(values: dict[str, Any], accounts: list[dict[str, Any]]) -> None:
    """The most trusted record may know an author by only the Chinese name, or only the romanised one."""
    paired = (each for account in accounts for each in account.get("author", ()) if ROMANISED in each)
    known = {"".join(plain_words(each[key])): each for each in paired for key in ("name", ROMANISED)}
    if known:
        values["author"] = [
            each | known.get("".join(plain_words(each["name"])), {}) for each in values["author"]
        ]


def _complete(values: dict[str, Any], texts: list[str]) -> None:
    if texts or "abstract" in values:
        values["doc_id"] = texts[0] if texts else doc_id_of(values["abstract"])
    if texts[1:]:
        values["other_doc_ids"] = texts[1:]
    values["is_content_accessible"] = bool(texts)
    if "author" in values:  # A record that was imported by version 0.1 has both forms in one name.
        values["author"] = list(map(with_forms_apart, values["author"]))
    values.setdefault("title", "")
    values.setdefault("is_retracted", False)
    values.setdefault("access_is_oa", "unknown")
    values.setdefault("metadata_type", "ebook" if _BOOKS.intersection(values.get("type", ())) else "paper")
    if "language" not in values and is_cjk(values["title"]):
        values["language"] = language_by_script(values["title"])
