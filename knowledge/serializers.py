"""The bodies of `/v1/knowledge`, and the description of its replies."""

import hashlib
from typing import Any

from django.utils.translation import gettext_lazy as _
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from billing.views import ReceiptSerializer
from core.api.fields import RequestSerializer, Text, invalid
from core.errors import ApiError, fill
from extraction.serializers import FORMATS, MAX_URLS, Urls
from knowledge.adding.files import File, known_encoding
from knowledge.operation import MAX_DOCUMENTS, AddRequest, Typed

_TYPED_FIELDS = {
    "title": "Default: the text's opening.",
    "text": "The document.",
    "url": "Where it is from, for citations. It is not fetched.",
}


@extend_schema_field(
    {
        "type": "array",
        "maxItems": MAX_DOCUMENTS,
        "items": {
            "type": "object",
            "additionalProperties": False,
            "properties": {
                name: {"type": ["string", "null"], "description": what}
                for name, what in _TYPED_FIELDS.items()
            },
        },
    }
)
class Documents(serializers.Field[Any, Any, Any, Any]):
    default_error_messages = {
        "not_a_list": _("must be a list of objects."),
        "invalid": _("item {place} must be an object with only title, text and url, each a string."),
    }

    def to_internal_value(self, data: Any) -> list[Typed]:
        if not isinstance(data, list):
            self.fail("not_a_list")
        for place, entry in enumerate(data):
            is_known = isinstance(entry, dict) and entry.keys() <= _TYPED_FIELDS.keys()
            if not (is_known and all(isinstance(value, str | None) for value in entry.values())):
                self.fail("invalid", place=place)
        return [Typed(**entry) for entry in data]


class AddRequestSerializer(RequestSerializer):
    urls = Urls(required=False, allow_null=True, help_text="Up to 20 pages to fetch and add.")
    documents = Documents(required=False, allow_null=True, help_text="Texts to add.")
    url = Text(allow_blank=True, help_text="One page to fetch; or, with text, where that text is from.")
    text = Text(allow_blank=True, trim_whitespace=False, help_text="One text, instead of documents.")
    title = Text(allow_blank=True, help_text="With text.")

    @classmethod
    def to_request(cls, body: Any, files: list[tuple[str, bytes]]) -> AddRequest:
        values = cls.parse(body)
        urls, documents = values.get("urls", []), values.get("documents", [])
        if "text" in values:
            documents.append(Typed(values.get("title"), values["text"], values.get("url")))
        elif values.get("title"):
            raise invalid("title", _("goes only with text."))
        elif values.get("url"):
            urls.append(values["url"])
        if len(urls) > MAX_URLS:
            raise invalid("urls", fill(_("takes at most %(limit)s URLs."), limit=MAX_URLS), "too_many_urls")
        if not (urls or documents or files):
            raise ApiError("invalid_request", _("Send urls, documents or files."))
        encoding = _encoding(values.get("encoding"))
        uploads = tuple((_file(name, content, encoding), content) for name, content in files)
        return AddRequest(tuple(urls), tuple(documents), uploads)


class AddFormSerializer(AddRequestSerializer):
    encoding = Text(max_length=40, allow_blank=True)


def _file(name: str, content: bytes, encoding: str | None) -> File:
    return File(name or "upload", name or hashlib.sha256(content).hexdigest(), encoding)


def _encoding(label: str | None) -> str | None:
    try:
        return known_encoding(label) if label else None
    except ValueError:
        raise invalid("encoding", _("must be an encoding such as utf-8, big5 or gb18030.")) from None


FORM_SCHEMA = {
    "type": "object",
    "properties": {
        "files": {
            "type": "array",
            "items": {"type": "string", "format": "binary"},
            "description": "HTML, PDF, Markdown, text, Word or JSON Lines, by extension. Any field name will do.",
        },
        "encoding": {"type": "string", "description": "Of the text files, such as big5. Default utf-8."},
    },
}


class AddResultSerializer(serializers.Serializer[object]):
    name = serializers.CharField(help_text="The URL, title or file name; for JSON Lines, with the line.")
    status = serializers.ChoiceField(["added", "updated", "unchanged", "failed"])
    id = serializers.CharField(required=False)
    title = serializers.CharField(required=False)
    url = serializers.CharField(required=False, help_text="As search results give it.")
    error = serializers.CharField(required=False, help_text="Why it failed, for people.")
    error_code = serializers.CharField(required=False, help_text="Why it failed, for programs.")


class AddResponseSerializer(ReceiptSerializer):
    results = AddResultSerializer(many=True, help_text="Pages, then documents, then files.")
    success_count = serializers.IntegerField()
    failed_count = serializers.IntegerField()
    searchable = serializers.BooleanField(help_text="False if the index was still catching up after 30 s.")


class DocumentSummarySerializer(serializers.Serializer[object]):
    id = serializers.CharField()
    title = serializers.CharField()
    url = serializers.CharField(help_text="The page's, or else this document's own address.")
    file_name = serializers.CharField(allow_null=True)
    published = serializers.CharField(allow_null=True, help_text="ISO 8601.")
    language = serializers.CharField(allow_null=True)
    revision = serializers.IntegerField(help_text="From 1; each update adds one.")
    bytes = serializers.IntegerField(help_text="What it takes of the storage.")
    created_at = serializers.DateTimeField()
    updated_at = serializers.DateTimeField()


class DocumentSerializer(DocumentSummarySerializer):
    content = serializers.CharField()
    format = serializers.ChoiceField(FORMATS)
    request_id = serializers.CharField()


class StorageSerializer(serializers.Serializer[object]):
    used_bytes = serializers.IntegerField()
    limit_bytes = serializers.IntegerField()


class VectorProgressSerializer(serializers.Serializer[object]):
    done = serializers.IntegerField()
    total = serializers.IntegerField()


class DocumentListSerializer(serializers.Serializer[object]):
    documents = DocumentSummarySerializer(many=True, help_text="The latest added first.")
    total = serializers.IntegerField()
    next_cursor = serializers.IntegerField(allow_null=True, help_text="Send it as cursor for the next page.")
    storage = StorageSerializer()
    vectors = VectorProgressSerializer(help_text="Search by meaning covers those that are done.")
    request_id = serializers.CharField()


class DeletedSerializer(serializers.Serializer[object]):
    id = serializers.CharField()
    deleted = serializers.BooleanField()
    request_id = serializers.CharField()
