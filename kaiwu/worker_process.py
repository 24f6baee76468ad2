"""The job worker that runs beside the web server, and ends with it."""

import logging
import subprocess
import sys
import threading
import time

logger = logging.getLogger(__name__)

_COMMAND = [sys.executable, "-P", "-m", "kaiwu", "worker", "--until-stdin-closes"]
_SECONDS_BEFORE_RESTART = 5


def start_worker() -> None:
    threading.Thread(target=_keep_running, daemon=True).start()


def _keep_running() -> None:
    while True:
        # In its own session, so that Ctrl-C reaches only the server, whose exit then stops it.
        worker = subprocess.Popen(
            _COMMAND, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, start_new_session=True
        )
        logger.error("The job worker ended with status %s, and will be started again.", worker.wait())
        time.sleep(_SECONDS_BEFORE_RESTART)
