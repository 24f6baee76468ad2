import os
import sys
import threading
import warnings
from argparse import SUPPRESS, ArgumentParser
from typing import Any

from celery.beat import EmbeddedService, Scheduler
from celery.exceptions import SecurityWarning

from core.commands import MigratedCommand
from kaiwu.celery import app, reset_and_expire


class Command(MigratedCommand):
    help = "Runs background jobs and their schedule. `kaiwu serve` starts this by itself."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--until-stdin-closes", action="store_true", help=SUPPRESS)

    def handle(self, *, until_stdin_closes: bool, **_options: Any) -> None:
        if until_stdin_closes:
            threading.Thread(target=_stop_with_parent, daemon=True).start()
        warnings.simplefilter("ignore", SecurityWarning)  # About pickle as root; jobs here are JSON.
        reset_and_expire.delay()
        # Every scheduled job is safe to repeat, so the schedule keeps no state on disk.
        EmbeddedService(app, thread=True, scheduler_cls=Scheduler).start()
        app.Worker(
            pool="solo", quiet=True, without_gossip=True, without_mingle=True, without_heartbeat=True
        ).start()


def _stop_with_parent() -> None:
    # The pipe closes however the parent ends, kill -9 included.
    while os.read(sys.stdin.fileno(), 1):
        pass
    os._exit(0)  # Jobs are written to survive this, so there is nothing to wait for.
