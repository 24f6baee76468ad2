"""These views serve `POST /v1/search` and `POST /v1/verify`."""

from django.http import HttpResponse, HttpResponseBase

from billing.admission import Receipt
from billing.views import KeyedView, paid_operation
from core.api.arguments import Arguments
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
    route = "v1/search"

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
    async def post(self, sent: Arguments) -> HttpResponseBase:
        call, body = self.paid_call(sent)
        values = SearchRequestSerializer.parse(body)
        if values.get("stream"):
            return await stream_search(self, search_request(values), self._render)
        return json_reply(self._render(*await search(call, search_request(values))))

    def _render(self, outcome: SearchOutcome, receipt: Receipt | None) -> dict[str, object]:
        paid = self.receipt_fields(receipt, cached=outcome.findings.cached) if receipt else {}
        return search_reply(outcome) | {"request_id": self.request_id} | paid


class VerifyView(KeyedView):
    route = "v1/verify"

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
    async def post(self, sent: Arguments) -> HttpResponse:
        call, body = self.paid_call(sent)
        outcome = await verify(call, verify_request(VerifyRequestSerializer.parse(body)))
        return json_reply(verify_reply(outcome) | self.receipt_fields(outcome.receipt, cached=False))
