"""What the formats have in common."""

from collections.abc import Collection
from dataclasses import replace
from datetime import date
from typing import Any

from django.utils.translation import gettext_lazy as _

from billing.views import KeyedView
from core.api.fields import Day, RequestSerializer, invalid, without_unknown
from core.errors import Message
from extraction.failures import PageFailure
from extraction.operation import Extracted, ExtractOutcome
from search.api.serializers import search_request
from search.request import SearchRequest
from search.results import Result

Fields = dict[str, Any]


class IsoDay(Day):
    def to_internal_value(self, value: Any) -> date:
        day = super().to_internal_value(value)
        if value != day.isoformat():
            self.fail("invalid")
        return day


class FormatView(KeyedView):
    schema = None  # Each format has a description of its own, elsewhere.

    def timing(self) -> Fields:
        return {"response_time": self.call.seconds, "request_id": self.request_id}


class FormatSerializer(RequestSerializer):
    """Mixed into a native serializer: keeps the fields that a format has, with that format's own limits."""

    takes: Collection[str]
    ignores_unknown = True
    nullable: Collection[str] | None = None  # None for every field.

    def get_fields(self) -> Fields:
        return {name: field for name, field in super().get_fields().items() if name in self.takes}

    @classmethod
    def parse(cls, body: Any) -> Fields:
        if isinstance(body, dict):
            for name, value in body.items():
                if (
                    value is None
                    and cls.nullable is not None
                    and name in cls.takes
                    and name not in cls.nullable
                ):
                    raise invalid(name, _("must not be null."))
        return super().parse(without_unknown(body, cls)[0] if cls.ignores_unknown else body)

    @classmethod
    def warnings(cls, body: Fields) -> list[Message]:
        """Names the fields that `parse` passed over."""
        return without_unknown(body, cls)[1]


def literal_search(values: Fields) -> SearchRequest:
    """Other formats' callers expect nothing to be inferred unasked, and the query's own language."""
    return replace(search_request(values), infer=False, default_locale=None)


def result_fields(result: Result) -> Fields:
    """What Tavily's results and SearchPipe's both begin with."""
    return {
        "id": result.id,
        "url": result.url,
        "title": result.title,
        "content": result.content,
        "score": result.score,
        "raw_content": result.raw_content,
    }


def with_url_list(body: Any) -> Any:
    """In these formats one string is one URL, commas and all."""
    if isinstance(body, dict) and isinstance(body.get("urls"), str):
        return {**body, "urls": [body["urls"]]}
    return body


def pages_read(outcome: ExtractOutcome) -> list[tuple[str, Extracted]]:
    return [(url, entry) for url, entry in outcome.entries if isinstance(entry, Extracted)]


def pages_failed(outcome: ExtractOutcome) -> list[Fields]:
    return [{"url": url, "error": e.message} for url, e in outcome.entries if isinstance(e, PageFailure)]
