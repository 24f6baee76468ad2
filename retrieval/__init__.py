"""Importing this package turns off its libraries' telemetry, in this process and in those that it starts."""

import os

os.environ.update(
    ORT_DISABLE_TELEMETRY="1",  # ONNX Runtime would store a device id and report to Microsoft.
    HF_HUB_DISABLE_TELEMETRY="1",
    HF_HUB_DISABLE_XET="1",  # That downloader has telemetry of its own, and goes round KAIWU_PROXY.
)
