"""The body of `/v1/search`, and the description of its reply."""

from typing import Any

from django.utils.translation import gettext_lazy as _
from rest_framework import serializers

from billing.views import ReceiptSerializer
from core.api.fields import Choice, Flag, Integer, RequestSerializer, Text, invalid
from search.locales import Locale, parse_locale
from search.request import DAYS_IN_RANGE, DEFAULT_RESULTS, MAX_RESULTS, Depth, SearchRequest

_TIME_RANGES = [*DAYS_IN_RANGE, "all"]


class SearchRequestSerializer(RequestSerializer):
    missing_codes = {"query": "missing_query"}

    query = Text(
        required=True,
        max_length=2000,
        help_text="Keywords or a question, in either Chinese script or any language.",
    )
    lang = Text(
        max_length=50,
        help_text="Such as zh-TW (the default), zh-CN, zh-HK or en. Both Chinese scripts are always searched.",
    )
    max_results = Integer(min_value=0, help_text="Default 5, which 0 also means. Over 20 is cut to 20.")
    time_range = Choice(_TIME_RANGES, help_text="Results dated before this window are removed.")
    category = Choice(["general", "news", "auto"])
    search_depth = Choice(
        Depth,
        help_text="ultra-fast and fast cost 0.5 credits; basic (the default) 1; advanced 2, and reads every page.",
    )
    include_answer = Flag(help_text="Adds an answer with [n] citations, for 1 more credit.")

    @classmethod
    def to_request(cls, body: Any) -> SearchRequest:
        values = cls.parse(body)
        return SearchRequest(
            query=values["query"],
            locale=_locale("lang", values.get("lang")),
            max_results=min(values.get("max_results") or DEFAULT_RESULTS, MAX_RESULTS),
            time_range=values.get("time_range"),
            category=None if values.get("category") == "auto" else values.get("category"),
            depth=Depth(values.get("search_depth", Depth.BASIC)),
            include_answer=values.get("include_answer", False),
        )


def _locale(field: str, spelling: str | None) -> Locale | None:
    locale = parse_locale(spelling) if spelling else None
    if spelling and not locale:
        raise invalid(field, _("is not a language that Kaiwu knows. Use a code such as zh-TW, zh-CN or en."))
    return locale


def _strings(**options: Any) -> serializers.ListField:
    return serializers.ListField(child=serializers.CharField(), **options)


class SearchResultSerializer(serializers.Serializer[object]):
    id = serializers.CharField(help_text="The first 16 hex digits of the URL's SHA-256.")
    title = serializers.CharField()
    url = serializers.CharField()
    snippet = serializers.CharField(help_text="As the engine gave it.")
    published = serializers.CharField(allow_null=True, help_text="ISO 8601.")
    engine = serializers.CharField()
    score = serializers.FloatField(min_value=0, max_value=1, help_text="Not scaled to the best hit.")
    language = serializers.CharField(help_text="The request's lang.")
    content = serializers.CharField(required=False, help_text="advanced: the best passages, word for word.")
    fetched = serializers.BooleanField(required=False, help_text="advanced: whether the page was read.")
    fetch_error = serializers.CharField(required=False, help_text="advanced: why it was not.")
    redirected_from = serializers.CharField(
        required=False, help_text="advanced: the engine's URL, if it led to another."
    )


class PlannedSerializer(serializers.Serializer[object]):
    queries = _strings(help_text="The query and its variants.")
    category = serializers.ChoiceField(["general", "news"])
    time_range = serializers.ChoiceField(_TIME_RANGES)
    source = serializers.ChoiceField(["inferred", "user", "mixed"])  # type: ignore[assignment]


class SearchResponseSerializer(ReceiptSerializer):
    query = serializers.CharField()
    lang = serializers.CharField()
    search_depth = serializers.ChoiceField(list(Depth))
    results = SearchResultSerializer(many=True)
    planned = PlannedSerializer()
    ai_generated = serializers.BooleanField()
    answer = serializers.CharField(required=False, help_text="[n] cites the nth result.")
    answer_citations = _strings(required=False, help_text="The URLs that the answer cites.")
    unresponsive_engines = serializers.ListField(child=_strings(min_length=2, max_length=2), required=False)
    warning = serializers.CharField(required=False, help_text="Why there are no results.")
    warnings = _strings(required=False, help_text="For the developer: options that had no effect.")
    notices = _strings(required=False, help_text="For the model: how this reply was made.")
