from collections.abc import Iterator
from typing import Any

from django.utils.translation import gettext_lazy as _

from billing.calls import Call
from core.api.views import to_json
from core.errors import fill
from mcp.markdown import ResultPart, closing, document, link, one_line, source_head
from mcp.tools.tool import Tool
from search.api.replies import all_notices
from search.api.serializers import SearchRequestSerializer, search_request
from search.operation import SearchOutcome, search
from search.request import SearchRequest
from search.results import Result

_READ_THE_PAGE = _("Cut. Read the page with kaiwu_extract.")
_READ_ON = _("Cut. To read on, call kaiwu_extract with this URL, format=%(format)s and start=%(start)s.")


async def _run(call: Call, arguments: dict[str, Any], limit: int) -> str:
    outcome, receipt = await search(call, search_request(SearchRequestSerializer.parse(arguments)))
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
    place = result.stored.place if result.stored else None
    where = f"{place.kind} {place.label}" if place else None
    day = (result.published or "")[:10]
    head = source_head(number, result.title, result.url, day, where, unread, icon and f"favicon {link(icon)}")
    if not (result.page and result.raw_content):
        return ResultPart(head, result.content, lambda _shown: _READ_THE_PAGE)
    return ResultPart(
        head, result.raw_content, lambda shown: fill(_READ_ON, format=request.raw_content, start=shown)
    )


def _images(outcome: SearchOutcome) -> Iterator[ResultPart]:
    if images := outcome.findings.images:
        lines = [f"{link(image.url)} {one_line(image.description or '')}" for image in images]
        yield ResultPart(f"## {_('Images')}", "\n".join(lines))


SEARCH = Tool(
    name="kaiwu_search",
    title="Search the web",
    description=(
        "Search the web for current or unfamiliar facts, in any language. A Chinese query covers Traditional and "
        "Simplified sources at once. Returns numbered sources with excerpts; read one in full with kaiwu_extract. "
        "Credits: {search_basic} (fast {search_fast}, advanced {search_advanced}); include_answer adds {answer}."
    ),
    serializer=SearchRequestSerializer,
    offered={
        "query": None,
        "objective": None,
        "sources": None,
        "search_depth": "Default basic. advanced reads each page and returns its best passages.",
        "max_results": "Default 5, at most 20.",
        "category": None,
        "lang": None,
        "country": None,
        "time_range": None,
        "start_date": "YYYY-MM-DD: nothing published earlier.",
        "end_date": "YYYY-MM-DD: nothing published later.",
        "include_domains": None,
        "exclude_domains": None,
        "exact_match": None,
        "include_answer": "Adds a short answer with [n] citations, or a note that the results hold none.",
        "include_raw_content": "Whole pages instead of excerpts. Implies advanced.",
        "include_images": "Adds image URLs.",
    },
    run=_run,
)
