from collections.abc import Callable
from typing import Any

from django.http import HttpResponse
from drf_spectacular.utils import OpenApiParameter, extend_schema

from billing.views import KEY_AUTH, F, KeyedView, paid_operation
from core.api.arguments import Arguments
from core.api.schema import error_responses
from core.api.views import json_reply
from core.database import in_corpus
from core.jobs.models import UNDER_WAY
from knowledge.api_common import ID
from knowledge.crawling import crawls, replies
from knowledge.crawling.mapping import map_site
from knowledge.crawling.serializers import CrawlRequestSerializer, MapRequestSerializer

_PAGE = 50  # Crawls or results in a reply, by default.
_MAX_PAGE = 200
_MAX_CURSOR = 10**9
_LIMIT = OpenApiParameter("limit", {"type": "integer", "minimum": 1, "maximum": _MAX_PAGE, "default": _PAGE})
_CURSOR = OpenApiParameter("cursor", str, description="The next_cursor of the reply before.")


def _free_operation(reply: type, **schema: Any) -> Callable[[F], F]:
    responses = {200: reply, **error_responses(400, 401, 403, 404, 500)}
    return extend_schema(tags=["Crawl"], auth=KEY_AUTH, responses=responses, **schema)


class MapView(KeyedView):
    route = "v1/map"

    @paid_operation(
        operation_id="mapSite",
        tags=["Crawl"],
        summary="List a site's pages, from its sitemaps and links",
        description="1 credit, or nothing if no page is found.",
        request=MapRequestSerializer,
        reply=replies.MapResponseSerializer,
    )
    async def post(self, sent: Arguments) -> HttpResponse:
        call, body = self.paid_call(sent)
        found = await map_site(call, *MapRequestSerializer.to_request(body))
        failure = {"error": found.failure.message, "error_code": found.failure.code} if found.failure else {}
        warnings = {"warnings": found.warnings} if found.warnings else {}
        receipt = self.receipt_fields(found.receipt, cached=False)
        return json_reply({"urls": found.urls, "stop_reason": found.stop, **failure, **warnings, **receipt})


class CrawlsView(KeyedView):
    route = "v1/crawl"

    @paid_operation(
        operation_id="startCrawl",
        tags=["Crawl"],
        summary="Start reading a site in the background",
        description="Each page delivered costs 1 credit, as it is read. Follow it at /v1/crawl/{id}.",
        request=CrawlRequestSerializer,
        reply=replies.CrawlStartedSerializer,
    )
    async def post(self, sent: Arguments) -> HttpResponse:
        call, body = self.paid_call(sent)
        crawl, receipt = await crawls.start(call, CrawlRequestSerializer.to_request(body))
        return json_reply(replies.described(crawl) | self.receipt_fields(receipt, cached=False))

    @_free_operation(
        replies.CrawlListSerializer,
        operation_id="listCrawls",
        summary="The organisation's crawls, newest first",
        parameters=[_LIMIT, _CURSOR],
    )
    async def get(self, sent: Arguments) -> HttpResponse:
        before, limit = sent.query.get("cursor"), sent.number("limit", _MAX_PAGE) or _PAGE
        found, more = await in_corpus(crawls.newest, self.call.caller, before=before, limit=limit)
        return json_reply(
            {
                "crawls": [replies.described(crawl) for crawl in found],
                "next_cursor": found[-1].uid if more else None,
                "request_id": self.request_id,
            }
        )


class CrawlView(KeyedView):
    route = "v1/crawl/<str:id>"

    @_free_operation(
        replies.CrawlResultsSerializer,
        operation_id="readCrawl",
        summary="A crawl's status and its pages so far",
        parameters=[ID, _LIMIT, _CURSOR],
    )
    async def get(self, sent: Arguments, id: str) -> HttpResponse:
        # A cursor is the number of the first page to send.
        first = sent.number("cursor", _MAX_CURSOR) or 1
        limit = sent.number("limit", _MAX_PAGE) or _PAGE
        crawl, pages, more = await in_corpus(crawls.read, self.call.caller, id, after=first - 1, limit=limit)
        return json_reply(
            {
                **replies.described(crawl),
                "results": [replies.result(page) for page in pages],
                "next_cursor": str(first + len(pages)) if more or crawl.status in UNDER_WAY else None,
                "request_id": self.request_id,
            }
        )

    @_free_operation(
        replies.CrawlStateSerializer,
        operation_id="cancelCrawl",
        summary="Cancel a crawl, and end its refreshes",
        description="Its results and the documents that it saved stay, and a change that waits is dropped.",
        parameters=[ID],
    )
    async def delete(self, sent: Arguments, id: str) -> HttpResponse:
        crawl = await in_corpus(crawls.cancel, self.call.caller, id)
        return json_reply({**replies.described(crawl), "request_id": self.request_id})


class AcceptView(KeyedView):
    route = "v1/crawl/<str:id>/accept"

    @_free_operation(
        replies.CrawlStateSerializer,
        operation_id="acceptSiteChange",
        summary="Accept the change that stopped a crawl as site_changed",
        description="The run goes on: it removes the pages that vanished, and saves those that it held, at the "
        "usual price. Needs the knowledge:write scope too.",
        request=None,
        parameters=[ID, OpenApiParameter("run", int, description="Refuses if a later run has begun.")],
    )
    async def post(self, sent: Arguments, id: str) -> HttpResponse:
        crawl = await in_corpus(crawls.accept, self.call.caller, id, sent.number("run", _MAX_CURSOR))
        return json_reply({**replies.described(crawl), "request_id": self.request_id})
