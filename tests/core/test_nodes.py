import signal

import pytest

from tests.support.process import KaiwuProcess

ANOTHER_NODE_COMES_AND_GOES = """
import time
from pathlib import Path
from core.nodes import claims, parts, registers
claims.BEAT_SECONDS, claims.CLAIM_SECONDS = 0.5, 0  # So that its claim lapses between two beats.
register = registers.FileRegister(Path("claims"))
claims.claim([parts.SharedPart("index", register, "an index.", Path("index"))])
register.write("index", registers.Claim("0" * 32, time.time() + 0.1))
time.sleep(10)
"""


@pytest.mark.end_to_end
def test_a_node_that_was_silent_stops_even_if_the_one_that_replaced_it_has_gone():
    run = KaiwuProcess().command("shell", "-c", ANOTHER_NODE_COMES_AND_GOES)
    assert (run.returncode, "stops" in run.stderr) == (-signal.SIGTERM, True)
