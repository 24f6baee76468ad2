import signal
import sys
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import CommandError
from django.db import Error

from indexing.commands import NodeCommand
from kaiwu.backup import unfinished
from kaiwu.backup.archive import BackupError
from kaiwu.backup.files import is_in_storage
from kaiwu.backup.saving import save
from kaiwu.backup.schema import has_been_used


class Command(NodeCommand):
    help = "Saves all data to one private file. The server may be running."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=lambda typed: Path(typed).expanduser())
        parser.add_argument("--replace", action="store_true", help="write over the file if it exists")

    def run_from_argv(self, argv: list[str]) -> None:
        # An exit unwinds, and so removes the unfinished file.
        signal.signal(signal.SIGTERM, lambda number, _frame: sys.exit(128 + number))
        super().run_from_argv(argv)

    def handle(self, *, file: Path, replace: bool, **_options: Any) -> None:
        if file.exists() and not file.is_file():
            raise CommandError(f"{file} is not a file. Name one, such as kaiwu.zip.")
        if file.exists() and not replace:
            raise CommandError(f"{file} exists. Choose another name, or add --replace.")
        if is_in_storage(file):
            raise CommandError(
                f"{file} is among the stored files, so it would hold itself. Choose another folder."
            )
        unfinished.refuse()
        try:
            if not has_been_used():
                raise BackupError(
                    f"the installation in {settings.KAIWU_DATA_DIR} is empty. "
                    "Give this command the server's KAIWU_DATA_DIR and KAIWU_DATABASE_URL."
                )
            manifest = save(file)
        except (BackupError, Error, OSError) as error:
            raise CommandError(f"No backup was written to {file}: {error}") from None
        self.stdout.write(f"Saved to {file}: {manifest.summary}.")
