"""The `kaiwu` command."""

import os
import sys

from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "kaiwu.settings")
    try:
        # Django would swallow a wrong setting, and then report every command as unknown.
        __import__(os.environ["DJANGO_SETTINGS_MODULE"])
    except ImproperlyConfigured as error:
        sys.exit(f"kaiwu: {error}")
    execute_from_command_line(["kaiwu", *sys.argv[1:]])
