from django.http import HttpResponse

from compat.base import Fields, FormatSerializer, FormatView, literal_search, pages_read, with_url_list
from core.api.arguments import Arguments
from core.api.fields import Integer
from core.api.views import json_reply, present
from extraction.operation import Extracted, extract
from extraction.serializers import ExtractRequestSerializer
from search.api.serializers import SearchRequestSerializer
from search.operation import search


class OpenWebUiSearchSerializer(FormatSerializer, SearchRequestSerializer):
    takes = frozenset({"query", "count"})

    count = Integer(min_value=0)


class OpenWebUiLoadSerializer(FormatSerializer, ExtractRequestSerializer):
    takes = frozenset({"urls"})


class OpenWebUiSearchView(FormatView):
    async def post(self, sent: Arguments) -> HttpResponse:
        call, body = self.paid_call(sent)
        values = OpenWebUiSearchSerializer.parse(body)
        outcome, _receipt = await search(call, literal_search(values | {"max_results": values.get("count")}))
        return json_reply(
            [{"link": r.url, "title": r.title, "snippet": r.content} for r in outcome.findings.results]
        )


class OpenWebUiLoadView(FormatView):
    async def post(self, sent: Arguments) -> HttpResponse:
        call, body = self.paid_call(sent)
        asked = OpenWebUiLoadSerializer.to_request(with_url_list(body))
        return json_reply([_document(*page) for page in pages_read(await extract(call, asked))])


def _document(url: str, entry: Extracted) -> Fields:
    document = entry.page.document
    # Vector stores refuse null metadata.
    warnings = " ".join(map(str, entry.page.warnings))
    metadata = present(source=url, title=document.title, language=document.language, warnings=warnings)
    return {"page_content": entry.content, "metadata": metadata}
