"""A stored document is opened by the address that a search result gives it, and read as a page is extracted."""

import re
from collections.abc import Sequence
from dataclasses import replace

from accounts.models import Scope
from billing.calls import Call
from billing.metering import free_of_charge
from core.database import in_corpus
from extraction.failures import PageFailure
from extraction.operation import Extracted, ExtractRequest, wanted_piece
from extraction.pages import WebPage
from knowledge.access import NO_SUCH_DOCUMENT, documents_of
from knowledge.models import Document, address_of


def uid_in(url: str) -> str | None:
    """Return None unless this is the address of a stored document on this server."""
    found = re.fullmatch(rf"{re.escape(address_of(''))}([\w-]+)/?(?:[?#].*)?", url.strip())
    return found[1] if found else None


def page_of(document: Document) -> WebPage:
    return WebPage(document.url, False, 200, document.updated_at, "cache", document.as_extracted())


async def open_documents(
    call: Call, uids: Sequence[str], request: ExtractRequest
) -> dict[str, Extracted | PageFailure]:
    """This is free, as reading a document is, so words alone choose the passages for a `query`."""
    async with free_of_charge(call, Scope.KNOWLEDGE_READ):
        return {uid: await _opened(call, uid, request) for uid in dict.fromkeys(uids)}


async def _opened(call: Call, uid: str, request: ExtractRequest) -> Extracted | PageFailure:
    document: Document | None = await in_corpus(documents_of(call.caller).filter(uid=uid).first)
    if not document:
        return PageFailure("not_found", NO_SUCH_DOCUMENT)
    return await wanted_piece(
        page_of(document), replace(request, output_schema=None), call.organisation_id, use_model=False
    )
