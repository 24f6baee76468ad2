"""Where a shelf's text index and vectors are kept. Only the holder of the shelf's lease may write."""

from collections.abc import Hashable
from contextlib import AbstractContextManager
from typing import Protocol

from retrieval.index.text import TextIndex, TextWriter
from retrieval.index.vectors import Vectors


class TextStore(Protocol):
    def stamp(self) -> Hashable | None:
        """It changes with every commit. None if there is no index."""

    def open(self) -> TextIndex | None:
        """As of the last commit by any process. None if it is missing or damaged."""

    def afresh(self) -> AbstractContextManager[None]:
        """Makes way for an empty index, which appears only after the block."""

    def writing(self) -> AbstractContextManager[TextWriter]: ...

    def rebuilding(self) -> AbstractContextManager[TextWriter]:
        """Writes a new index beside the old, and puts it in the old one's place as the block ends."""

    def discard(self) -> None: ...


class VectorStore(Protocol):
    def stamp(self) -> Hashable:
        """It changes if they are lost, and is cheap enough to ask for every second."""

    def open(self) -> Vectors: ...

    def mark_complete_for(self, index_version: str) -> None:
        """Records that every passage in this version of the text index has a vector."""

    def is_complete_for(self, index_version: str) -> bool: ...

    def discard(self, *, only_others: bool = False) -> None:
        """The shelf's vectors, or only those that other embedders made."""
