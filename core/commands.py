import re
import time
from argparse import ArgumentTypeError
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.management import BaseCommand, CommandError, call_command
from django.core.validators import validate_email
from django.db import DatabaseError, connection, connections
from django.db.migrations.executor import MigrationExecutor
from django.dispatch import Signal
from filelock import FileLock

from core.nodes.claims import SecondNode, claim
from core.nodes.parts import database_parts
from core.routing import migrated_databases

# Sent at every start, once the tables are current, so that an app can finish what its migrations queued.
migrated = Signal()


def migrate() -> None:
    for alias in migrated_databases():
        migrations = MigrationExecutor(connections[alias])
        if migrations.migration_plan(migrations.loader.graph.leaf_nodes()):
            with _ids_kept(alias):
                call_command("migrate", database=alias, verbosity=0, interactive=False, skip_checks=True)
    migrated.send(None)


@contextmanager
def _ids_kept(alias: str) -> Iterator[None]:
    """SQLite alters a table by copying it, and would then give a deleted organisation's id to a new one."""
    database, given_out = connections[alias], []
    if database.vendor == "sqlite" and database.introspection.table_names():
        with database.cursor() as cursor:
            given_out = cursor.execute("SELECT seq, name FROM sqlite_sequence").fetchall()
    try:
        yield
    finally:
        with database.cursor() as cursor:
            for last in given_out:
                cursor.execute("UPDATE sqlite_sequence SET seq = MAX(seq, %s) WHERE name = %s", last)


@contextmanager
def installation_lock() -> Iterator[None]:
    """Hold the lock that only one process of the installation, on any node, can have."""
    if connection.vendor == "sqlite":
        with FileLock(settings.KAIWU_DATA_DIR / "migrate.lock"):
            yield
    else:
        with connection.connect_directly() as own:  # type: ignore[attr-defined]
            # The lock is polled, because a statement that waits would hold up a concurrent index build.
            while not own.execute("SELECT pg_try_advisory_lock(hashtext('kaiwu'))").fetchone()[0]:
                time.sleep(0.05)
            yield


class MigratedCommand(BaseCommand):
    """This command migrates first, so it works on an empty data folder, even if others start with it."""

    requires_system_checks = []

    def claim_other_parts(self) -> None:
        """A command that uses the database alone claims nothing more, and so may run on any machine."""

    def execute(self, *args: Any, **options: Any) -> Any:
        try:
            with installation_lock():
                claim(database_parts())
                migrate()
                self.claim_other_parts()
        except DatabaseError as error:
            raise CommandError(
                f"The database cannot be used: {error}\n`kaiwu doctor` says how to mend it."
            ) from None
        except OSError as error:
            raise CommandError(f"A folder cannot be used: {error}") from None
        except SecondNode as refusal:
            raise CommandError(
                f"This would be a second node on parts that cannot be shared.\n{refusal}"
            ) from None
        return super().execute(*args, **options)


def whole_number(least: int, most: int) -> Callable[[str], int]:
    """Return an argparse type that also takes 1,000 and 1_000."""

    def parse(typed: str) -> int:
        digits = re.sub(r"[,_](?=\d{3}(?!\d))", "", typed)
        if not (digits.isdecimal() and least <= int(digits) <= most):
            raise ArgumentTypeError(f"takes a whole number from {least} to {most:,}, not {typed!r}")
        return int(digits)

    return parse


def check_email(email: str) -> None:
    try:
        validate_email(email)
    except ValidationError:
        raise CommandError(f"{email!r} is not an email address.") from None
