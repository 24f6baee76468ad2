"""`POST /v1/search`."""

import hashlib

from django.http import HttpRequest, HttpResponse

from billing.views import KeyedView, paid_operation
from core.api.views import json_reply, present
from search.operation import SearchOutcome, search
from search.request import SearchRequest
from search.results import Result
from search.serializers import SearchRequestSerializer, SearchResponseSerializer


class SearchView(KeyedView):
    @paid_operation(
        operation_id="searchWeb",
        tags=["Search"],
        summary="Search the web, in both Chinese scripts at once",
        description="An empty list means that the web had nothing. An outage is a free 502.",
        request=SearchRequestSerializer,
        reply=SearchResponseSerializer,
        errors=(502,),
    )
    async def post(self, request: HttpRequest) -> HttpResponse:
        asked = SearchRequestSerializer.to_request(self.read_body(request))
        outcome = await search(self.call, asked)
        return json_reply(
            _reply(asked, outcome) | self.receipt_fields(outcome.receipt, cached=outcome.cached)
        )


def _reply(request: SearchRequest, outcome: SearchOutcome) -> dict[str, object]:
    plan, answer, lang = outcome.plan, outcome.answer, request.preferred_locale.tag
    return {
        "query": request.query,
        "lang": lang,
        "search_depth": request.depth,
        **present(answer=answer and answer.text, answer_citations=answer and answer.citations),
        "results": [_result(result, lang) for result in outcome.results],
        "planned": {
            "queries": plan.variants,
            "category": plan.category,
            "time_range": plan.time_range,
            "source": plan.source,
        },
        "ai_generated": False,
        **present(
            warning=outcome.why_empty,
            unresponsive_engines=list(outcome.unresponsive.items()),
            warnings=outcome.remarks.warnings,
            notices=outcome.remarks.notices,
        ),
    }


def _result(result: Result, lang: str) -> dict[str, object]:
    fields: dict[str, object] = {
        "id": hashlib.sha256(result.url.encode()).hexdigest()[:16],
        "title": result.title,
        "url": result.url,
        "snippet": result.snippet,
        "published": result.published,
        "engine": result.engine,
        "score": result.score,
        "language": lang,
    }
    if result.page or result.failure:
        fields |= {"content": result.content, "fetched": result.page is not None}
        fields |= present(
            fetch_error=result.failure and result.failure.message, redirected_from=result.redirected_from
        )
    return fields
