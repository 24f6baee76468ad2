from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import CommandError, call_command
from django.db import Error

from indexing.commands import NodeCommand
from kaiwu import environment
from kaiwu.backup import unfinished
from kaiwu.backup.archive import BackupError
from kaiwu.backup.restoring import restore
from kaiwu.backup.schema import has_been_used


class Command(NodeCommand):
    help = "Restores a backup, from this release or an older one and from either database, and indexes it."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=lambda typed: Path(typed).expanduser())
        parser.add_argument("--replace", action="store_true", help="discard the data that is here")

    def handle(self, *, file: Path, replace: bool, **_options: Any) -> None:
        if not file.is_file():
            raise CommandError(f"There is no file at {file}.")
        try:
            if not replace and has_been_used():
                raise BackupError("This installation already has data. To discard it, add --replace.")
            manifest, secret_key = restore(file)
        except (BackupError, Error, OSError) as error:
            raise CommandError(_outcome_of(error)) from None
        self.stdout.write(f"Restored the backup of {manifest.created_at[:19]} UTC: {manifest.summary}.")
        if secret_key != settings.SECRET_KEY:
            self.stdout.write(
                "KAIWU_SECRET_KEY is not the backup's, so users sign in again. API keys work."
                if environment.text("KAIWU_SECRET_KEY")
                else "The secret key is now the backup's. Restart the server if it is running."
            )
        call_command("reindex", stdout=self.stdout)


def _outcome_of(error: Exception) -> str:
    cause = str(error).rstrip(".\n")
    if unfinished.marker().exists():
        return f"The restore did not finish: {cause}. {unfinished.REMEDY}"
    if isinstance(error, Error):
        return f"The database refused the backup, and nothing was changed: {error}"
    return f"{cause}. Nothing was changed."
