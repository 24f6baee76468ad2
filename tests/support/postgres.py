"""A scratch PostgreSQL server on loopback."""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.support.process import free_port

_PG_CTL = shutil.which("pg_ctl") or max(Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"), default=None)

needs_postgres = pytest.mark.skipif(not _PG_CTL, reason="needs PostgreSQL's server programs")


@contextmanager
def postgres():
    """Yields its URL."""
    user = "nobody" if os.geteuid() == 0 else None  # It refuses to run as root.
    port = free_port()
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def pg_ctl(*arguments):
            command = [_PG_CTL, "--silent", "-D", f"{folder}/data", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        pg_ctl("initdb", "-o", "--username=kaiwu --auth=trust --encoding=UTF8 --no-locale --no-sync")
        pg_ctl("start", "-l", f"{folder}/log", "-o", f"-h 127.0.0.1 -p {port} -k {folder} -F")
        try:
            yield f"postgresql://kaiwu@127.0.0.1:{port}/postgres"
        finally:
            pg_ctl("stop", "-m", "immediate")
