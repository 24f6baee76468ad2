import os
import subprocess
import sys

import pytest

SWITCHES = ["ORT_DISABLE_TELEMETRY", "HF_HUB_DISABLE_TELEMETRY", "HF_HUB_DISABLE_XET"]

# It stops before the library loads, so that a failure of this test reports nothing to anyone either.
SWITCHES_AS_A_LIBRARY_LOADS = f"""
import importlib, os, sys

def stop(event, arguments):
    if event == "import" and arguments[0] in ("onnxruntime", "huggingface_hub"):
        print(*(os.environ.get(name) for name in {SWITCHES}), flush=True)
        os._exit(0)

sys.addaudithook(stop)
importlib.import_module(sys.argv[1])
"""


@pytest.mark.end_to_end
@pytest.mark.parametrize(
    "module",
    [
        "extraction.content.model",
        "kaiwu.management.commands.models",
        "retrieval.models.local",
        "retrieval.models.preparation",
    ],
)
def test_telemetry_is_off_before_a_library_that_has_it_loads(module):
    env = {name: value for name, value in os.environ.items() if name not in SWITCHES}
    run = subprocess.run(
        [sys.executable, "-c", SWITCHES_AS_A_LIBRARY_LOADS, module], env=env, capture_output=True
    )
    assert run.stdout.split() == [b"1"] * len(SWITCHES), run.stderr
