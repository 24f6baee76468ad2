"""This measures what a server's processes consume."""

import re
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import psutil

from tests.support.process import ServerProcess


def cpu_seconds(server: ServerProcess) -> float:
    """User and system time so far of the whole process tree, children that have ended included."""
    total = 0.0
    for process in server.processes():
        with suppress(psutil.NoSuchProcess):
            times = process.cpu_times()
            total += times.user + times.system + times.children_user + times.children_system
    return total


def wait_until_quiet(server: ServerProcess, at_most: float = 30) -> None:
    """Lets work that outlasts a reply, or a start, come to its end."""
    deadline = time.monotonic() + at_most
    before = -1.0
    while (now := cpu_seconds(server)) - before > 0.015 and time.monotonic() < deadline:
        before = now
        time.sleep(0.3)


def web_processes(server: ServerProcess) -> list[psutil.Process]:
    """Those that hold the server's port."""
    return [
        process
        for process in server.processes()
        if any(socket.laddr and socket.laddr.port == server.port for socket in process.net_connections("tcp"))
    ]


def peak_megabytes(processes: Iterable[psutil.Process]) -> float:
    """The sum of each one's highest resident size, as Linux records it; sampling could miss the peak."""
    statuses = (Path(f"/proc/{process.pid}/status").read_text() for process in processes)
    return sum(int(kib) for status in statuses for kib in re.findall(r"VmHWM:\s*(\d+)", status)) * 1024 / 1e6
