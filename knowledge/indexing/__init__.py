"""This package keeps each organisation's index in step with its documents."""

import asyncio
import logging
import time
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import partial

from django.db import connections
from django.utils.translation import gettext_lazy as _

from accounts.keys import Caller
from core.resources import PerLoop
from extraction.turns import Turns
from indexing import changes, embedding
from knowledge.access import documents_of
from knowledge.indexing.shelf import KnowledgeShelf
from knowledge.models import Unindexed

logger = logging.getLogger(__name__)

SECONDS_IN_A_JOB = 5  # A job waits for the index for half a lease, since it sends no heartbeat meanwhile.

NOT_INDEXED = _(
    "It is stored, but could not be indexed, so searches do not find it. The server's log says why."
)

# A wait for an index can be long, so it has threads apart from searches. An organisation uses one at a time.
_threads = ThreadPoolExecutor(thread_name_prefix="indexing")
_turns = PerLoop(lambda: Turns(each=1))


def make_searchable(timeout: float = 30, *, organisation_id: int | None = None) -> bool:
    """Return whether the changes queued so far, by that organisation or else by any, were applied in time."""
    shelves = KnowledgeShelf.queued() if organisation_id is None else {KnowledgeShelf(organisation_id)}
    return changes.catch_up(shelves, timeout)


async def try_to_make_searchable(organisation_id: int, timeout: float = 30) -> bool:
    """This never raises, because the documents are stored and the worker will index them."""
    deadline = time.monotonic() + timeout

    def attempt() -> bool:
        try:
            return make_searchable(deadline - time.monotonic(), organisation_id=organisation_id)
        except Exception:
            logger.exception("Indexing failed, and is left to the worker.")
            return False
        finally:
            connections.close_all()  # This thread is not one of the database's own.

    begin = partial(asyncio.get_running_loop().run_in_executor, _threads, copy_context().run, attempt)
    return await asyncio.shield(await _turns.get().start(organisation_id, begin))


def unindexed_uids(caller: Caller) -> set[str]:
    failed = Unindexed.objects.filter(organisation_id=caller.organisation_id).values("pk")
    return set(documents_of(caller).filter(pk__in=failed).values_list("uid", flat=True))


def vector_progress(organisation_id: int) -> tuple[int, int]:
    return embedding.vector_progress(KnowledgeShelf(organisation_id))
