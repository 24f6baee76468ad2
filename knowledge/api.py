from typing import Any

from asgiref.sync import sync_to_async
from django.http import HttpResponse
from django.utils.translation import gettext_lazy as _
from drf_spectacular.utils import OpenApiParameter, extend_schema

from accounts.models import Scope
from billing.calls import Call
from billing.views import KEY_AUTH, KeyedView, paid_operation
from core.api.arguments import Arguments, parse_json
from core.api.fields import invalid, printable
from core.api.schema import error_responses
from core.api.views import json_reply
from extraction.serializers import FORMATS
from extraction.uploads import form_digest, is_multipart, large_body, read_form
from knowledge import operation, serializers
from knowledge.models import Document

_PAGE = 50  # Documents in a listing, by default.
_MAX_PAGE = 200
_MAX_CURSOR = 10**15
_FREE_ERRORS = (400, 401, 403, 429, 500)
_ID = OpenApiParameter("id", str, OpenApiParameter.PATH)


class KnowledgeView(KeyedView):
    route = "v1/knowledge"
    takes_large_bodies = True

    @extend_schema(
        operation_id="listDocuments",
        tags=["Knowledge"],
        summary="The organisation's documents, storage and vector progress",
        description="Free.",
        auth=KEY_AUTH,
        parameters=[
            OpenApiParameter(
                "limit", {"type": "integer", "minimum": 1, "maximum": _MAX_PAGE, "default": _PAGE}
            ),
            OpenApiParameter("cursor", {"type": "integer", "minimum": 1, "maximum": _MAX_CURSOR}),
        ],
        responses={200: serializers.DocumentListSerializer, **error_responses(*_FREE_ERRORS)},
    )
    async def get(self, sent: Arguments) -> HttpResponse:
        limit, cursor = (
            sent.number("limit", _MAX_PAGE),
            sent.number("cursor", _MAX_CURSOR),
        )
        listing = await operation.list_documents(self.call, limit=limit or _PAGE, cursor=cursor)
        return json_reply(
            {
                "documents": [_summary(document) for document in listing.documents],
                "total": listing.storage.documents,
                "next_cursor": listing.next_cursor,
                "storage": {"used_bytes": listing.storage.bytes, "limit_bytes": listing.limit_bytes},
                "vectors": dict(zip(("done", "total"), listing.vectors, strict=True)),
                "unindexed": sorted(listing.unindexed),
                "request_id": self.request_id,
            }
        )

    @paid_operation(
        operation_id="addDocuments",
        tags=["Knowledge"],
        summary="Add pages, texts or files to the organisation's knowledge",
        description="Each succeeds or fails by itself, and costs 1 credit if it is added or updated. "
        "Only the same external_id, or the same page fetched again, replaces a document; a namesake is added "
        "beside it unless replace is true. "
        "A long scan is queued for OCR, which costs 1 credit a page. "
        'The body may be 32 MiB. Search them with sources: ["knowledge"].',
        request={
            "application/json": serializers.AddRequestSerializer,
            "multipart/form-data": serializers.FORM_SCHEMA,
        },
        reply=serializers.AddResponseSerializer,
    )
    async def post(self, sent: Arguments) -> HttpResponse:
        self.call.caller.require(Scope.KNOWLEDGE_WRITE)  # Before any more of the body is taken.
        async with large_body(sent, self.call.organisation_id) as body:
            # Unlike `asyncio.to_thread`, this takes the caller's language along, for a refusal.
            call, asked = await sync_to_async(self._asked, thread_sensitive=False)(sent, body)
            outcome = await operation.add(call, asked)
        failed = sum(result.status == "failed" for result in outcome.results)
        return json_reply(
            {
                "results": [result.as_json() for result in outcome.results],
                "success_count": len(outcome.results) - failed,
                "failed_count": failed,
                "searchable": outcome.searchable,
                **self.receipt_fields(outcome.receipt, cached=False),
            }
        )

    def _asked(self, sent: Arguments, body: bytes) -> tuple[Call, operation.AddRequest]:
        if not is_multipart(sent.content_type):
            values = parse_json(body)
            return self.retriable_call(sent, values), serializers.AddRequestSerializer.to_request(values, [])
        fields, files = read_form(sent.content_type, body)
        call = self.retriable_call(sent, form_digest(fields, files))
        return call, serializers.AddFormSerializer.to_request(fields, files)


class DocumentView(KeyedView):
    route = "v1/knowledge/<str:id>"

    @extend_schema(
        operation_id="readDocument",
        tags=["Knowledge"],
        summary="A document, with its content",
        description="Free.",
        auth=KEY_AUTH,
        parameters=[_ID, OpenApiParameter("format", str, enum=FORMATS, default="markdown")],
        responses={200: serializers.DocumentSerializer, **error_responses(404, *_FREE_ERRORS)},
    )
    async def get(self, sent: Arguments, id: str) -> HttpResponse:
        if (chosen := sent.query.get("format", "markdown")) not in FORMATS:
            raise invalid("format", _("must be markdown or text."))
        document = await operation.read(self.call, printable(id))
        content = document.markdown if chosen == "markdown" else document.text
        return json_reply(
            {**_summary(document), "content": content, "format": chosen, "request_id": self.request_id}
        )

    @extend_schema(
        operation_id="deleteDocument",
        tags=["Knowledge"],
        summary="Delete a document",
        description="Free. It is gone at once from search results and from its crawl's, and no refresh brings it back.",
        auth=KEY_AUTH,
        parameters=[_ID],
        responses={200: serializers.DeletedSerializer, **error_responses(404, *_FREE_ERRORS)},
    )
    async def delete(self, sent: Arguments, id: str) -> HttpResponse:
        await operation.delete(self.call, printable(id))
        return json_reply({"id": id, "deleted": True, "request_id": self.request_id})


def _summary(document: Document) -> dict[str, Any]:
    return {
        "id": document.uid,
        "title": document.title,
        "url": document.url,
        "external_id": document.external_id or None,
        "file_name": document.name or None,
        "published": document.published or None,
        "language": document.language or None,
        "revision": document.revision,
        "bytes": document.size,
        "created_at": document.created_at,
        "updated_at": document.updated_at,
    }
