"""This module works out which of a collection's documents a folder no longer has.

In doubt a document stays: only a file that is certainly gone, or that was read whole, can lose any.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from django.db.models import Q

from accounts.keys import Caller
from core.collection_names import DEFAULT_COLLECTION
from core.folders import shown
from knowledge import store
from knowledge.access import documents_within
from knowledge.adding.files import File
from knowledge.adding.paths import is_missing
from knowledge.adding.saving import ItemResult
from knowledge.filing import Filing
from knowledge.refiling import refile

_FEW = 10  # Documents. The loss of so few is no sign of a missing disk.
# A line's number, or a path in an archive, may follow a file's name.
_END_OF_FILE_NAME = re.compile("[:/]|$")


@dataclass(frozen=True, slots=True)
class Difference:
    gone: list[str]  # The ids of the documents to remove.
    from_elsewhere: int  # Documents of the collection that came from none of the folders.
    suspect_folders: list[Path]  # They seem to have lost their disk, so nothing of theirs is in `gone`.


class FolderSync:
    def __init__(self, organisation_id: int, collection: str, folders: Sequence[Path]) -> None:
        self._organisation_id, self._collection, self._folders = organisation_id, collection, folders
        everything = documents_within(organisation_id, None)
        self._documents = everything.filter(collection=collection)
        # They are listed before the import, so that what another run adds meanwhile is never removed.
        self._sources = {uid: Path(source) for uid, source in self._documents.values_list("uid", "source")}
        filed = everything.filter(Q(collection=collection) | ~Q(collection=DEFAULT_COLLECTION))
        # Until then, a document in `default` is there only because it was added with no collection.
        self.has_run_before = any(filed.filter(source__startswith=f"{each}/").exists() for each in folders)
        self.in_other_collections = 0
        self._seen: set[str] = set()
        self._failed_names: set[str] = set()

    def move_rows_without_ids(self) -> int:
        """Move the folders' rows that have no id into the collection. Saving them would only copy them."""
        rows = documents_within(self._organisation_id, None).filter(identity=None)
        uids = [
            uid
            for folder in self._folders
            if any(folder.glob("*"))  # Or a run without its disk would count as the first.
            for uid in rows.filter(source__startswith=f"{folder}/").values_list("uid", flat=True)
        ]
        return refile(Caller(self._organisation_id), uids, Filing(collection=self._collection)).changed

    def note(self, result: ItemResult) -> None:
        if isinstance(result.outcome, store.Saved):
            document = result.outcome.document
            self._seen.add(document.uid)
            self.in_other_collections += document.collection != self._collection
        else:
            self._failed_names.update(
                result.name[: end.start()] for end in _END_OF_FILE_NAME.finditer(result.name)
            )

    def difference(self, files: Iterable[File], *, is_forced: bool) -> Difference:
        """Compare what was stored with the results that were noted, which came from these files."""
        is_whole = {Path(shown(file.path)): file.name not in self._failed_names for file in files}
        gone, followed, suspects = set[str](), set[str](), []
        for folder in self._folders:
            own = {uid for uid, source in self._sources.items() if source.is_relative_to(folder)}
            lost = {uid for uid in own - self._seen if _is_gone(self._sources[uid], is_whole)}
            followed |= own
            if lost and not is_forced and self._has_collapsed(folder, len(own), lost, is_whole):
                suspects.append(folder)
            else:
                gone |= lost
        return Difference(sorted(gone), len(self._sources.keys() - followed - self._seen), suspects)

    def _has_collapsed(self, folder: Path, had: int, lost: set[str], files: Iterable[Path]) -> bool:
        """A disk that is not mounted leaves an empty folder, at the top or further down."""
        if not any(file.is_relative_to(folder) for file in files):
            return True
        if len(lost) <= _FEW:
            return False
        stored = self._documents.filter(source__startswith=f"{folder}/").count()
        return 2 * (stored - len(lost)) < had


def _is_gone(source: Path, is_whole: dict[Path, bool]) -> bool:
    if file := next((path for path in (source, *source.parents) if path in is_whole), None):
        return is_whole[file]
    return is_missing(source)
