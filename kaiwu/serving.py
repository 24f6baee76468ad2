"""This module prepares a web process, and gives uvicorn the application to serve."""

import gc
import resource
from functools import cache
from importlib import import_module
from typing import Any

from django.conf import settings

from core.memory import return_freed_memory
from extraction import pages
from inference import neural
from kaiwu import asgi
from kaiwu.observing import observed


def application() -> Any:
    _prepare_process()
    return observed(asgi.application)


@cache
def _prepare_process() -> None:
    return_freed_memory()  # With --workers, this is a new process.
    # Each search in flight holds a socket for the caller and one for each engine call.
    _soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (10240 if hard == resource.RLIM_INFINITY else hard, hard))
    import_module("kaiwu.celery")  # It tells the worker of each new job.
    pages.pool.warm()  # So that the first page need not wait for the parsing processes.
    neural.can_rerank()
    if settings.KAIWU_LLM:
        import_module("retrieval.llm")
    # What is loaded by now lives for good, so the collector need not keep walking it.
    gc.freeze()
    gc.set_threshold(20_000)
