"""These serializers validate the requests that add and delete documents."""

from typing import Any

from django.utils.translation import gettext_lazy as _
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from core.api.fields import Flag, RequestSerializer, Text, Texts, invalid
from core.errors import ApiError, fill
from extraction.serializers import MAX_URLS, Urls
from extraction.uploads import FILE_FIELDS, encoding_named
from knowledge.adding.files import File
from knowledge.adding.items import MAX_EXTERNAL_ID, is_usable_id
from knowledge.adding.request import MAX_DOCUMENTS, AddRequest, Typed
from knowledge.fields import FILING_PROPERTIES, FilingSerializer, checked_filing, parsed_metadata
from knowledge.filing import FIELDS, BadFiling, filing_of

_EXTERNAL_ID = "Your own id for it. It replaces the document that has the same one."
_REPLACE = (
    "A document replaces the one with the same file name, title or url, instead of being added beside it. "
    "It fails as ambiguous_name if there are several."
)
_ADD_ONLY = "A document that would replace another fails as already_exists."
_FLAG_FIELDS = ("replace", "add_only")
_FLAGS = {"true": True, "1": True, "on": True, "false": False, "0": False, "": False}
_TYPED_FIELDS = {
    "title": "Default: the text's opening.",
    "text": "The document.",
    "url": "Where it is from, for citations. It is not fetched.",
    "external_id": _EXTERNAL_ID,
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
            }
            | FILING_PROPERTIES,
        },
    }
)
class Documents(serializers.Field[Any, Any, Any, Any]):
    default_error_messages = {
        "not_a_list": _("must be a list of objects."),
        "invalid": _(
            "item {place} must be an object with only the strings title, text, url and external_id, "
            "and collection, metadata and published."
        ),
        "bad_filing": _("item {place}, {field}: {problem}"),
        "bad_id": _("item {place} has an external_id that is too long, or is not text."),
    }

    def to_internal_value(self, data: Any) -> list[Typed]:
        if not isinstance(data, list):
            self.fail("not_a_list")
        return [self._typed(place, entry) for place, entry in enumerate(data)]

    def _typed(self, place: int, entry: Any) -> Typed:
        is_known = isinstance(entry, dict) and entry.keys() <= {*_TYPED_FIELDS, *FIELDS}
        if not (is_known and all(isinstance(entry.get(name), str | None) for name in _TYPED_FIELDS)):
            self.fail("invalid", place=place)
        if not is_usable_id(external_id := entry.get("external_id") or ""):
            self.fail("bad_id", place=place)
        try:
            filing = filing_of(entry)
        except BadFiling as error:
            self.fail("bad_filing", place=place, field=error.field, problem=error.problem)
        return Typed(entry.get("title"), entry.get("text"), entry.get("url"), external_id.strip(), filing)


class AddRequestSerializer(FilingSerializer):
    urls = Urls(required=False, allow_null=True, help_text="Up to 20 pages to fetch and add.")
    documents = Documents(required=False, allow_null=True, help_text="Texts to add.")
    url = Text(allow_blank=True, help_text="One page to fetch; or, with text, where that text is from.")
    text = Text(allow_blank=True, trim_whitespace=False, help_text="One text, instead of documents.")
    title = Text(allow_blank=True, help_text="With text.")
    external_id = Text(allow_blank=True, max_length=MAX_EXTERNAL_ID, help_text=f"With text. {_EXTERNAL_ID}")
    replace = Flag(help_text=_REPLACE)
    add_only = Flag(help_text=_ADD_ONLY)

    @classmethod
    def values_of(cls, body: Any, *, has_files: bool) -> dict[str, Any]:
        return cls.parse(body)

    @classmethod
    def to_request(cls, body: Any, files: list[tuple[str, bytes]]) -> AddRequest:
        values = cls.values_of(body, has_files=bool(files))
        urls, documents = values.get("urls", []), values.get("documents", [])
        if "text" in values:
            documents.append(
                Typed(values.get("title"), values["text"], values.get("url"), values.get("external_id"))
            )
        elif values.get("external_id"):
            raise invalid("external_id", _("goes only with text, or with files."))
        elif values.get("title"):
            raise invalid("title", _("goes only with text."))
        elif values.get("url"):
            urls.append(values["url"])
        if len(urls) > MAX_URLS:
            raise invalid("urls", fill(_("takes at most %(limit)s URLs."), limit=MAX_URLS), "too_many_urls")
        if not (urls or documents or files):
            raise ApiError("invalid_request", _("Send urls, documents or files."))
        encoding = encoding_named(values.get("encoding"))
        ids = values.get("file_ids") or [""] * len(files)
        if len(ids) != len(files):
            raise invalid("external_id", _("must be sent once for each file, in their order."))
        uploads = tuple(
            (_file(name, encoding, own), content) for (name, content), own in zip(files, ids, strict=True)
        )
        replace, add_only = bool(values.get("replace")), bool(values.get("add_only"))
        return AddRequest(tuple(urls), tuple(documents), uploads, replace, add_only, checked_filing(values))


class AddFormSerializer(AddRequestSerializer):
    encoding = Text(max_length=40, allow_blank=True)

    @classmethod
    def values_of(cls, body: Any, *, has_files: bool) -> dict[str, Any]:
        """A form has only strings, and beside files its `external_id` comes once for each."""
        flags = {name: _FLAGS.get(str(body[name]).lower(), body[name]) for name in body.keys() & _FLAG_FIELDS}
        fields = body | flags | {"metadata": parsed_metadata(body.get("metadata"))}
        sent = fields.pop("external_id", []) if has_files else []
        ids = [each.strip() for each in ([sent] if isinstance(sent, str) else sent)]
        if not all(map(is_usable_id, ids)):
            raise invalid("external_id", _("is too long, or is not text."))
        return cls.parse(fields) | {"file_ids": ids}


def _file(name: str, encoding: str | None, external_id: str) -> File:
    file = File(name or "upload", name, encoding, external_id=external_id)
    if external_id and file.has_rows:
        raise invalid("external_id", _("must be empty for JSON Lines, where each line has its own id."))
    return file


FORM_SCHEMA = {
    "type": "object",
    "properties": {
        **FILE_FIELDS,
        "external_id": {
            "type": "array",
            "items": {"type": "string"},
            "description": f"Once for each file, in their order; empty for one without. {_EXTERNAL_ID}",
        },
        "replace": {"type": "boolean", "description": _REPLACE},
        "add_only": {"type": "boolean", "description": _ADD_ONLY},
        **FILING_PROPERTIES,
    },
}


class DeleteManyRequestSerializer(RequestSerializer):
    ids = Texts(required=True, each=80, max_length=MAX_DOCUMENTS, help_text="Of stored or removed documents.")
