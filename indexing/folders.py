import logging
import shutil
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from retrieval.index.embedded.text import TantivyIndex, stamp_of, writing
from retrieval.index.embedded.vectors import VectorFile
from retrieval.index.rows import Fields
from retrieval.index.text import TextIndex, TextWriter

logger = logging.getLogger(__name__)

_MOST_OPEN = 64  # Indexes, in each process.


@dataclass(frozen=True)
class TextInFolder:
    folder: Path
    fields: Fields

    def stamp(self) -> tuple[int, int] | None:
        return stamp_of(self.folder)

    def open(self) -> TextIndex | None:
        if not (stamp := self.stamp()):
            return None
        latest = _latest(self.folder)
        if index := latest.get(stamp):
            return index
        try:
            index = TantivyIndex(self.folder)
        except ValueError as error:
            logger.warning("The index in %s cannot be read: %s", self.folder, error)
            return None
        latest.clear()
        latest[stamp] = index
        return index

    @contextmanager
    def afresh(self) -> Iterator[None]:
        self.discard()
        yield

    def writing(self) -> AbstractContextManager[TextWriter]:
        return writing(self.folder, self.fields)

    @contextmanager
    def rebuilding(self) -> Iterator[TextWriter]:
        fresh, old = self.folder.with_name("next"), self.folder.with_name("previous")
        for left_over in (fresh, old):
            shutil.rmtree(left_over, ignore_errors=True)
        with writing(fresh, self.fields) as writer:
            yield writer
        with suppress(FileNotFoundError):
            self.folder.rename(old)
        fresh.rename(self.folder)
        shutil.rmtree(old, ignore_errors=True)

    def discard(self) -> None:
        for old in self.folder.parent.glob("text-*"):
            shutil.rmtree(old)


@lru_cache(_MOST_OPEN)
def _latest(_folder: Path) -> dict[tuple[int, int], TextIndex]:
    return {}


@dataclass(frozen=True)
class VectorsInFile:
    path: Path

    def stamp(self) -> int:
        return self.path.exists() and self.path.stat().st_size

    def open(self) -> VectorFile:
        return VectorFile(self.path)

    def mark_complete_for(self, index_version: str) -> None:
        if self.path.exists():
            self._mark.write_text(f"{index_version} {self.stamp()}", "utf-8")

    def is_complete_for(self, index_version: str) -> bool:
        try:
            return self._mark.read_bytes() == f"{index_version} {self.stamp()}".encode()
        except FileNotFoundError:
            return False

    def discard(self, *, only_others: bool = False) -> None:
        for path in self.path.parent.glob("*.vectors"):
            if not (only_others and path == self.path):
                path.unlink(missing_ok=True)
                VectorsInFile(path)._mark.unlink(missing_ok=True)

    @property
    def _mark(self) -> Path:
        return self.path.with_suffix(".complete")
