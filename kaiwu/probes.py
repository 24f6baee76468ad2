import asyncio
from collections.abc import Awaitable, Callable

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.utils.crypto import constant_time_compare
from django.utils.translation import gettext_lazy as _

from core import redis, sql
from core.api.views import ApiView, json_reply
from core.database import in_database
from core.errors import ApiError
from core.shutdown import stopping
from indexing import opensearch

_SECONDS = 2  # The longest wait for one part.


def _probes() -> dict[str, Callable[[], Awaitable[object]]]:
    probes: dict[str, Callable[[], Awaitable[object]]] = {
        "database": lambda: in_database(sql.one, "SELECT 1 FROM core_lease LIMIT 1")
    }
    if settings.KAIWU_REDIS_URL:
        probes["redis"] = lambda: redis.async_client.get().ping()
    if settings.KAIWU_OPENSEARCH_URL:
        probes["opensearch"] = lambda: asyncio.to_thread(opensearch.client().ask, "GET", "/", seconds=1)
    return probes


async def _parts() -> dict[str, bool]:
    probes = _probes()
    replies = (asyncio.wait_for(probe(), _SECONDS) for probe in probes.values())
    outcomes = await asyncio.gather(*replies, return_exceptions=True)
    return {name: not isinstance(outcome, Exception) for name, outcome in zip(probes, outcomes, strict=True)}


class ReadyView(ApiView):
    """Only the database is essential: without any other part, a node can still serve some calls."""

    schema = None

    async def get(self, request: HttpRequest) -> HttpResponse:
        parts = await _parts()
        draining = stopping.get().is_set()
        ready = parts["database"] and not draining
        response = json_reply({"ready": ready, "draining": draining, "parts": parts}, 200 if ready else 503)
        response["Cache-Control"] = "no-store"
        return response


class MetricsView(ApiView):
    schema = None

    async def get(self, request: HttpRequest) -> HttpResponse:
        token, given = settings.KAIWU_METRICS_TOKEN, request.headers.get("Authorization", "")
        if not (token and constant_time_compare(given, f"Bearer {token}")):
            raise ApiError("not_found", _("There is nothing at this path."))
        from kaiwu import metrics

        parts = await _parts()
        gauges = await in_database(metrics.backlogs) if parts["database"] else []
        text = await asyncio.to_thread(metrics.exposition, parts, gauges)
        return HttpResponse(
            text, "text/plain; version=0.0.4; charset=utf-8", headers={"Cache-Control": "no-store"}
        )
