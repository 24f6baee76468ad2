from functools import partial

from django.http import HttpResponseBase

from billing.admission import Receipt
from compat.base import Fields, FormatSerializer, FormatView, IsoDay, literal_search, result_fields
from core.api.arguments import Arguments
from core.api.fields import Choice, Flag, Integer, Text, ignored
from core.api.views import json_reply
from core.errors import ApiError, Message
from search.api.replies import all_notices, answer_fields, evidence
from search.api.serializers import SearchRequestSerializer
from search.api.streaming import stream_search
from search.operation import SearchOutcome, search
from search.request import DAYS_IN_RANGE, MAX_RESULTS, Depth
from search.results import Result

_VALIDATION_TYPES = {
    "invalid_json": "json_invalid",
    "missing_query": "missing",
    "invalid_request": "value_error",
}


class SearchPipeSerializer(FormatSerializer, SearchRequestSerializer):
    nullable = frozenset(
        {"include_domains", "exclude_domains", "time_range", "start_date", "end_date", "country", "language"}
        | {"output_type", "output_schema", "objective"}
    )
    takes = nullable.union(
        {"query", "max_results", "search_depth", "topic", "safe_search", "stream"},
        {"include_answer", "include_raw_content", "include_images"},
    )

    max_results = Integer(min_value=1, max_value=MAX_RESULTS)
    search_depth = Text(max_length=16, allow_blank=True)  # type: ignore[assignment]
    topic = Choice(["general", "news"])
    start_date = IsoDay()
    end_date = IsoDay()
    time_range = Choice(DAYS_IN_RANGE)
    country = Text(max_length=2, allow_blank=True)
    language = Text(max_length=5, allow_blank=True)
    safe_search = Integer(min_value=0, max_value=2)  # type: ignore[assignment]
    include_answer = Flag()  # type: ignore[assignment]
    include_raw_content = Flag()  # type: ignore[assignment]


class SearchPipeSearchView(FormatView):
    async def post(self, sent: Arguments) -> HttpResponseBase:
        call, body = self.paid_call(sent)
        values, warnings = _native(SearchPipeSerializer.parse(body))
        asked = literal_search(values)
        render = partial(self._render, SearchPipeSerializer.warnings(body) + warnings)
        if values.get("stream"):
            return await stream_search(self, asked, render)
        return json_reply(render(*await search(call, asked)))

    def _render(self, warnings: list[Message], outcome: SearchOutcome, receipt: Receipt | None) -> Fields:
        findings = outcome.findings
        images = [{"url": image.url, "description": image.description} for image in findings.images]
        return {
            "query": outcome.request.query,
            "answer": None,
            **answer_fields(outcome),
            "results": [_result(result) for result in findings.results],
            "ai_generated": outcome.ai_generated,
            "images": images if outcome.request.include_images else None,
            "answer_audit": outcome.audit,
            "output": outcome.output,
            "usage": receipt and {"credits_charged": receipt.credits, "cached": findings.cached},
            "warnings": warnings + outcome.remarks.warnings or None,
            "notices": all_notices(outcome) or None,
            **self.timing(),
        }

    def error_body(self, error: ApiError) -> object:
        if error.code not in _VALIDATION_TYPES:
            return {
                "detail": error.message,
                "code": error.code,
                "request_id": self.request_id,
                **error.details,
            }
        field = error.details.get("field")
        place = ["header" if field == "Idempotency-Key" else "body", *filter(None, [field])]
        return {"detail": [{"loc": place, "msg": error.message, "type": _VALIDATION_TYPES[error.code]}]}

    def error_status(self, error: ApiError) -> int:
        return 422 if error.code in _VALIDATION_TYPES else error.status


def _native(given: Fields) -> tuple[Fields, list[Message]]:
    """Return the native fields, and a warning for each value that the format accepts but that has no effect."""
    values = {name: value for name, value in given.items() if value != ""}
    values.setdefault("output_type", "answer" if given.get("include_answer") else "search_results")
    idle = {
        "search_depth": values.get("search_depth") not in tuple(Depth),
        "output_schema": values["output_type"] != "structured",
    }
    warnings = [ignored(name) for name, is_idle in idle.items() if is_idle and values.pop(name, None)]
    raw_content = "markdown" if given.get("include_raw_content") else None
    return values | {
        "include_answer": None,
        "include_raw_content": raw_content,
        "include_evidence": True,
    }, warnings


def _result(result: Result) -> Fields:
    return {**result_fields(result), "published_date": result.published, "evidence": evidence(result)}
