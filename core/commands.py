import re
from argparse import ArgumentTypeError
from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError, call_command
from django.db import OperationalError, connections
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock

from core.routing import migrated_databases


def migrate() -> None:
    for alias in migrated_databases():
        migrations = MigrationExecutor(connections[alias])
        if migrations.migration_plan(migrations.loader.graph.leaf_nodes()):
            call_command("migrate", database=alias, verbosity=0, interactive=False, skip_checks=True)


class MigratedCommand(BaseCommand):
    """A command that works on an empty data folder, and beside others that start at the same moment."""

    requires_system_checks = []

    def execute(self, *args: Any, **options: Any) -> Any:
        try:
            with FileLock(settings.KAIWU_DATA_DIR / "migrate.lock"):
                migrate()
        except OperationalError as error:
            raise CommandError(f"The database cannot be used: {error}") from None
        return super().execute(*args, **options)


def whole_number(least: int, most: int) -> Callable[[str], int]:
    """An argument type, which takes 1,000 and 1_000 too."""

    def parse(typed: str) -> int:
        digits = re.sub(r"[,_](?=\d{3}(?!\d))", "", typed)
        if not (digits.isdecimal() and least <= int(digits) <= most):
            raise ArgumentTypeError(f"takes a whole number from {least} to {most:,}, not {typed!r}")
        return int(digits)

    return parse
