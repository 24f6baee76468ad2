from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from django.utils.translation import gettext_lazy as _

from accounts.models import Scope
from billing.calls import Call
from core.errors import Message, fill
from extraction.failures import PageFailure
from extraction.formats.sections import autolink
from extraction.operation import Extracted, ExtractRequest, extract
from extraction.serializers import ExtractRequestSerializer
from extraction.view import MAIN_CONTENT
from knowledge.opening import open_documents, uid_in
from mcp.markdown import ResultPart, closing, document, one_line, source_head
from mcp.tools.tool import Tool

_LONGEST_URL = 300  # Characters shown. The caller has the whole URL.
_ONLY_FOR_PAGES = _("Only query, format and start have an effect on your own documents.")
_READ_ON = _("Cut. To read on, repeat the call with only this URL and start=%(start)s.")


async def _run(call: Call, arguments: dict[str, Any], limit: int) -> str:
    request = replace(ExtractRequestSerializer.to_request(arguments), max_chars=limit)
    uids = {url: uid for url in request.urls if (uid := uid_in(url))}
    stored = await open_documents(call, list(uids.values()), request) if uids else {}
    entries = {url: stored[uid] for url, uid in uids.items()}
    warnings, receipt = _warnings_for_stored(request, stored.values()), None
    if on_the_web := tuple(url for url in request.urls if url not in uids):
        outcome = await extract(call, replace(request, urls=on_the_web))
        entries |= outcome.entries
        warnings, receipt = [*warnings, *outcome.warnings], outcome.receipt
    sections: list[ResultPart] = []
    for number, asked in enumerate(request.urls, 1):
        url, entry = one_line(asked, _LONGEST_URL), entries[asked]
        if isinstance(entry, PageFailure):
            sections.append(ResultPart(source_head(number, None, url, f"{entry.code}: {entry.message}")))
        else:
            sections += _page(number, url, entry, request)
    return document(sections, closing(warnings, receipt, call.request_id), limit)


def _warnings_for_stored(
    request: ExtractRequest, entries: Iterable[Extracted | PageFailure]
) -> list[Message]:
    opened = [entry for entry in entries if isinstance(entry, Extracted)]
    is_idle = opened and (request.view != MAIN_CONTENT or request.renders or request.output_schema)
    gaps = dict.fromkeys(entry.passage_gap.message for entry in opened if entry.passage_gap)
    return [
        *([_ONLY_FOR_PAGES] if is_idle else []),
        *gaps,
        *(each for entry in opened for each in entry.warnings),
    ]


def _page(number: int, url: str, entry: Extracted, request: ExtractRequest) -> Iterator[ResultPart]:
    page, about = entry.page, entry.page.document
    moved = fill(_("redirected to %(url)s"), url=autolink(page.final_url)) if page.redirected else None
    icon = f"favicon {autolink(about.favicon)}" if request.include_favicon and about.favicon else None
    yield ResultPart(
        source_head(number, about.title, url, (about.published or "")[:10], moved, icon),
        entry.content,
        lambda shown: fill(_READ_ON, start=request.start + shown),
        continues=entry.next_start is not None,
    )
    if request.include_images and about.images:
        lines = [f"{autolink(image.url)} {one_line(image.description or '')}" for image in about.images]
        yield ResultPart(str(fill(_("Images in [%(number)s]:"), number=number)), "\n".join(lines))
    if about.links:
        lines = [f"{autolink(found.url)} {one_line(found.text)}".rstrip() for found in about.links]
        yield ResultPart(str(fill(_("Links in [%(number)s]:"), number=number)), "\n".join(lines))


EXTRACT = Tool(
    name="kaiwu_extract",
    title="Read pages and documents",
    description=(
        "Read pages, files or search results by URL, as Markdown. Long ones are cut and say how to read on. "
        "Credits: {page} a web page; query adds {page_query} a call, advanced {render} a page."
    ),
    serializer=ExtractRequestSerializer,
    offered={
        "urls": "The pages to read.",
        "query": "Keeps only the passages about this.",
        "format": None,
        "extract_depth": "advanced runs the page's scripts, if basic finds no content.",
        "scope": "page gives all the text, if main lacks something.",
        "selectors": "CSS. Gives only what matches.",
        "exclude_selectors": "CSS. Leaves out what matches.",
        "include_links": None,
        "inline_links": "false leaves addresses out.",
        "start": "Where to read on from, as a cut result says.",
        "fresh": None,
    },
    also_required=("urls",),
    run=_run,
    scopes=(Scope.EXTRACT, Scope.KNOWLEDGE_READ),
)
