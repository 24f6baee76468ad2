"""These views serve Tavily's `/research`, which its clients either poll or read as a stream."""

from collections.abc import AsyncIterator, Iterator

from django.http import HttpResponse, HttpResponseBase
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from billing.units import as_credits
from compat.base import Fields, FormatSerializer
from compat.tavily import TavilyView
from core.api.arguments import Arguments
from core.api.fields import Choice, Text
from core.api.views import data_event, event_stream, json_reply, present
from core.database import in_corpus
from core.jobs.models import Status
from search.research import jobs
from search.research.api import KEEP_ALIVE
from search.research.jobs import Snapshot
from search.research.models import ResearchStep, StepKind
from search.research.replies import all_notices
from search.research.report import Report
from search.research.request import DEFAULT_CREDITS, ResearchRequest, ResearchRequestSerializer
from search.research.sections import SourceEntry

_CREDITS_OF_MODEL = {"mini": DEFAULT_CREDITS // 2, "auto": DEFAULT_CREDITS, "pro": DEFAULT_CREDITS * 2}
_PASSED_ON = ("output_schema", "stream", "include_domains", "exclude_domains", "max_credits")
_TOOL_OF_KIND: dict[str, str] = {StepKind.SEARCH: "WebSearch", StepKind.WRITE: "Generating"}
_NUMBERED_ONLY = _("Citations are always numbered, so citation_format had no effect.")
_NO_OUTPUT = _("Nothing that was found fits output_schema.")


class TavilyResearchSerializer(FormatSerializer, ResearchRequestSerializer):
    takes = frozenset({"input", "model", "citation_format", *_PASSED_ON})

    input = Text(required=True, max_length=2000)
    model = Choice(_CREDITS_OF_MODEL)
    citation_format = Choice(["numbered", "mla", "apa", "chicago"])


class TavilyResearchView(TavilyView):
    async def post(self, sent: Arguments) -> HttpResponseBase:
        call, body = self.paid_call(sent)
        values, warnings = TavilyResearchSerializer.parse(body), TavilyResearchSerializer.warnings(body)
        if values.get("citation_format", "numbered") != "numbered":
            warnings.append(_NUMBERED_ONLY)
        model = values.get("model", "auto")
        native = {"question": values["input"], "max_credits": _CREDITS_OF_MODEL[model]}
        native |= {name: values[name] for name in _PASSED_ON if name in values}
        snapshot, _receipt = await jobs.start(call, request := ResearchRequest.parse(native, is_literal=True))
        if request.is_streamed:
            return event_stream(self._chunks(snapshot.research.uid, model))
        echo = {"input": request.question, "model": model, "response_time": call.seconds}
        return json_reply(_state(snapshot) | echo | present(warnings=warnings))

    async def _chunks(self, uid: str, model: str) -> AsyncIterator[bytes]:
        def chunk(delta: Fields) -> bytes:
            head = {"id": uid, "object": "chat.completion.chunk", "model": model}
            choices = [{"delta": {"role": "assistant", **delta}}]
            return data_event(head | {"created": int(timezone.now().timestamp()), "choices": choices})

        sent = 0
        try:
            async for snapshot in jobs.follow(self.call.caller, uid):
                deltas = [delta for step in snapshot.steps[sent:] for delta in _tool_deltas(uid, step)]
                for piece in list(map(chunk, deltas)) or [KEEP_ALIVE]:
                    yield piece
                sent = len(snapshot.steps)
            state = _state(snapshot)
        except Exception as failure:
            state = {"error": self.as_api_error(failure).message}
        if "error" in state:
            yield data_event({"id": uid, "object": "error", "error": state["error"]})
        else:
            yield chunk({"content": state["content"]})
            yield chunk({"sources": state["sources"]})
        yield b"event: done\n\n"


class TavilyResearchStateView(TavilyView):
    async def get(self, sent: Arguments, id: str) -> HttpResponse:
        snapshot = await in_corpus(jobs.read, self.call.caller, id)
        wants_usage = sent.query.get("include_usage", "").lower() == "true"
        usage = present(usage=wants_usage and {"credits": as_credits(snapshot.research.spent)})
        return json_reply(_state(snapshot) | usage, 200 if snapshot.has_ended else 202)


def _state(snapshot: Snapshot) -> Fields:
    """Clients poll until `completed` or `failed`, so research that stopped early must be one of the two."""
    research = snapshot.research
    seconds = ((research.finished_at or timezone.now()) - research.created_at).total_seconds()
    state = {
        "request_id": research.uid,
        "created_at": research.created_at,
        "response_time": round(seconds, 3),
    }
    if not snapshot.has_ended:
        return state | {"status": "pending" if research.status == Status.QUEUED else "in_progress"}
    report, has_schema = Report(snapshot), bool(ResearchRequest.of(research).search.output_schema)
    if research.status != Status.COMPLETED and not report.sources:
        return state | {"status": "failed", "error": report.why_short}
    if has_schema and report.output is None:
        return state | {"status": "failed", "error": report.why_short or _NO_OUTPUT}
    return state | {
        "status": "completed",
        "completed_at": research.finished_at,
        "content": report.output if has_schema else report.text,
        "sources": list(map(_source, report.sources)),
        **present(warnings=[report.why_short] if report.why_short else None, notices=all_notices(snapshot)),
    }


def _tool_deltas(uid: str, step: ResearchStep) -> Iterator[Fields]:
    queries = [inquiry["query"] for inquiry in step.inquiries]
    tool = {"name": _TOOL_OF_KIND.get(step.kind, "Planning"), "id": f"{uid}.{step.number}"}
    tool["arguments"] = "; ".join(queries)
    is_search = step.kind == StepKind.SEARCH
    asked = {"queries": queries} if is_search else {}
    found = {"sources": list(map(_source, step.section.get("sources", ())))} if is_search else {}
    for kind, more in (("tool_call", asked), ("tool_response", found)):
        yield {"tool_calls": {"type": kind, kind: [{**tool, **more}]}}


def _source(entry: SourceEntry) -> Fields:
    return {"url": entry["url"], "title": entry["title"], "favicon": None}
