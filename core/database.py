"""The bounded executor that all database work on API paths goes through.

Django would otherwise hold a thread and a connection for every request in flight.
"""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import ParamSpec, TypeVar

from django.db import Error, connection

P = ParamSpec("P")
T = TypeVar("T")


@cache
def _executor() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(1 if connection.vendor == "sqlite" else 8, thread_name_prefix="database")


def in_database(work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> asyncio.Future[T]:
    def run() -> T:
        try:
            return work(*args, **kwargs)
        except Error:
            # These threads live on, so a connection that a restart broke has to be dropped here.
            connection.close()
            raise

    return asyncio.get_running_loop().run_in_executor(_executor(), run)
