import logging
import os
import subprocess
import sys
import threading
import time
from argparse import SUPPRESS, ArgumentParser

from django.conf import settings

from inference.neural import local_models_in_use

logger = logging.getLogger(__name__)

_OPTION = "--until-stdin-closes"


def start_child(command: str, *, retry_seconds: float) -> None:
    """Run a `kaiwu` command in the background, again and again until it succeeds."""
    threading.Thread(target=_keep_trying, args=[command, retry_seconds], daemon=True).start()


def prepare_models() -> None:
    if not all(model.folder_in(settings.KAIWU_MODELS_DIR).exists() for model in local_models_in_use()):
        start_child("models", retry_seconds=600)


def _keep_trying(command: str, retry_seconds: float) -> None:
    argv = [sys.executable, "-P", "-m", "kaiwu", command, _OPTION]
    # It gets its own session, so that Ctrl-C reaches only the server, whose exit then stops it.
    while status := subprocess.Popen(argv, stdin=subprocess.PIPE, start_new_session=True).wait():
        logger.warning(
            "kaiwu %s ended with status %s, and will run again in %s s.", command, status, retry_seconds
        )
        time.sleep(retry_seconds)


def add_child_option(parser: ArgumentParser) -> None:
    parser.add_argument(_OPTION, action="store_true", help=SUPPRESS)


def end_with_parent() -> None:
    threading.Thread(target=_exit_when_stdin_closes, daemon=True).start()


def _exit_when_stdin_closes() -> None:
    # The pipe closes however the parent ends, kill -9 included.
    while os.read(sys.stdin.fileno(), 1):
        pass
    os._exit(0)  # Their work is written to survive this, so there is nothing to wait for.
