"""This module imports papers into a real server, and searches them."""

import json
import subprocess
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import psutil

from benchmarks.support.load import Call, Reply, send
from benchmarks.support.report import require
from tests.support.process import KAIWU, KaiwuProcess

_PROGRESS = (
    "from indexing.embedding import vector_progress; from papers.indexing.shelf import PaperShelf; "
    "print(*vector_progress(PaperShelf('papers')))"
)


class Cost(NamedTuple):
    seconds: float
    megabytes: float  # The most that its processes had resident together.
    own_megabytes: float  # The same, without mapped files.


def import_papers(server: KaiwuProcess, path: Path, meanwhile: Callable[[], object] = tuple) -> Cost:
    started, most, most_own = time.perf_counter(), 0, 0
    importing = psutil.Popen([KAIWU, "papers", "import", path], env=server.env, stdout=subprocess.DEVNULL)
    meanwhile()
    while importing.poll() is None:
        with suppress(psutil.NoSuchProcess):
            used = [each.memory_info() for each in [importing, *importing.children()]]
            most = max(most, sum(each.rss for each in used))
            most_own = max(most_own, sum(each.rss - getattr(each, "shared", 0) for each in used))
        time.sleep(0.1)
    require(importing.returncode == 0, f"importing {path.name} failed.")
    return Cost(time.perf_counter() - started, most / 1e6, most_own / 1e6)


def wait_for_vectors(server: KaiwuProcess) -> None:
    last = -1
    while True:
        done, total = map(int, server.command("shell", "-v0", "-c", _PROGRESS).stdout.split())
        if done == total:
            return
        require(done > last, f"the vectors stopped at {done} of {total}.")
        last = done
        time.sleep(15)


def csl_json(path: Path, items: Iterable[Mapping[str, Any]]) -> Path:
    path.write_text(json.dumps([{"type": "article-journal", **item} for item in items]))
    return path


def ask(server: KaiwuProcess, key: str, endpoint: str, bodies: Iterable[Mapping[str, Any]]) -> list[Reply]:
    replies = send([Call(f"{server.url}/v1/papers/{endpoint}", body, {"X-API-Key": key}) for body in bodies])
    for reply in replies:
        require(reply.status == 200 and "notices" not in reply.json(), f"a search went wrong: {reply}")
    return replies
