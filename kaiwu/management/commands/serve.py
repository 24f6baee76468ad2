import os
import signal
import socket
import sys
from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from ipaddress import ip_address
from tempfile import TemporaryDirectory
from typing import Any

import uvicorn
from django.conf import settings
from django.core.management import CommandError
from django.db import connections

from core.commands import installation_lock, whole_number
from core.memory import return_freed_memory
from indexing.commands import NodeCommand
from kaiwu.backup import unfinished
from kaiwu.children import prepare_models, start_child
from kaiwu.first_run import add_manual, report_engines, welcome
from kaiwu.web_server import uvicorn_options


class Command(NodeCommand):
    help = "Migrates, then serves the API and the dashboard, and runs background jobs."
    signs = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--host", default="127.0.0.1")
        parser.add_argument("--port", type=whole_number(1, 65535), default=8000)
        parser.add_argument("--workers", type=whole_number(1, 256), default=1, help="web processes")
        parser.add_argument("--no-worker", action="store_true", help="leave jobs to `kaiwu worker`")

    def handle(self, *, host: str, port: int, workers: int, no_worker: bool, **_options: Any) -> None:
        return_freed_memory()
        unfinished.refuse()
        _check_address(host, port)
        base = settings.KAIWU_PUBLIC_URL or f"http://{f'[{host}]' if ':' in host else host}:{port}"
        _note_address(base)
        with installation_lock():
            greeting = welcome(base)
        if greeting:
            self.stdout.write(greeting + "\n")
            report_engines(self._say)
            add_manual()
        self._say(f"Kaiwu is serving at {base}, with its data in {settings.KAIWU_DATA_DIR}")
        connections.close_all()
        if not no_worker:
            start_child("worker", retry_seconds=5)
        prepare_models()
        # Having drained, uvicorn sends itself the signal again, which would end it with no clean-up.
        signal.signal(signal.SIGTERM, lambda *_: sys.exit())
        with _folder_for_metrics():
            uvicorn.run(**uvicorn_options(), host=host, port=port, workers=workers)

    def _say(self, text: str) -> None:
        self.stdout.write(text)
        self.stdout.flush()


@contextmanager
def _folder_for_metrics() -> Iterator[None]:
    with ExitStack() as stack:
        if settings.KAIWU_METRICS_TOKEN:
            folder = stack.enter_context(TemporaryDirectory(prefix="kaiwu-metrics-"))
            os.environ["PROMETHEUS_MULTIPROC_DIR"] = folder
        yield


def _note_address(base: str) -> None:
    """Documents with no page of their own are cited by an address on this server."""
    settings.KAIWU_OWN_URL = base
    if not settings.KAIWU_PUBLIC_URL:
        (settings.KAIWU_DATA_DIR / "address").write_text(base)


def _check_address(host: str, port: int) -> None:
    try:
        family, *_, address = socket.getaddrinfo(host or "0.0.0.0", port, type=socket.SOCK_STREAM)[0]
        if not ip_address(address[0]).is_loopback and not settings.KAIWU_PUBLIC_URL:
            raise CommandError(
                "To serve beyond this machine, set KAIWU_PUBLIC_URL to the address that people use."
            )
        socket.create_server(address, family=family).close()
    except OSError as error:
        raise CommandError(
            f"Cannot listen on {host}:{port}: {error.strerror}. Try --port or --host."
        ) from None
