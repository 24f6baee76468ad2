import warnings
from argparse import ArgumentParser
from typing import Any

from celery.beat import EmbeddedService
from celery.exceptions import SecurityWarning
from celery.signals import worker_ready
from django.core.management import CommandError

from core.memory import return_freed_memory
from indexing.background import start_indexing, start_rounds
from indexing.commands import NodeCommand
from kaiwu.backup import unfinished
from kaiwu.celery import CHORES, app
from kaiwu.children import add_child_option, end_with_parent, prepare_models
from kaiwu.schedule import SharedScheduler
from kaiwu.shelves import KINDS
from papers.indexing.shelf import PaperShelf


class Command(NodeCommand):
    help = "Runs background jobs and their schedule. `kaiwu serve` starts this by itself."
    signs = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_child_option(parser)

    def handle(self, *, until_stdin_closes: bool, **_options: Any) -> None:
        unfinished.refuse()
        return_freed_memory()
        if until_stdin_closes:
            end_with_parent()
        else:
            prepare_models()
            worker_ready.connect(self._announce)
        warnings.simplefilter("ignore", SecurityWarning)  # About pickle as root; jobs here are JSON.
        CHORES["reset-and-expire"].start()
        start_indexing(KINDS)
        start_rounds(PaperShelf.to_derive_from, PaperShelf.derive_a_while)
        EmbeddedService(app, thread=True, scheduler_cls=SharedScheduler).start()
        app.Worker(
            pool="solo", quiet=True, without_gossip=True, without_mingle=True, without_heartbeat=True
        ).start()
        if until_stdin_closes:
            raise CommandError("The worker was stopped.")  # So that the server starts another.

    def _announce(self, **_signal: Any) -> None:
        self.stdout.write("Kaiwu's worker is running.")
        self.stdout.flush()
