"""This module measures one file in a process of its own, since `tracemalloc` cannot see what the parsers allocate."""

import json
import re
import subprocess
import sys
import time
from pathlib import Path

from extraction.document import NO_ADDRESS, Document
from extraction.formats.table import BY_EXTENSION
from extraction.reader import read_document

RUNS = 3


def read_path(path: Path) -> Document:
    return read_document(path.read_bytes(), BY_EXTENSION[path.suffix].media_types[0], NO_ADDRESS)


def cost(path: Path, *, warmed_by: Path) -> tuple[float, float]:
    """Return the best CPU seconds, and the megabytes by which reading raised the peak of memory (Linux only)."""
    output = subprocess.check_output([sys.executable, "-m", __name__, path, warmed_by])
    seconds, megabytes = json.loads(output)
    return seconds, megabytes


def best_seconds(path: Path) -> float:
    taken = []
    for _ in range(RUNS):
        start = time.process_time()
        read_path(path)
        taken.append(time.process_time() - start)
    return min(taken)


def _megabytes(field: str) -> float:
    return int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024


if __name__ == "__main__":
    read_path(Path(sys.argv[2]))
    Path("/proc/self/clear_refs").write_text("5")  # This resets the peak.
    before = _megabytes("VmRSS")
    read_path(Path(sys.argv[1]))
    rise = _megabytes("VmHWM") - before
    print(json.dumps([best_seconds(Path(sys.argv[1])), rise]))
