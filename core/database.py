"""All database work on API paths goes through one executor, or each request would hold a thread and a connection."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from typing import ParamSpec, TypeVar

from django.db import DEFAULT_DB_ALIAS, Error, InterfaceError, OperationalError, connections

from core.routing import CORPUS

P = ParamSpec("P")
T = TypeVar("T")

# The database is down, full or locked, and the same work may succeed later.
OUTAGES = (OperationalError, InterfaceError)


@cache
def _executor(alias: str) -> ThreadPoolExecutor:
    # The ledger's writes take turns on SQLite anyway. Documents are mostly read, and reads can overlap.
    threads = 8 if connections[alias].vendor != "sqlite" else 4 if alias == CORPUS else 1
    return ThreadPoolExecutor(threads, thread_name_prefix=f"database-{alias}")


def in_database(work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> asyncio.Future[T]:
    return _submit(DEFAULT_DB_ALIAS, partial(work, *args, **kwargs))


def in_corpus(work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> asyncio.Future[T]:
    """Run work on documents in threads of its own, so that it never queues in front of the ledger's."""
    return _submit(CORPUS, partial(work, *args, **kwargs))


@cache
def _has_pool() -> bool:
    return connections[DEFAULT_DB_ALIAS].vendor != "sqlite"


def _on_pool(alias: str, work: Callable[[], T]) -> T:
    """A thread keeps its own connection, so that pages cannot starve the API, and gives back any other."""
    connections[alias].close_if_hung_up()  # type: ignore[attr-defined]
    try:
        return work()
    finally:
        connections[DEFAULT_DB_ALIAS if alias == CORPUS else CORPUS].close()


def _submit(alias: str, work: Callable[[], T]) -> asyncio.Future[T]:
    def run() -> T:
        try:
            return _on_pool(alias, work) if _has_pool() else work()
        except Error:
            # These threads live on, so a connection that a restart broke has to be dropped here.
            connections.close_all()
            raise

    return asyncio.get_running_loop().run_in_executor(_executor(alias), run)
