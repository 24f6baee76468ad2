"""Redis holds nothing that cannot be lost, so whoever uses it can do without."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from django.conf import settings

from core.resources import PerLoop

logger = logging.getLogger(__name__)

SECONDS = 0.5  # The longest wait for Redis, chosen by judgement.
_REST_SECONDS = 3  # How long Redis is left alone after a failure.


class _Outage:
    """After a failure Redis is left alone for a moment, so that few requests wait for it."""

    _until = 0.0

    def is_over(self) -> bool:
        return time.monotonic() > self._until

    @contextmanager
    def tolerated(self) -> Iterator[None]:
        """End the block quietly if Redis fails in it."""
        from redis import RedisError

        try:
            yield
        except (RedisError, OSError) as error:
            if not self._until:
                logger.warning(
                    "Redis failed (%s). Until it is back, caches and the forms' limits are each node's own.",
                    type(error).__name__,
                )
            self._until = time.monotonic() + _REST_SECONDS
        else:
            if self._until and self.is_over():
                logger.warning("Redis is back.")
                self._until = 0


outage = _Outage()


def is_usable() -> bool:
    return bool(settings.KAIWU_REDIS_URL) and outage.is_over()


def client() -> Any:
    return _client(settings.KAIWU_REDIS_URL)


@cache
def _client(url: str) -> Any:
    from redis import Redis, retry  # An optional dependency.

    return Redis.from_url(url, **_options(retry.Retry))


def _async_client() -> Any:
    from redis.asyncio import BlockingConnectionPool, Redis, retry

    options = {**_options(retry.Retry), "socket_timeout": None}  # Callers have a deadline of their own.
    return Redis.from_pool(BlockingConnectionPool.from_url(settings.KAIWU_REDIS_URL, **options))


def _options(retry: Any) -> dict[str, Any]:
    from redis.backoff import NoBackoff

    # The one retry replaces a connection that a restart has closed.
    return {"socket_timeout": SECONDS, "socket_connect_timeout": SECONDS, "retry": retry(NoBackoff(), 1)}


async_client = PerLoop(_async_client, lambda redis: redis.aclose())
