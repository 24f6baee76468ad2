from collections.abc import Iterator, Sequence
from typing import TypeVar

T = TypeVar("T")

ROWS_A_STATEMENT = 1000  # Far below what SQLite and PostgreSQL let one statement bind.


def in_batches(values: Sequence[T], size: int = ROWS_A_STATEMENT) -> Iterator[Sequence[T]]:
    return (values[start : start + size] for start in range(0, len(values), size))
