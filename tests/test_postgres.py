import os
import subprocess
import sys
from pathlib import Path

from tests.support.postgres import needs_postgres, postgres


@needs_postgres
def test_every_billing_promise_holds_on_postgresql():
    with postgres() as url:
        run = subprocess.run(
            [sys.executable, "-m", "pytest", "-q", "-x", Path(__file__).with_name("billing")],
            env={**os.environ, "TEST_DATABASE_URL": url},
            capture_output=True,
            text=True,
        )
    assert run.returncode == 0, run.stdout + run.stderr
