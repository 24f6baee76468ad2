"""A node's web processes count in a shared folder, so any of them answers for all."""

import os
from collections.abc import Mapping
from functools import cache
from typing import Any

from django.db.models import Min
from django.utils import timezone
from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.multiprocess import MultiProcessCollector

from billing.models import OpenHold
from knowledge.crawling.models import Crawl
from knowledge.models import Change

_BUCKETS = (0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60)  # Seconds.

_own = CollectorRegistry()
_requests = Counter("kaiwu_requests", "Requests served.", ["route", "method", "status"], registry=_own)
_seconds = Histogram(
    "kaiwu_request_seconds", "Time to the end of the reply.", ["route"], buckets=_BUCKETS, registry=_own
)


def count(route: str, method: str, status: int, seconds: float) -> None:
    requests, durations = _series(route, method, status)
    requests.inc()
    durations.observe(seconds)


@cache
def _series(route: str, method: str, status: int) -> tuple[Any, Any]:
    return _requests.labels(route, method, status), _seconds.labels(route)


def backlogs() -> list[GaugeMetricFamily]:
    """These gauges cover the whole installation, so every node gives the same values."""
    now = timezone.now()
    due = Crawl.objects.filter(due_at__lt=now).aggregate(first=Min("due_at"))["first"] or now
    return [
        GaugeMetricFamily("kaiwu_calls_in_flight", "Calls that hold credits.", OpenHold.objects.count()),
        GaugeMetricFamily("kaiwu_documents_to_index", "Changes not yet searchable.", Change.objects.count()),
        GaugeMetricFamily(
            "kaiwu_crawl_wait_seconds", "The longest wait for a worker.", (now - due).total_seconds()
        ),
    ]


def exposition(parts: Mapping[str, bool], gauges: list[GaugeMetricFamily]) -> bytes:
    up = GaugeMetricFamily("kaiwu_part_up", "Whether this node can use the part.", labels=["part"])
    for part, is_up in parts.items():
        up.add_metric([part], is_up)
    counted = MultiProcessCollector(None) if "PROMETHEUS_MULTIPROC_DIR" in os.environ else _own  # type: ignore[no-untyped-call]
    return generate_latest(_Families([*counted.collect(), up, *gauges]))


class _Families(list[Any]):
    def collect(self) -> list[Any]:
        return self
