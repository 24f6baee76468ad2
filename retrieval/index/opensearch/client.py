"""This module sends requests to whichever node of a cluster answers. Every request here is safe to send twice."""

import itertools
import json
import logging
import ssl
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any
from urllib.parse import unquote, urlsplit

import orjson

from retrieval.index.failures import IndexUnavailable, TooManyClauses

logger = logging.getLogger(__name__)

READ_SECONDS = 10
WRITE_SECONDS = 60
_CONNECT_SECONDS = 2
_REST_SECONDS = 10  # A node that failed is left alone for this long.
_SECONDS_BETWEEN_WARNINGS = 30
_PAUSES = (0, 0, 0.2, 0.6)  # Seconds before each attempt. A replica takes over within the second.
_CONNECTIONS = 16


class ClusterRefused(IndexUnavailable):
    """The cluster refused the request, and asking again would not help."""

    def __init__(self, problem: str, kinds: Sequence[str]) -> None:
        super().__init__(problem)
        self.kinds = kinds


class _Node:
    def __init__(self, url: str) -> None:
        parts = urlsplit(url)
        self.url = parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()
        self.login = (unquote(parts.username), unquote(parts.password or "")) if parts.username else None
        self.rests_until = 0.0


class Client:
    def __init__(self, urls: Sequence[str], tls: ssl.SSLContext | None = None) -> None:
        import httpx2  # A server without OpenSearch starts without it.

        self._nodes, self._turns = [_Node(url) for url in urls], itertools.count()
        self._pool = httpx2.Client(
            headers={"Content-Type": "application/json", "Accept-Encoding": "identity"},
            limits=httpx2.Limits(max_connections=None, max_keepalive_connections=_CONNECTIONS * len(urls)),
            trust_env=False,
            verify=tls or ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT),  # Plain HTTP needs no certificates loaded.
        )
        self._probing, self._next_warning = threading.Lock(), 0.0

    def ask(self, method: str, path: str, body: object = None, seconds: float = READ_SECONDS) -> Any:
        """A reply to which any shard failed to contribute is a failure."""
        # orjson would stop at a depth that a filter may reach.
        sent = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        with self._one_at_a_time_in_an_outage():
            deadline = time.monotonic() + 1.5 * seconds
            for pause in (*[0] * (len(self._nodes) - 2), *_PAUSES):
                time.sleep(pause)
                try:
                    return self._attempt(self._next_node(), method, path, sent, seconds)
                except IndexUnavailable as error:
                    if isinstance(error, ClusterRefused):
                        raise
                    problem = str(error)
                if time.monotonic() > deadline:
                    break
        raise IndexUnavailable(problem)

    @contextmanager
    def reporting(self) -> Iterator[None]:
        """Log a failure in the block, though not once for every search of an outage."""
        try:
            yield
        except IndexUnavailable as error:
            if time.monotonic() > self._next_warning:
                self._next_warning = time.monotonic() + _SECONDS_BETWEEN_WARNINGS
                logger.warning("%s Changes stay queued. `kaiwu doctor` says more.", error)
            raise

    @contextmanager
    def _one_at_a_time_in_an_outage(self) -> Iterator[None]:
        """Without this, every thread of the process would be waiting for nodes that hang."""
        if any(node.rests_until == 0 for node in self._nodes):
            yield
        elif self._probing.acquire(timeout=0.2):
            try:
                yield
            finally:
                self._probing.release()
        else:
            raise IndexUnavailable("No node of OpenSearch answers.")

    def _next_node(self) -> _Node:
        now = time.monotonic()
        if awake := [node for node in self._nodes if node.rests_until < now]:
            return awake[next(self._turns) % len(awake)]
        return min(self._nodes, key=lambda node: node.rests_until)

    def _attempt(self, node: _Node, method: str, path: str, body: bytes | None, seconds: float) -> Any:
        import httpx2

        if node.rests_until:  # This request alone finds out whether it is back.
            node.rests_until = time.monotonic() + _REST_SECONDS
        timeout = httpx2.Timeout(seconds, connect=_CONNECT_SECONDS)
        try:
            reply = self._pool.request(
                method, node.url + path, content=body, auth=node.login, timeout=timeout
            )
        except httpx2.HTTPError as error:
            node.rests_until = time.monotonic() + _REST_SECONDS
            cause = error if "[SSL" in str(error) else type(error).__name__
            raise IndexUnavailable(f"OpenSearch at {node.url} does not answer ({cause}).") from None
        node.rests_until = 0
        return _checked(reply.status_code, reply.content, is_search="/_search" in path)


def _checked(status: int, data: bytes, *, is_search: bool) -> Any:
    try:
        reply = orjson.loads(data)
    except ValueError:  # A proxy's page, or the security plugin's "Unauthorized".
        reply = None
    if not isinstance(reply, dict):
        raise _failure(status, [], "not with JSON")
    if status >= 300:
        causes = list(_causes(reply.get("error") or reply.get("failures")))
        if any("maxClauseCount" in str(cause.get("reason")) for cause in causes):
            raise TooManyClauses
        kinds = list(dict.fromkeys(cause["type"] for cause in causes))
        # The reason for a failed search can quote the query.
        raise _failure(status, kinds, ", ".join(kinds) if is_search or not causes else described(causes[0]))
    if reply.get("timed_out") or reply.get("failures") or reply.get("_shards", {}).get("failed"):
        raise IndexUnavailable("OpenSearch did only part of a request.")
    return reply


def _failure(status: int, kinds: Sequence[str], why: str) -> IndexUnavailable:
    problem = f"OpenSearch answered {status} ({why})."
    return IndexUnavailable(problem) if status == 429 or status >= 500 else ClusterRefused(problem, kinds)


def _causes(error: object) -> Iterator[dict[str, Any]]:
    if isinstance(error, dict) and "type" in error:
        yield error
    for inner in error.values() if isinstance(error, dict) else error if isinstance(error, list) else ():
        yield from _causes(inner)


def described(error: dict[str, Any]) -> str:
    return f"{error['type']}: {str(error.get('reason'))[:200]}"
