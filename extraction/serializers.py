"""The body of `/v1/extract`, and the description of its reply."""

import re
from typing import Any

from django.utils.translation import gettext_lazy as _
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from billing.views import ReceiptSerializer
from core.api.fields import Choice, RequestSerializer, Text, invalid, refuse_unstorable
from core.errors import fill
from extraction.operation import ExtractRequest

MAX_URLS = 20
FORMATS = ["markdown", "text"]

_COMMAS = ",，、;；"
_HOST = r"(?:[\w-]{1,63}\.){1,8}(?!(?:s?html?|php|aspx?|jsp|pdf|jpe?g|png)\b)(?:[^\W\d]{2,24}|(?<=\d\.)\d+(?=[:/]))"
# A comma may be part of an address, so it separates only before a space or another address.
_SEPARATOR = re.compile(
    rf"[\r\n]|[{_COMMAS}](?=[\s{_COMMAS}]|$|[a-z]{{2,10}}://|{_HOST}(?:[:/?#\s{_COMMAS}]|$))|\s(?=https?://)",
    re.IGNORECASE,
)


@extend_schema_field(
    {
        "oneOf": [
            {"type": "array", "items": {"type": "string"}, "minItems": 1, "maxItems": MAX_URLS},
            {"type": "string"},
        ]
    }
)
class Urls(serializers.Field[Any, Any, Any, Any]):
    default_error_messages = {"invalid": _("must be a list of strings, or one string.")}

    def to_internal_value(self, data: Any) -> list[str]:
        urls = [url.strip() for url in _SEPARATOR.split(data)] if isinstance(data, str) else data
        if not isinstance(urls, list) or not all(isinstance(url, str) for url in urls):
            self.fail("invalid")
        refuse_unstorable("".join(urls))
        return [url for url in urls if url.strip()]


class ExtractRequestSerializer(RequestSerializer):
    urls = Urls(
        required=False, allow_null=True, help_text="Up to 20: a list, or one string separated by commas."
    )
    url = Text(allow_blank=True, trim_whitespace=False, help_text="One URL, instead of urls.")
    format = Choice(FORMATS, help_text="Default markdown.")
    query = Text(
        max_length=2000,
        allow_blank=True,
        help_text="Keeps only the passages about this, for 1 more credit a call.",
    )

    @classmethod
    def to_request(cls, body: Any) -> ExtractRequest:
        values = cls.parse(body)
        urls = values.get("urls", [])
        if values.get("url", "").strip() and values["url"] not in urls:
            urls.append(values["url"])
        if not urls:
            raise invalid("urls", _("is required."), "missing_urls")
        if len(urls) > MAX_URLS:
            raise invalid("urls", fill(_("takes at most %(limit)s URLs."), limit=MAX_URLS), "too_many_urls")
        return ExtractRequest(tuple(urls), values.get("format", "markdown"), values.get("query") or None)


class ExtractResultSerializer(serializers.Serializer[object]):
    url = serializers.CharField(help_text="As it was asked for.")
    status = serializers.ChoiceField(["success", "failed"])
    title = serializers.CharField(allow_null=True)
    content = serializers.CharField(allow_blank=True, help_text="Empty on failure.")
    format = serializers.ChoiceField(FORMATS)
    length = serializers.IntegerField(help_text="Of content, in code points.")
    published = serializers.CharField(allow_null=True, help_text="ISO 8601.")
    language = serializers.CharField(allow_null=True)
    source = serializers.ChoiceField(["fetch", "cache"], allow_null=True)  # type: ignore[assignment]
    author = serializers.CharField(required=False)
    final_url = serializers.CharField(required=False, help_text="Where redirects led.")
    error = serializers.CharField(required=False, help_text="Why it failed, for people.")
    error_code = serializers.CharField(required=False, help_text="Why it failed, for programs.")


class ExtractResponseSerializer(ReceiptSerializer):
    results = ExtractResultSerializer(many=True)
    success_count = serializers.IntegerField()
    failed_count = serializers.IntegerField()
    format = serializers.ChoiceField(FORMATS)
