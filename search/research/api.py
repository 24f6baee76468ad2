"""These views serve `/v1/research`."""

from collections.abc import AsyncIterator

from django.http import HttpResponse, HttpResponseBase
from django.utils.translation import gettext_lazy as _
from drf_spectacular.utils import OpenApiParameter, extend_schema

from billing.views import KEY_AUTH, KeyedView, paid_operation
from core.api.arguments import Arguments
from core.api.fields import invalid
from core.api.schema import error_responses
from core.api.views import event, event_stream, json_reply
from core.database import in_corpus
from knowledge.api_common import ID
from search.research import jobs
from search.research.replies import described, step_fields
from search.research.reply_schemas import ResearchSerializer, ResearchStartedSerializer
from search.research.request import ResearchRequest, ResearchRequestSerializer

KEEP_ALIVE = b": working\n\n"

_RESPONSES = {200: ResearchSerializer, **error_responses(400, 401, 403, 404, 500)}


class StartResearchView(KeyedView):
    route = "v1/research"

    @paid_operation(
        operation_id="startResearch",
        tags=["Research"],
        summary="Start researching a question in the background",
        description="Each step is charged at its usual price, up to max_credits. Follow it at /v1/research/{id}.",
        request=ResearchRequestSerializer,
        reply=ResearchStartedSerializer,
        errors=(503,),
        streams=True,
    )
    async def post(self, sent: Arguments) -> HttpResponseBase:
        call, body = self.paid_call(sent)
        snapshot, receipt = await jobs.start(call, request := ResearchRequest.parse(body))
        started = described(snapshot) | self.receipt_fields(receipt, cached=False)
        if request.is_streamed:
            return event_stream(self._events(snapshot.research.uid, started))
        return json_reply(started)

    async def _events(self, uid: str, started: object) -> AsyncIterator[bytes]:
        """The research goes on if the caller hangs up, so that a lost connection loses nothing."""
        yield event("started", started)
        sent = 0
        try:
            async for snapshot in jobs.follow(self.call.caller, uid):
                yield (
                    b"".join(event("step", step_fields(step)) for step in snapshot.steps[sent:]) or KEEP_ALIVE
                )
                sent = len(snapshot.steps)
            yield event("done", described(snapshot) | {"request_id": self.request_id})
        except Exception as failure:
            yield event("error", self.error_body(self.as_api_error(failure)))


class ResearchView(KeyedView):
    route = "v1/research/<str:id>"

    @extend_schema(
        operation_id="readResearch",
        tags=["Research"],
        summary="The steps so far, and at the end the report",
        description="Free. It needs the scopes and collections that the research had.",
        auth=KEY_AUTH,
        parameters=[ID],
        responses=_RESPONSES,
    )
    async def get(self, sent: Arguments, id: str) -> HttpResponse:
        snapshot = await in_corpus(jobs.read, self.call.caller, id)
        return json_reply(described(snapshot) | {"request_id": self.request_id})

    @extend_schema(
        operation_id="cancelResearch",
        tags=["Research"],
        summary="Cancel research, or erase it",
        description="Free. The report then has what was found so far.",
        auth=KEY_AUTH,
        parameters=[ID, OpenApiParameter("erase", bool, description="Also deletes it for good.")],
        responses=_RESPONSES,
    )
    async def delete(self, sent: Arguments, id: str) -> HttpResponse:
        if (erase := sent.query.get("erase", "false").lower()) not in ("true", "false"):
            raise invalid("erase", _("must be true or false."))
        snapshot = await in_corpus(jobs.cancel, self.call.caller, id, erase=erase == "true")
        return json_reply(described(snapshot) | {"request_id": self.request_id})
