"""This module decides how results are shown."""

import platform
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import psutil

from core.machine import CORES


class Unmeasurable(Exception):
    """The run did not do what the method says, so its figures would mislead."""


def require(condition: object, reason: str) -> None:
    if not condition:
        raise Unmeasurable(reason)


@dataclass(frozen=True)
class Row:
    cells: Sequence[str]
    target: str = ""
    met: bool | None = None  # None for a row that only informs.


@dataclass(frozen=True)
class Table:
    title: str
    method: str
    columns: Sequence[str]
    rows: Sequence[Row]

    def markdown(self) -> str:
        verdicts = {True: "met", False: "**short**", None: ""}
        header = [*self.columns, "Target", "Result"]
        body = [[*row.cells, row.target, verdicts[row.met]] for row in self.rows]
        if not any(row.target for row in self.rows):
            header, body = header[:-2], [cells[:-2] for cells in body]
        lines = [f"| {' | '.join(cells)} |" for cells in (header, ["---"] * len(header), *body)]
        return "\n".join([f"### {self.title}", "", self.method, "", *lines])


def hardware() -> str:
    return (
        f"{_processor()}, {CORES} cores, {psutil.virtual_memory().total / 2**30:.0f} GiB; "
        f"{platform.system()} {platform.machine()}; Python {platform.python_version()}; "
        f"load average {psutil.getloadavg()[0]:.1f} at the start."
    )


def _processor() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.+)", cpuinfo.read_text()) if cpuinfo.exists() else None
    return model[1] if model else platform.processor() or "Unknown processor"
