"""A store keeps a shelf's text index or its vectors. Only the holder of the shelf's lease may write to it."""

from collections.abc import Hashable
from contextlib import AbstractContextManager
from typing import Protocol

from retrieval.index.text import TextIndex, TextWriter
from retrieval.index.vectors import Vectors


class TextStore(Protocol):
    def stamp(self) -> Hashable | None:
        """Return a value that changes with every commit, or None if there is no index."""

    def open(self) -> TextIndex | None:
        """Open the index as of the last commit by any process. Return None if it is missing or damaged."""

    def afresh(self) -> AbstractContextManager[None]:
        """Make way for an empty index, which appears only after the block."""

    def writing(self) -> AbstractContextManager[TextWriter]: ...

    def rebuilding(self) -> AbstractContextManager[TextWriter]:
        """Write a new index beside the old, and put it in the old one's place as the block ends."""

    def discard(self) -> None: ...


class VectorStore(Protocol):
    def stamp(self) -> Hashable:
        """Return a value that changes if the vectors are lost. It is cheap enough to ask for every second."""

    def open(self) -> Vectors: ...

    def mark_complete_for(self, index_version: str) -> None:
        """Record that every passage in this version of the text index has a vector."""

    def is_complete_for(self, index_version: str) -> bool: ...

    def discard(self, *, only_others: bool = False) -> None:
        """Delete the shelf's vectors, or only those that other embedders made."""
