import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from extraction.browser.installation import browser_available
from tests.extraction.browser import loopback

HERE = Path(__file__).parent


@pytest.mark.end_to_end
@pytest.mark.parametrize("name", sorted(path.name for path in HERE.glob("isolated/test_*.py")))
def test_the_browser_keeps_its_promises_where_only_loopback_exists(name):
    if not browser_available():
        pytest.skip("Chromium is not installed.")
    if not shutil.which("unshare") or subprocess.run([*loopback.UNSHARE, "true"]).returncode:
        pytest.skip("This user cannot make a network namespace.")
    command = [sys.executable, "-m", loopback.__name__, "pytest", "-q", HERE / "isolated" / name]
    run = subprocess.run(command, cwd=HERE.parents[2], capture_output=True, text=True, timeout=300)
    assert run.returncode == 0, run.stdout + run.stderr
