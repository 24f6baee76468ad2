from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from django.utils.translation import gettext_lazy as _

from billing.calls import Call
from core.errors import fill
from extraction.failures import PageFailure
from extraction.operation import Extracted, ExtractRequest, extract
from extraction.serializers import ExtractRequestSerializer
from mcp.markdown import ResultPart, closing, document, link, one_line, source_head
from mcp.tools.tool import Tool

_LONGEST_URL = 300  # Characters shown. The caller has the whole URL.
_READ_ON = _("Cut. To read on, repeat the call with only this URL and start=%(start)s.")


async def _run(call: Call, arguments: dict[str, Any], limit: int) -> str:
    request = replace(ExtractRequestSerializer.to_request(arguments), max_chars=limit)
    outcome = await extract(call, request)
    sections: list[ResultPart] = []
    for number, (asked, entry) in enumerate(outcome.entries, 1):
        url = one_line(asked, _LONGEST_URL)
        if isinstance(entry, PageFailure):
            sections.append(ResultPart(source_head(number, None, url, f"{entry.code}: {entry.message}")))
        else:
            sections += _page(number, url, entry, request)
    return document(sections, closing(outcome.warnings, outcome.receipt, call.request_id), limit)


def _page(number: int, url: str, entry: Extracted, request: ExtractRequest) -> Iterator[ResultPart]:
    page, about = entry.page, entry.page.document
    moved = fill(_("redirected to %(url)s"), url=link(page.final_url)) if page.redirected else None
    icon = f"favicon {link(about.favicon)}" if request.include_favicon and about.favicon else None
    yield ResultPart(
        source_head(number, about.title, url, (about.published or "")[:10], moved, icon),
        entry.content,
        lambda shown: fill(_READ_ON, start=request.start + shown),
        continues=entry.next_start is not None,
    )
    if request.include_images and about.images:
        lines = [f"{link(image.url)} {one_line(image.description or '')}" for image in about.images]
        yield ResultPart(str(fill(_("Images in [%(number)s]:"), number=number)), "\n".join(lines))
    if about.links:
        lines = [f"{link(found.url)} {one_line(found.text)}".rstrip() for found in about.links]
        yield ResultPart(str(fill(_("Links in [%(number)s]:"), number=number)), "\n".join(lines))


EXTRACT = Tool(
    name="kaiwu_extract",
    title="Read web pages",
    description=(
        "Read web pages or PDFs whose URLs you have, as clean Markdown. Long pages are cut and say how to read on; "
        "give query to get only the relevant passages. Credits: {page} a page read, failures free; "
        "query adds {page_query} a call, advanced {render} a page."
    ),
    serializer=ExtractRequestSerializer,
    offered={
        "urls": "The pages to read.",
        "query": "Keeps only the passages about this.",
        "format": None,
        "extract_depth": "advanced runs the page's scripts. Use it when basic (default) finds no content.",
        "scope": "page gives all the text. Use it when main (default) lacks something.",
        "selectors": "CSS. Gives only what matches.",
        "exclude_selectors": "CSS. Leaves out what matches.",
        "include_links": None,
        "inline_links": "false leaves addresses out.",
        "start": "Where to read on from, as a cut result says.",
        "fresh": None,
    },
    also_required=("urls",),
    run=_run,
)
