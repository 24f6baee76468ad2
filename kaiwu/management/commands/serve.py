import socket
from argparse import ArgumentParser
from ipaddress import ip_address
from typing import Any

import uvicorn
from django.conf import settings
from django.core.management import CommandError
from django.db import connections

from core.commands import MigratedCommand, whole_number
from core.neural import local_models_in_use
from kaiwu.children import start_child
from kaiwu.first_run import add_manual, welcome


class Command(MigratedCommand):
    help = "Migrates, then serves the API and the dashboard, and runs background jobs."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--host", default="127.0.0.1")
        parser.add_argument("--port", type=whole_number(1, 65535), default=8000)
        parser.add_argument("--workers", type=whole_number(1, 256), default=1, help="web processes")

    def handle(self, *, host: str, port: int, workers: int, **_options: Any) -> None:
        _check_address(host, port)
        base = settings.KAIWU_PUBLIC_URL or f"http://{f'[{host}]' if ':' in host else host}:{port}"
        _note_address(base)
        if greeting := welcome(base):
            self.stdout.write(greeting + "\n")
            add_manual()
        self.stdout.write(f"Kaiwu is serving at {base}, with its data in {settings.KAIWU_DATA_DIR}")
        self.stdout.flush()
        connections.close_all()
        start_child("worker", retry_seconds=5)
        if not all(model.folder_in(settings.KAIWU_MODELS_DIR).exists() for model in local_models_in_use()):
            start_child("models", retry_seconds=600)
        uvicorn.run(
            "kaiwu.serving:application",
            factory=True,
            host=host,
            port=port,
            workers=workers,
            ws="none",
            log_config=None,
            access_log=False,  # The request log holds every call, and no URL, in which a key could be.
            server_header=False,
            timeout_keep_alive=75,
            timeout_graceful_shutdown=70,
        )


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
