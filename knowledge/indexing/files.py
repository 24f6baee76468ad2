"""Each organisation has an index of its own, so no other's documents can sway its scores or fill its lists."""

import logging
from functools import lru_cache
from hashlib import sha256
from pathlib import Path

from django.conf import settings

from retrieval.index.text import TextIndex, stamp_of

logger = logging.getLogger(__name__)

# Raised whenever terms, sections or fields change, so that old indexes are rebuilt.
_FORMAT = 1
_MOST_OPEN = 64


def folder_of(organisation_id: int) -> Path:
    return _root() / str(organisation_id)


def text_folder(organisation_id: int) -> Path:
    return folder_of(organisation_id) / f"text-{_FORMAT}"


def vectors_path(organisation_id: int, embedder: str) -> Path:
    """Named for the embedder, so that one's vectors are never compared with another's."""
    return folder_of(organisation_id) / f"{sha256(embedder.encode()).hexdigest()[:16]}.vectors"


def indexed_organisations() -> list[int]:
    return [int(folder.name) for folder in _root().glob("*") if folder.name.isdecimal()]


def text_index(organisation_id: int) -> TextIndex | None:
    """As of the last commit by any process. None if it is missing or damaged."""
    folder = text_folder(organisation_id)
    if not (stamp := stamp_of(folder)):
        return None
    latest = _latest(folder)
    if index := latest.get(stamp):
        return index
    try:
        index = TextIndex(folder)
    except ValueError as error:
        logger.warning("The index in %s cannot be read: %s", folder, error)
        return None
    latest.clear()
    latest[stamp] = index
    return index


@lru_cache(_MOST_OPEN)
def _latest(_folder: Path) -> dict[tuple[int, int], TextIndex]:
    return {}


def _root() -> Path:
    return Path(settings.KAIWU_DATA_DIR) / "index" / "knowledge"
