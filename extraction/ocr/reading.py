"""The OCR processes read a document's scanned pages, one at a time, so that organisations take turns."""

import asyncio
import hashlib
import sys
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from functools import partial

from django.utils.translation import gettext_lazy as _

from core.cache import TenantCache
from core.errors import Message
from core.resources import PerLoop
from extraction import pages
from extraction.document import Document, ScannedText
from extraction.failures import PageFailure
from extraction.ocr.tasks import recognised, with_pages
from extraction.pool import PARSERS, Pool

SECONDS_A_PAGE = 120  # Then its process is killed. A full page takes 5 to 15 seconds of one core.
_CACHE_BYTES = 16 * 1024 * 1024

_OUT_OF_TIME = _(
    "There was no time to read every scanned page. Give a longer timeout, or add the file to knowledge, "
    "which reads it in the background."
)
_OUT_OF_CREDITS = _("There were not enough credits to read every scanned page.")

# Half of the cores are left for everything else. The processes start when the first scan comes.
_pool = Pool("extraction.reader:read_document", size=max(1, PARSERS // 2), seconds=SECONDS_A_PAGE)
_read_lately = PerLoop(
    lambda: TenantCache[ScannedText](
        _CACHE_BYTES,
        size=lambda page: sys.getsizeof(page.markdown) + sys.getsizeof(page.text),
        lifetime=lambda _page: pages.CACHE_SECONDS,
    )
)


@dataclass(frozen=True)
class OcrOutcome:
    document: Document
    pages_to_charge: int = 0  # Those that gave text, and did not come from the cache.
    cut_short: "Message | None" = None  # Why some pages were not tried.


async def read_scans(
    document: Document,
    body: bytes,
    *,
    organisation_id: int,
    seconds: float | None,
    most: int | None = None,
    hold_page: Callable[[], Awaitable[bool]] | None = None,
) -> OcrOutcome:
    """Read at `most` so many scanned pages, in order, while there is time and `hold_page` finds credits for the next.

    The pages that were not read stay in `scanned_pages`. If there is then no text at all, `PageFailure` says why.
    """
    deadline = None if seconds is None else asyncio.get_running_loop().time() + seconds
    cache, digest = _read_lately.get(), await digest_of(body)
    done: dict[int, ScannedText] = {}
    to_charge, cut_short, failure = 0, None, PageFailure("no_content")
    for number in document.scanned_pages[:most]:
        if kept := cache.get(organisation_id, (digest, number)):
            done[number] = kept
            continue
        if hold_page and not await hold_page():
            cut_short, failure = _OUT_OF_CREDITS, PageFailure("insufficient_credits")
            break
        try:
            async with asyncio.timeout_at(deadline):
                done[number] = await read_scanned_page(body, number, organisation_id)
        except PageFailure as unread:
            failure = unread
        except TimeoutError:
            cut_short, failure = _OUT_OF_TIME, PageFailure("ocr_timeout")
            break
        else:
            to_charge += bool(done[number].text)
            cache.put(organisation_id, (digest, number), done[number])
    if not (document.text.strip() or any(page.text for page in done.values())):
        raise failure
    return OcrOutcome(await merged(document, done, organisation_id), to_charge, cut_short)


async def read_scanned_page(body: bytes, number: int, organisation_id: int) -> ScannedText:
    return await _pool.run(partial(recognised, body, number), organisation_id=organisation_id)


async def merged(document: Document, done: Mapping[int, ScannedText], organisation_id: int) -> Document:
    # Telling the language takes a model, which the parsing processes have loaded already.
    return await pages.pool.run(partial(with_pages, document, done), organisation_id=organisation_id)


async def digest_of(body: bytes) -> str:
    return (await asyncio.to_thread(hashlib.sha256, body)).hexdigest()
