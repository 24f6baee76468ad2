"""A restore commits to two SQLite files and replaces the secret key, and may be cut short between those.

One installation's keys would then read another's documents, so nothing runs until it is done again.
"""

from pathlib import Path

from django.conf import settings
from django.core.management import CommandError

PROBLEM = "A restore did not finish."
REMEDY = "Run `kaiwu restore` again, with --replace."


def marker() -> Path:
    return Path(settings.KAIWU_DATA_DIR) / "unfinished-restore"


def refuse() -> None:
    if marker().exists():
        raise CommandError(f"{PROBLEM} {REMEDY}")
