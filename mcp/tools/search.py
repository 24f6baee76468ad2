from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from django.utils.translation import gettext_lazy as _

from billing.calls import Call
from core.api.views import to_json
from core.errors import Message, fill
from extraction.formats.sections import autolink
from knowledge.models import address_of
from mcp.markdown import ResultPart, closing, document, one_line, quoted_name, source_head
from mcp.tools.tool import Tool
from search.api.replies import all_notices
from search.api.serializers import SearchRequestSerializer, search_request
from search.operation import SearchOutcome, search
from search.request import SearchRequest
from search.results import Result

_READ_THE_PAGE = _("Cut. Read the page with kaiwu_extract.")
_READ_THE_PAPER = _("Cut. Read the paper with read_content.")
_READ_ON = _("Cut. To read on, call kaiwu_extract with this URL, format=%(format)s and start=%(start)s.")


async def _run(call: Call, arguments: dict[str, Any], limit: int) -> str:
    request = replace(search_request(SearchRequestSerializer.parse(arguments)), drops_weak=True)
    outcome, receipt = await search(call, request)
    sections = [*_conclusions(outcome), *_sources(outcome), *_images(outcome)]
    remarks = [*all_notices(outcome), *outcome.remarks.warnings]
    return document(sections, closing(remarks, receipt, call.request_id), limit)


def _conclusions(outcome: SearchOutcome) -> Iterator[ResultPart]:
    # An answer counts for as much as all its sources, so it is the last thing to be cut.
    weight = len(outcome.findings.results) + 1
    if outcome.answer:
        label = _("Answer, written by a model") if outcome.answer.by_model else _("Answer, from the sources")
        confidence = fill(_("Confidence: %(value)s"), value=outcome.answer.confidence)
        yield ResultPart(f"## {label}\n{confidence}", outcome.answer.text, weight=weight)
    if outcome.output is not None:
        yield ResultPart(f"## {_('Structured output')}", to_json(outcome.output).decode(), weight=weight)
    statements = outcome.audit.statements if outcome.audit else []
    if doubts := [f"{s.verdict}: {one_line(s.text)}" for s in statements if s.verdict != "supported"]:
        yield ResultPart(f"## {_('Statements that the sources do not confirm')}", "\n".join(doubts))


def _sources(outcome: SearchOutcome) -> Iterator[ResultPart]:
    if not outcome.findings.results:
        yield ResultPart(str(_("No results.")))
    for number, result in enumerate(outcome.findings.results, 1):
        yield _source(number, result, outcome.request)
        if outcome.request.include_evidence and result.quote:
            yield ResultPart(str(fill(_("Quote from [%(number)s]:"), number=number)), result.quote.text)


def _source(number: int, result: Result, request: SearchRequest) -> ResultPart:
    icon = result.page.document.favicon if request.include_favicon and result.page else None
    unread = fill(_("not read: %(why)s"), why=result.failure.message) if result.failure else None
    day = (result.published or "")[:10]
    head = source_head(
        number, result.title, result.url, day, *_origin(result), unread, icon and f"favicon {autolink(icon)}"
    )
    if result.stored and result.stored.doc_id:
        return ResultPart(head, result.raw_content or result.content, lambda _shown: _READ_THE_PAPER)
    if not (result.page and result.raw_content):
        return ResultPart(head, result.content, lambda _shown: _READ_THE_PAGE)
    return ResultPart(
        head, result.raw_content, lambda shown: fill(_READ_ON, format=request.raw_content, start=shown)
    )


def _origin(result: Result) -> Iterator[Message]:
    """Say where in which stored document a result is, and how to open it if its own URL leads elsewhere."""
    if not (stored := result.stored):
        return
    if stored.filed and stored.filed.file_name:
        yield f"file {quoted_name(stored.filed.file_name)}"
    if stored.place:
        kind, label = stored.place
        yield f"{kind} {quoted_name(label) if isinstance(label, str) else label}"
    if stored.doc_id:
        yield f"doc_id={stored.doc_id}"
    if stored.filed:
        yield f"collection {stored.filed.collection}"
        if stored.filed.metadata:
            yield to_json(stored.filed.metadata).decode()
        if result.url != (address := address_of(stored.id)):
            yield fill(_("stored copy, for kaiwu_extract: %(url)s"), url=autolink(address))


def _images(outcome: SearchOutcome) -> Iterator[ResultPart]:
    if images := outcome.findings.images:
        lines = [f"{autolink(image.url)} {one_line(image.description or '')}" for image in images]
        yield ResultPart(f"## {_('Images')}", "\n".join(lines))


SEARCH = Tool(
    name="kaiwu_search",
    title="Search the web",
    description=(
        "Search for current or unfamiliar facts, in any language and both Chinese scripts. One query may ask several "
        "things. Returns numbered sources with excerpts. "
        "Credits: {search_basic} (fast {search_fast}, advanced {search_advanced}); include_answer adds {answer}."
    ),
    serializer=SearchRequestSerializer,
    offered={
        "query": None,
        "objective": "What it is for. Guides the ranking.",
        "sources": "Default web. knowledge is the organisation's own documents.",
        "collections": "Only documents in these. kaiwu_collections lists them.",
        "where": 'Only documents with this metadata, as JSON: {"dept":"hr","year":{"gte":2025}}. Also in, lte.',
        "search_depth": "Default basic. advanced reads each page.",
        "max_results": "Default 5, at most 20.",
        "min_score": "Leaves out weaker results. 0 keeps even the plainly weak.",
        "category": None,
        "lang": "The answer's language. Default zh-TW.",
        "country": "A region to prefer.",
        "time_range": None,
        "start_date": "YYYY-MM-DD: nothing published earlier.",
        "end_date": "YYYY-MM-DD: nothing published later.",
        "include_domains": None,
        "exclude_domains": "None of these.",
        "exact_match": "The query must appear as a phrase.",
        "include_answer": "Adds a short answer with [n] citations.",
        "include_raw_content": "Whole pages instead of excerpts. Implies advanced.",
        "include_images": "Adds image URLs.",
    },
    run=_run,
)
