"""Serves `POST /v1/extract`."""

from django.http import HttpResponse

from billing.views import KeyedView, paid_operation
from core.api.arguments import Arguments
from core.api.views import json_reply, present
from extraction.failures import PageFailure
from extraction.operation import Extracted, ExtractRequest, extract
from extraction.serializers import ExtractRequestSerializer, ExtractResponseSerializer


class ExtractView(KeyedView):
    route = "v1/extract"

    @paid_operation(
        operation_id="extractUrls",
        tags=["Extract"],
        summary="Read up to 20 pages as clean Markdown or text",
        description="Each URL succeeds or fails by itself. A page costs 1 credit, and a failure nothing.",
        request=ExtractRequestSerializer,
        reply=ExtractResponseSerializer,
        errors=(503,),
    )
    async def post(self, sent: Arguments) -> HttpResponse:
        call, body = self.paid_call(sent)
        asked = ExtractRequestSerializer.to_request(body)
        outcome = await extract(call, asked)
        results = [
            {
                "url": url,
                "format": asked.format,
                **(_failed(entry) if isinstance(entry, PageFailure) else _read(entry, asked)),
            }
            for url, entry in outcome.entries
        ]
        failed = sum(result["status"] == "failed" for result in results)
        return json_reply(
            {
                "results": results,
                "success_count": len(results) - failed,
                "failed_count": failed,
                "format": asked.format,
                **present(warnings=outcome.warnings),
                **self.receipt_fields(outcome.receipt, cached=outcome.cached),
            }
        )


def _read(entry: Extracted, asked: ExtractRequest) -> dict[str, object]:
    page, document = entry.page, entry.page.document
    images = [{"url": image.url, "description": image.description} for image in document.images]
    return {
        "status": "success",
        "title": document.title,
        "content": entry.content,
        "length": len(entry.content),
        "published": document.published,
        "language": document.language,
        "source": page.source,
        **present(
            author=document.author,
            final_url=page.redirected and page.final_url,
            canonical_url=document.canonical_url,
            next_start=entry.next_start,
            warnings=page.warnings,
        ),
        **({"images": images} if asked.include_images else {}),
        **({"favicon": document.favicon} if asked.include_favicon else {}),
    }


def _failed(failure: PageFailure) -> dict[str, object]:
    return {
        "status": "failed",
        "error": failure.message,
        "error_code": failure.code,
        "content": "",
        "length": 0,
        **dict.fromkeys(("title", "published", "language", "source")),
    }
