"""A parsing process runs as `python -m extraction.worker MODULE:FUNCTION SECONDS`, with a socket as its stdin."""

import logging
import os
import pickle
import re
import resource
import signal
import socket
import sys
import warnings
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from pkgutil import resolve_name
from queue import SimpleQueue
from threading import Thread

from w3lib.html import get_meta_refresh

from extraction.document import (
    NO_ADDRESS,
    RENDERED_HTML,
    Document,
    Done,
    Framed,
    Refresh,
    Unreadable,
)
from extraction.encodings import decode
from extraction.formats.table import HTML, format_of_type
from extraction.view import View

# A page for the worker's reader, or any other task.
Job = tuple[bytes, str, str, View] | Callable[[], object]

# A longer wait means that the page is there to be read first.
MAX_REFRESH_SECONDS = 10
MAX_BYTES = 2 * 1024**3
# Freed memory seldom returns to the system, so a worker that still holds this much is replaced.
RETIRING_BYTES = 500 * 1024**2
# Few pages have a refresh, and a pattern that begins with plain letters rules the others out quickly.
_REFRESH_WORDS = (re.compile(rb"efresh(?<![\w.-].efresh)\b"), re.compile(rb"EFRESH\b"))
_HOME = re.compile(r"/(?:(?:index|default)\.\w+)?")


def main(reader: str, seconds: float) -> None:
    # Parsers complain about pages, and would put tenants' URLs in the server's log.
    logging.disable()
    warnings.simplefilter("ignore")
    parent = socket.socket(fileno=0)
    jobs: SimpleQueue[Job] = SimpleQueue()
    Thread(target=_receive, args=(parent, jobs), daemon=True).start()
    read = resolve_name(reader)
    with suppress(ValueError):  # The limit is lower already, or this system has none.
        resource.setrlimit(resource.RLIMIT_DATA, (MAX_BYTES, MAX_BYTES))
    while True:
        job = jobs.get()
        # With no handler, the alarm ends the process even in the middle of C code.
        signal.setitimer(signal.ITIMER_REAL, seconds)
        answer = pickle.dumps((_outcome(read, job), _resident_bytes() > RETIRING_BYTES))
        signal.setitimer(signal.ITIMER_REAL, 0)
        parent.sendall(len(answer).to_bytes(8) + answer)


def _resident_bytes() -> int:
    """Return this process's resident memory, or 0 on a system other than Linux."""
    with suppress(FileNotFoundError):
        return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize()
    return 0


def _receive(parent: socket.socket, jobs: SimpleQueue[Job]) -> None:
    stream = parent.makefile("rb")
    try:
        while True:
            jobs.put(pickle.load(stream))
    finally:
        os._exit(0)  # The parent has gone.


def _outcome(
    read: Callable[[bytes, str, str, View], Document], job: Job
) -> Document | Refresh | Done | Unreadable:
    try:
        return Done(job()) if callable(job) else _page(read, *job)
    except Framed as page:
        return Refresh(page.url)
    except Unreadable as reason:
        return reason
    except MemoryError:
        return Unreadable("too_complex")
    except Exception:
        return Unreadable("unreadable")


def _page(
    read: Callable[[bytes, str, str, View], Document], body: bytes, content_type: str, url: str, view: View
) -> Document | Refresh:
    if not (refresh := refresh_in(body, content_type, url)):
        return read(body, content_type, url, view)
    # "No such page; taking you home in five seconds" must not give the home page for it.
    if _HOME.fullmatch(refresh.url.removeprefix("/".join(url.split("/", 3)[:3]))):
        try:
            read(body, content_type, url, view)
        except Unreadable as reason:
            if reason.code in ("not_found", "login_required"):
                raise
    return refresh


def refresh_in(body: bytes, content_type: str, url: str) -> Refresh | None:
    if format_of_type(content_type) is not HTML or content_type == RENDERED_HTML or url == NO_ADDRESS:
        return None
    if not (any(word.search(body) for word in _REFRESH_WORDS) or b"\0" in body[:100]):  # NULs mean UTF-16.
        return None
    encoding, source = decode(body, content_type, url)
    delay, target = get_meta_refresh(source, url, encoding)
    if delay is None or target is None or delay > MAX_REFRESH_SECONDS:
        return None
    # A browser stays on a page that reloads itself or opens an app.
    leaves = target.startswith(("http:", "https:")) and target.partition("#")[0] != url.partition("#")[0]
    return Refresh(target) if leaves else None


if __name__ == "__main__":
    main(sys.argv[1], float(sys.argv[2]))
