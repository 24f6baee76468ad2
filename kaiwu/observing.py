import logging
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from django.conf import settings
from django.urls import Resolver404, resolve

logger = logging.getLogger("kaiwu.requests")

_CLIENT_CLOSED = 499  # nginx's status for a caller that hung up.
_METHODS = {"DELETE", "GET", "HEAD", "OPTIONS", "PATCH", "POST", "PUT"}
_PROBES = {"/api/health", "/api/ready", "/api/metrics"}


@dataclass(slots=True)
class Served:
    """This holds none of the caller's own text. It has the route, because a path may contain a key."""

    request_id: str = ""
    method: str = ""
    route: str = ""
    status: int = _CLIENT_CLOSED
    seconds: float = 0
    client: str = ""


def observed(application: Any) -> Any:
    """Wrap the application, unless both the access log and metrics are off."""
    watchers: list[Callable[[Served], None]] = [_log] if settings.KAIWU_LOG_FORMAT == "json" else []
    if settings.KAIWU_METRICS_TOKEN:
        from kaiwu.metrics import count

        watchers.append(lambda served: count(served.route, served.method, served.status, served.seconds))

    async def watch(scope: Any, receive: Any, send: Any) -> None:
        if scope["type"] != "http":
            return await application(scope, receive, send)  # type: ignore[no-any-return]
        served, started = Served(), time.monotonic()

        def note(message: dict[str, Any]) -> Any:
            if message["type"] == "http.response.start":
                served.status = message["status"]
                served.request_id = dict(message["headers"]).get(b"X-Request-Id", b"").decode()
            return send(message)

        try:
            await application(scope, receive, note)
        finally:
            _complete(served, scope, time.monotonic() - started)
            for watcher in watchers:
                watcher(served)

    return watch if watchers else application


def _complete(served: Served, scope: dict[str, Any], seconds: float) -> None:
    served.method = scope["method"] if scope["method"] in _METHODS else "other"
    served.route = scope.get("route") or _page_route(scope["path"])
    served.seconds, served.client = seconds, (scope.get("client") or [""])[0]


def _page_route(path: str) -> str:
    if path.startswith(settings.STATIC_URL):
        return str(settings.STATIC_URL)
    try:
        return f"/{resolve(path).route}"
    except Resolver404:
        return "unknown"


def _log(served: Served) -> None:
    if served.route in _PROBES and served.status == 200:
        return
    fields = {
        "request_id": served.request_id,
        "method": served.method,
        "route": served.route,
        "status": served.status,
        "milliseconds": round(served.seconds * 1000),
        "client": served.client,
    }
    # The record is made by hand, because logger.info would walk the stack to find its caller.
    logger.handle(
        logger.makeRecord(logger.name, logging.INFO, "", 0, "served", (), None, extra={"fields": fields})
    )
