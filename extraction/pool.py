"""This module runs the processes that parse pages. Parsing is CPU work on hostile input, so it must be possible to
kill it.

`multiprocessing` would import the main module, and so Django, in every child, and its pools break as a whole.
"""

import asyncio
import atexit
import os
import pickle
import signal
import socket
import subprocess
import sys
from collections import deque
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TypeVar, cast

from core.machine import CORES
from core.resources import PerLoop
from extraction.document import Document, Done, Refresh, Unreadable
from extraction.failures import PageFailure
from extraction.turns import Turns
from extraction.view import MAIN_CONTENT, View

T = TypeVar("T")
Outcome = Document | Refresh | Done | Unreadable

PARSERS = min(8, CORES)  # Processes. Each holds its own copy of the readers in memory.
RESERVE = 2  # Extra processes, only for organisations that have none running.
MAX_SECONDS = 20.0  # For one page or file; chosen by judgement.
# Most abandoned pages finish sooner than a new worker could start.
GRACE_SECONDS = 2.0


class _Worker:
    def __init__(self, reader: str, seconds: float) -> None:
        self.is_spent = False
        self._socket, theirs = socket.socketpair()
        self._socket.setblocking(False)
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-m", "extraction.worker", reader, str(seconds)],
                cwd=Path(__file__).parent.parent,
                env={**os.environ, "OPENBLAS_NUM_THREADS": "1"},  # There is already a worker for each core.
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                start_new_session=True,  # Ctrl-C is for the parent, which still has requests to finish.
            )

    async def ask(self, job: bytes) -> Outcome:
        await asyncio.get_running_loop().sock_sendall(self._socket, job)
        size = int.from_bytes(await self._receive(8))
        answer: tuple[Outcome, bool] = pickle.loads(await self._receive(size))
        outcome, self.is_spent = answer
        return outcome

    def kill(self) -> int:
        self._process.kill()
        self._socket.close()
        return self._process.wait()

    async def _receive(self, size: int) -> bytearray:
        received = bytearray()
        while len(received) < size:
            piece = await asyncio.get_running_loop().sock_recv(
                self._socket, min(size - len(received), 1 << 18)
            )
            if not piece:
                raise ConnectionResetError
            received += piece
        return received


class Pool:
    """A pool has one worker a core, and a few in reserve for organisations that would otherwise have none."""

    def __init__(self, reader: str, *, size: int = PARSERS, seconds: float = MAX_SECONDS) -> None:
        self._new_worker, self._size = partial(_Worker, reader, seconds), size
        self._idle: deque[_Worker] = deque()
        self._turns = PerLoop(lambda: Turns(each=size, total=size, reserve=RESERVE))
        atexit.register(self.close)

    def warm(self) -> None:
        """Start the workers without waiting for them."""
        while len(self._idle) < self._size:
            self._idle.append(self._new_worker())

    def close(self) -> None:
        while self._idle:
            self._idle.pop().kill()

    async def read(
        self, body: bytes, content_type: str, url: str, *, organisation_id: int, view: View = MAIN_CONTENT
    ) -> Document | Refresh:
        return cast(Document | Refresh, await self._submit((body, content_type, url, view), organisation_id))

    async def run(self, task: Callable[[], T], *, organisation_id: int) -> T:
        """Run other work on hostile input under the same limits. The task is pickled, and must not need Django."""
        return cast(T, cast(Done, await self._submit(task, organisation_id)).value)

    async def _submit(self, job: object, organisation_id: int) -> Outcome:
        work = await self._turns.get().start(
            organisation_id, lambda: asyncio.create_task(self._run(pickle.dumps(job)))
        )
        try:
            outcome = await asyncio.shield(work)
        except asyncio.CancelledError:
            asyncio.get_running_loop().call_later(GRACE_SECONDS, work.cancel)
            raise
        if isinstance(outcome, Unreadable):
            raise PageFailure(outcome.code, **outcome.values)
        return outcome

    async def _run(self, job: bytes) -> Outcome:
        outcome = await self._attempt(self._idle.pop() if self._idle else self._new_worker(), job)
        # A worker may have been killed through no fault of this page, which therefore gets a second try.
        return outcome or await self._attempt(self._new_worker(), job) or Unreadable("unreadable")

    async def _attempt(self, worker: _Worker, job: bytes) -> Outcome | None:
        try:
            outcome = await worker.ask(job)
        except OSError:
            return Unreadable("too_complex") if worker.kill() == -signal.SIGALRM else None
        except BaseException:
            worker.kill()
            raise
        if worker.is_spent:
            worker.kill()
        else:
            self._idle.append(worker)
        return outcome
