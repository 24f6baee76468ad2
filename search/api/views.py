"""`POST /v1/search` and `POST /v1/verify`."""

from django.http import HttpRequest, HttpResponse, HttpResponseBase

from billing.admission import Receipt
from billing.views import KeyedView, paid_operation
from core.api.views import json_reply
from search.api.replies import search_reply, verify_reply
from search.api.reply_schemas import SearchResponseSerializer, VerifyResponseSerializer
from search.api.serializers import (
    SearchRequestSerializer,
    VerifyRequestSerializer,
    search_request,
    verify_request,
)
from search.api.streaming import stream_search
from search.operation import SearchOutcome, search
from search.verify.operation import verify


class SearchView(KeyedView):
    @paid_operation(
        operation_id="searchWeb",
        tags=["Search"],
        summary="Search the web, in both Chinese scripts at once",
        description="An empty list means that the web had nothing. An outage is a free 502.",
        request=SearchRequestSerializer,
        reply=SearchResponseSerializer,
        errors=(502, 503),
        streams=True,
    )
    async def post(self, request: HttpRequest) -> HttpResponseBase:
        values = SearchRequestSerializer.parse(self.read_body(request))
        if values.get("stream"):
            return await stream_search(self, search_request(values), self._render)
        return json_reply(self._render(*await search(self.call, search_request(values))))

    def _render(self, outcome: SearchOutcome, receipt: Receipt | None) -> dict[str, object]:
        paid = self.receipt_fields(receipt, cached=outcome.findings.cached) if receipt else {}
        return search_reply(outcome) | {"request_id": self.request_id} | paid


class VerifyView(KeyedView):
    @paid_operation(
        operation_id="verifyClaim",
        tags=["Search"],
        summary="Check a claim against given pages or texts, or against a search",
        description="2 credits, or less if a source was not read whole. "
        "With no language model, only what a source plainly states is called supported.",
        request=VerifyRequestSerializer,
        reply=VerifyResponseSerializer,
        errors=(502,),
    )
    async def post(self, request: HttpRequest) -> HttpResponse:
        outcome = await verify(
            self.call, verify_request(VerifyRequestSerializer.parse(self.read_body(request)))
        )
        return json_reply(verify_reply(outcome) | self.receipt_fields(outcome.receipt, cached=False))
