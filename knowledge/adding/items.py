"""What is added: each item has a name to report it by, and is a draft or the reason why it is none."""

from collections import Counter
from dataclasses import dataclass, replace

from django.utils.translation import gettext_lazy as _

from extraction.addresses import normalise_url
from extraction.document import Document
from extraction.failures import PageFailure
from extraction.formats.text import read_plain, without_artefacts
from extraction.metadata.strings import tidy
from extraction.pages import read_page
from knowledge.store import Draft, Saved, StorageFull, save_many

_FULL = _("the organisation's %(megabytes)s MB of storage is full")


@dataclass(frozen=True, slots=True)
class Item:
    name: str
    content: Draft | PageFailure


@dataclass(frozen=True, slots=True)
class Result:
    name: str
    outcome: Saved | PageFailure

    @property
    def status(self) -> str:
        return self.outcome.state if isinstance(self.outcome, Saved) else "failed"


def typed_draft(title: str | None, text: str | None, url: str | None) -> Draft | PageFailure:
    """The URL only says where the text is from, and is not fetched."""
    document = read_plain(without_artefacts(text or ""))
    if not document.text.strip():
        return PageFailure("no_content", _("text is missing or empty"))
    try:
        address = _label(url.strip()) if url and url.strip() else None
    except PageFailure:
        return PageFailure("forbidden_url", _("url must be an http or https address"))
    return Draft(replace(document, title=tidy(title) or None), address)


def _label(typed: str) -> str:
    """As it was given, if that is a whole address, so that callers can match results to their own records."""
    normal = normalise_url(typed)
    is_whole = typed.startswith(("http://", "https://")) and typed.isprintable() and " " not in typed
    return typed if is_whole else normal


async def page_item(url: str, organisation_id: int, timeout: float) -> Item:
    try:
        page = await read_page(url, organisation_id=organisation_id, timeout=timeout, fresh=True)
    except PageFailure as failure:
        return Item(url, failure)
    return Item(url, Draft(page.document, page.final_url))


def content_of(document: Document) -> tuple[str, str]:
    return document.title or "", document.markdown


class Namesakes:
    """Numbers the different documents that come under one name, so that none replaces another."""

    def __init__(self) -> None:
        # Hashes, since a file may have millions of rows.
        self._counts: Counter[int] = Counter()
        self._numbers: dict[int, int] = {}

    def number_of(self, draft: Draft) -> int:
        """0 for the first. The same content again has the same number."""
        name = hash(draft.named_as)
        content = hash((name, content_of(draft.document)))
        if content not in self._numbers:
            self._numbers[content] = self._counts[name]
            self._counts[name] += 1
        return self._numbers[content]


def save_items(organisation_id: int, items: list[Item], storage_megabytes: int) -> list[Result]:
    drafts = [item.content for item in items if isinstance(item.content, Draft)]
    full = PageFailure("storage_full", _FULL, megabytes=storage_megabytes)
    saved = save_many(organisation_id, drafts, storage_megabytes=storage_megabytes)
    outcomes = (full if isinstance(outcome, StorageFull) else outcome for outcome in saved)
    return [Result(i.name, next(outcomes) if isinstance(i.content, Draft) else i.content) for i in items]
