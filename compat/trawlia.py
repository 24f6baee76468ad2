from dataclasses import replace

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.utils.encoding import iri_to_uri

from billing.admission import Receipt
from billing.units import rounded_up
from compat import base
from compat.base import Fields, FormatSerializer, FormatView, IsoDay
from core.api.arguments import Arguments
from core.api.fields import Choice, Flag, Integer, Text
from core.api.views import ApiView, json_reply, present
from core.errors import ApiError
from extraction.browser.installation import browser_available
from extraction.operation import Extracted, ExtractRequest, extract
from extraction.serializers import ExtractRequestSerializer
from search.api.replies import all_notices, answer_citations, answer_fields
from search.api.serializers import SearchRequestSerializer
from search.operation import SearchOutcome, search
from search.request import DAYS_IN_RANGE, MAX_RESULTS, Depth, SearchRequest
from search.results import Result

_DATE_FILTERS = frozenset({"time_range", "start_date", "end_date"})


class _Strict(FormatSerializer):
    ignores_unknown = False
    nullable = ()


class TrawliaSearchSerializer(_Strict, SearchRequestSerializer):
    takes = base.SEARCH_FIELDS

    query = Text(required=True, max_length=1000)
    topic = Choice(["general", "news", "finance"])
    max_results = Integer(min_value=0, max_value=MAX_RESULTS)
    start_date = IsoDay()
    end_date = IsoDay()
    time_range = Choice([*DAYS_IN_RANGE, *(name[0] for name in DAYS_IN_RANGE)])
    safe_search = Flag()  # type: ignore[assignment]


class TrawliaExtractSerializer(_Strict, ExtractRequestSerializer):
    takes = base.EXTRACT_FIELDS

    query = Text(max_length=1000)


class _TrawliaErrors(ApiView):
    schema = None

    def error_body(self, error: ApiError) -> object:
        return {"error": error.code, "message": error.message, "request_id": self.request_id, **error.details}


class TrawliaSearchView(_TrawliaErrors, FormatView):
    async def post(self, sent: Arguments) -> HttpResponse:
        call, body = self.paid_call(sent)
        values = TrawliaSearchSerializer.parse(body)
        outcome, receipt = await search(call, base.literal_search(_native(values)))
        results = outcome.findings.results[: values.get("max_results")]
        return json_reply(
            {
                "query": outcome.request.query,
                **_answer(outcome),
                "results": [_result(result, outcome.request) for result in results],
                **_images(outcome),
                **_usage(values, receipt),
                **present(warnings=outcome.remarks.warnings, notices=all_notices(outcome)),
                **self.timing(),
            }
        )


class TrawliaExtractView(_TrawliaErrors, FormatView):
    async def post(self, sent: Arguments) -> HttpResponse:
        call, body = self.paid_call(sent)
        asked = replace(TrawliaExtractSerializer.to_request(base.with_url_list(body)), must_deliver=True)
        outcome = await extract(call, asked)
        return json_reply(
            {
                "results": [_page(url, entry, asked) for url, entry in base.pages_read(outcome)],
                "failed": base.pages_failed(outcome),
                **_usage(body, outcome.receipt),
                **present(warnings=outcome.warnings),
                **self.timing(),
            }
        )


class TrawliaHealthView(_TrawliaErrors):
    async def get(self, request: HttpRequest) -> HttpResponse:
        return json_reply({"ok": True, "ai": bool(settings.KAIWU_LLM), "render": browser_available()})


def _native(values: Fields) -> Fields:
    reads = values.get("include_answer") or values.get("include_images")
    return values | present(
        search_depth=reads and Depth.ADVANCED,
        undated=not _DATE_FILTERS.isdisjoint(values) and "drop",
        safe_search=values.get("safe_search") and 2,
    )


def _answer(outcome: SearchOutcome) -> Fields:
    citations = list(map(iri_to_uri, answer_citations(outcome)))
    return answer_fields(outcome) | ({"answer_citations": citations} if outcome.answer else {})


def _images(outcome: SearchOutcome) -> Fields:
    descriptions = {iri_to_uri(image.url): image.description for image in outcome.findings.images}
    described = {"image_descriptions": descriptions} if outcome.request.describe_images else {}
    return {"images": list(descriptions), **described}


def _usage(values: Fields, receipt: Receipt) -> Fields:
    return {"usage": {"credits": rounded_up(receipt.spent)}} if values.get("include_usage") else {}


def _result(result: Result, request: SearchRequest) -> Fields:
    page, failure = result.page, result.failure
    fields: Fields = {
        "id": result.id,
        "title": result.title,
        "url": iri_to_uri(result.url),
        "content": result.content,
        "score": result.score,
        **present(
            published_date=result.published,
            fetch_error=failure and failure.message,
            redirected_from=result.redirected_from,
            raw_content=result.raw_content,
        ),
    }
    if page or failure:
        fields["fetched"] = page is not None
    if request.include_images:
        fields["images"] = [iri_to_uri(image.url) for image in page.document.images] if page else []
    if request.include_favicon:
        fields["favicon"] = page and page.document.favicon
    return fields


def _page(url: str, entry: Extracted, asked: ExtractRequest) -> Fields:
    document = entry.page.document
    return {
        "url": url,
        "content": entry.content,
        "source": entry.page.source,
        **present(title=document.title),
        **({"images": [iri_to_uri(image.url) for image in document.images]} if asked.include_images else {}),
        **({"favicon": document.favicon} if asked.include_favicon else {}),
    }
