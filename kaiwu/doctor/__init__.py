"""This package checks each configured part. A check returns what it found, or raises `Fault` with how to mend it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

Check = Callable[[], str]
Checks = Iterator[tuple[str, Check]]


class Fault(Exception):
    def __init__(self, problem: str, remedy: str) -> None:
        super().__init__(problem)
        self.problem, self.remedy = problem, remedy


class Caution(Fault):
    """Kaiwu works, but does less than it could."""


@contextmanager
def mended_by(remedy: str) -> Iterator[None]:
    """Turn any exception in the block into a `Fault` with this remedy."""
    try:
        yield
    except Fault:
        raise
    except Exception as error:
        raise Fault(" ".join(str(error).split()) or type(error).__name__, remedy) from None
