from asgiref.sync import sync_to_async
from django.http import HttpResponse
from django.utils.translation import gettext_lazy as _
from drf_spectacular.utils import OpenApiParameter, extend_schema

from accounts.models import Scope
from billing.calls import Call
from billing.views import KEY_AUTH, KeyedView, paid_operation
from core.api.arguments import Arguments, parse_json
from core.api.fields import invalid, printable, storable
from core.api.schema import error_responses
from core.api.views import json_reply
from core.errors import ApiError
from extraction.uploads import form_digest, is_multipart, large_body, read_form
from knowledge import api_common as common
from knowledge import operation, reply_schemas, serializers
from knowledge.adding.request import AddRequest
from knowledge.fields import FilingSerializer, checked_filing
from knowledge.filing import UNFILED

_LONGEST_NAME = 200  # Characters of a listing's filter.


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
            *common.PAGING,
            OpenApiParameter("collection", str, description="Only the documents in this collection."),
            OpenApiParameter(
                "name", str, description="Only those with these words in their title, file name or URL."
            ),
        ],
        responses={200: reply_schemas.DocumentListSerializer, **error_responses(*common.FREE_ERRORS)},
    )
    async def get(self, sent: Arguments) -> HttpResponse:
        limit, cursor = common.limit_and_cursor(sent)
        collection = checked_filing({"collection": sent.query.get("collection")}).collection
        if len(name := sent.query.get("name", "")) > _LONGEST_NAME or not storable(name):
            raise invalid("name", _("is too long, or is not text."))
        listing = await operation.list_documents(
            self.call, limit=limit, cursor=cursor, collection=collection, name=name
        )
        return json_reply(
            {
                "documents": [common.summary(document) for document in listing.documents],
                "total": listing.total,
                "next_cursor": listing.next_cursor,
                "storage": {"used_bytes": listing.used_bytes, "limit_bytes": listing.limit_bytes},
                "vectors": listing.vectors and dict(zip(("done", "total"), listing.vectors, strict=True)),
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
        reply=reply_schemas.AddResponseSerializer,
    )
    async def post(self, sent: Arguments) -> HttpResponse:
        self.call.caller.require(Scope.KNOWLEDGE_WRITE)  # Before any more of the body is taken.
        async with large_body(sent, self.call.organisation_id) as body:
            # Unlike `asyncio.to_thread`, this takes the caller's language along, for a refusal.
            call, asked = await sync_to_async(self.asked, thread_sensitive=False)(sent, body)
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

    def asked(self, sent: Arguments, body: bytes) -> tuple[Call, AddRequest]:
        if not is_multipart(sent.content_type):
            values = parse_json(body)
            return self.retriable_call(sent, values), serializers.AddRequestSerializer.to_request(values, [])
        fields, files = read_form(sent.content_type, body)
        call = self.retriable_call(sent, form_digest(fields, files))
        return call, serializers.AddFormSerializer.to_request(fields, files)


class CollectionsView(KeyedView):
    route = "v1/knowledge/collections"

    @extend_schema(
        operation_id="listCollections",
        tags=["Knowledge"],
        summary="The collections, and how many documents each has",
        description="Free.",
        auth=KEY_AUTH,
        responses={200: reply_schemas.CollectionListSerializer, **error_responses(*common.FREE_ERRORS)},
    )
    async def get(self, sent: Arguments) -> HttpResponse:
        listed = [
            {"name": name, "documents": count} for name, count in await operation.list_collections(self.call)
        ]
        return json_reply({"collections": listed, "request_id": self.request_id})


class DocumentView(KeyedView):
    route = "v1/knowledge/<str:id>"

    @extend_schema(
        operation_id="readDocument",
        tags=["Knowledge"],
        summary="A document, with its content",
        description="Free.",
        auth=KEY_AUTH,
        parameters=[common.ID, common.FORMAT],
        responses={200: reply_schemas.DocumentSerializer, **error_responses(404, *common.FREE_ERRORS)},
    )
    async def get(self, sent: Arguments, id: str) -> HttpResponse:
        chosen = common.format_asked(sent)
        document = await operation.read(self.call, printable(id))
        return json_reply(
            {**common.summary(document), **common.content_of(document, chosen), "request_id": self.request_id}
        )

    @extend_schema(
        operation_id="editDocument",
        tags=["Knowledge"],
        summary="Move a document, or change its metadata or date",
        description="Free. What is left out stays as it is, and metadata is replaced whole.",
        auth=KEY_AUTH,
        parameters=[common.ID],
        request=FilingSerializer,
        responses={200: reply_schemas.EditedSerializer, **error_responses(404, 409, *common.FREE_ERRORS)},
    )
    async def patch(self, sent: Arguments, id: str) -> HttpResponse:
        if (filing := checked_filing(FilingSerializer.parse(sent.json()))) == UNFILED:
            raise ApiError("invalid_request", _("Send collection, metadata or published."))
        document, searchable = await operation.edit(self.call, printable(id), filing)
        return json_reply(
            {**common.summary(document), "searchable": searchable, "request_id": self.request_id}
        )

    @extend_schema(
        operation_id="deleteDocument",
        tags=["Knowledge"],
        summary="Delete a document",
        description="Free. It is gone at once from search results and from its crawl's, and no refresh brings it back. "
        "Its versions go too.",
        auth=KEY_AUTH,
        parameters=[common.ID],
        responses={200: reply_schemas.DeletedSerializer, **error_responses(404, *common.FREE_ERRORS)},
    )
    async def delete(self, sent: Arguments, id: str) -> HttpResponse:
        await operation.delete(self.call, printable(id))
        return json_reply({"id": id, "deleted": True, "request_id": self.request_id})


class DeleteManyView(KeyedView):
    route = "v1/knowledge/delete"

    @extend_schema(
        operation_id="deleteDocuments",
        tags=["Knowledge"],
        summary="Delete many documents",
        description="Free. Each is deleted for good, with its versions.",
        auth=KEY_AUTH,
        request=serializers.DeleteManyRequestSerializer,
        responses={200: reply_schemas.DeletedManySerializer, **error_responses(*common.FREE_ERRORS)},
    )
    async def post(self, sent: Arguments) -> HttpResponse:
        uids = list(dict.fromkeys(serializers.DeleteManyRequestSerializer.parse(sent.json())["ids"]))
        deleted = await operation.delete_many(self.call, uids)
        missing = [uid for uid in uids if uid not in deleted]
        return json_reply({"deleted": len(deleted), "not_found": missing, "request_id": self.request_id})
