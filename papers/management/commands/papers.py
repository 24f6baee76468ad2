import gc
import os
from argparse import ArgumentParser
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from django.core.management import CommandError
from django.db import connections
from django.utils import translation
from tqdm import tqdm

from core.database import OUTAGES
from core.folders import files_under, shown
from core.routing import CORPUS
from indexing.changes import WriterTurns, catch_up
from indexing.commands import NodeCommand
from indexing.sidecar import indexing_meanwhile
from papers.curating import NothingToRemove, merged_works, remove
from papers.entities.deriving import changed_works, derive
from papers.importing import Importer
from papers.indexing.shelf import PaperShelf
from papers.records import Collection, NotPapers, UnreadableFile
from papers.store.providers import filter_name

_WORTH_A_PROCESS = 4_000_000  # Bytes of input from which a second process indexes meanwhile.
_TURN_SECONDS = 60
# A larger import leaves its authors and sources to the worker, since they take longer than the works themselves.
_MOST_WORKS_DERIVED = 1000
_MOST_SECONDS_DERIVING = 30
_ENTITIES = {"works": Collection.PAPERS, "authors": Collection.AUTHORS, "sources": Collection.SOURCES}
_SHELVES = [PaperShelf(collection) for collection in Collection]
_NAMED_WHEN_SKIPPED = 10


class Command(NodeCommand):
    help = "Manages the papers that every organisation can search."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "action",
            choices=["import", "remove", "merged"],
            help="import files or folders; remove works, or all that files brought; list the merged works",
        )
        parser.add_argument("paths", nargs="*", metavar="PATH", help="for remove, also a unique_id or a DOI")
        parser.add_argument(
            "--openalex", metavar="FILTER", help="from its API, such as publication_year:2024"
        )
        parser.add_argument("--entity", choices=_ENTITIES, default="works", help="what --openalex fetches")
        parser.add_argument(
            "--replace", action="store_true", help="remove what a file no longer has, however much that is"
        )

    def handle(self, *, action: str, paths: list[str], openalex: str | None, **options: Any) -> None:
        if action == "merged":
            for line in merged_works(paths):
                self.stdout.write(shown(line))
            return
        if not (paths or openalex):
            raise CommandError("Name files or folders, or give --openalex FILTER.")
        self._failures = self._skipped = 0
        self._importer = Importer(self._warn, lambda count: self._bar.update(count))
        collection = _ENTITIES[options["entity"]]
        _give_way()
        try:
            with translation.override("en"):
                if action == "remove":
                    self._remove(paths, openalex, collection)
                else:
                    self._import(paths, openalex, collection)
                    self._importer.settle(is_sure=options["replace"])
            self._derive_if_brief()
            self._wait_for_the_index()
        except KeyboardInterrupt:
            raise CommandError(
                "Interrupted. Run the same command to go on from here.", returncode=130
            ) from None
        except OUTAGES as error:
            raise CommandError(
                f"The database failed: {error}. Run the same command to go on from here."
            ) from None
        if action == "import":
            self._importer.finish()
            self._conclude()

    def _remove(self, names: list[str], openalex: str | None, collection: Collection) -> None:
        self._wait_for_the_index()  # It is the index that knows a work by its id.
        try:
            for line in remove(names, [filter_name(collection, openalex)] if openalex else []):
                self.stdout.write(shown(line))
        except NothingToRemove as error:
            raise CommandError(shown(str(error))) from None

    def _import(self, paths: list[str], openalex: str | None, collection: Collection) -> None:
        files = self._files(paths)
        size = sum(size for size, _was_named in files.values())
        is_large = openalex or size > _WORTH_A_PROCESS
        with indexing_meanwhile(_SHELVES, turn_seconds=_TURN_SECONDS) if is_large else nullcontext():
            with tqdm(total=size, unit="B", unit_scale=True, disable=not files or None) as self._bar:
                for path, (_size, was_named) in files.items():
                    self._read(path, was_named=was_named)
            if openalex:
                self._fetch(collection, openalex)

    def _files(self, paths: list[str]) -> dict[Path, tuple[int, bool]]:
        """Return each file with its size, and whether the operator named it."""
        files = {}
        for named in (Path(os.path.expanduser(typed)) for typed in paths):  # noqa: PTH111 - pathlib's can raise.
            is_folder = os.path.isdir(named)  # noqa: PTH112
            for path in files_under(named, self._unopened) if is_folder else [named]:
                try:
                    size = path.stat().st_size
                except OSError as error:
                    self._unopened(error)
                    continue
                if path.is_file():
                    files[path] = size, not is_folder
                else:  # A pipe could not be resumed, and might never end.
                    self._fail(path, "it is not an ordinary file")
        return files

    def _read(self, path: Path, *, was_named: bool) -> None:
        try:
            self._importer.file(path)
        except UnreadableFile as error:
            if was_named or not isinstance(error, NotPapers):
                return self._fail(path, str(error))
            self._skipped += 1
            if self._skipped <= _NAMED_WHEN_SKIPPED:
                self._warn(f"{shown(str(path))}: skipped, as it holds no records")
        except OSError as error:
            self._fail(path, error.strerror or str(error))
        return None

    def _fetch(self, collection: Collection, filter: str) -> None:
        with tqdm(unit=" records", disable=None) as self._bar:
            try:
                self._importer.openalex(collection, filter, lambda total: setattr(self._bar, "total", total))
            except UnreadableFile as error:
                self._fail("OpenAlex", f"{error} Run the same command to go on from here.")

    def _derive_if_brief(self) -> None:
        if changed_works().count() > _MOST_WORKS_DERIVED or not derive(_MOST_SECONDS_DERIVING):
            self._warn("The server will bring the authors and sources up to date in the background.")

    def _wait_for_the_index(self) -> None:
        def go_on(count: int) -> bool:
            self._importer.keep_alive()
            bar.update(count)
            return True

        left = sum(shelf.changes().count() for shelf in _SHELVES)
        with tqdm(total=left, desc="Indexing", unit=" records", disable=None) as bar:
            while go_on(0) and not catch_up(_SHELVES, 1, WriterTurns(_TURN_SECONDS, go_on)):
                pass

    def _conclude(self) -> None:
        counts = self._importer.counts
        resumed = f", {counts['resumed']:,} read before the interruption" if counts["resumed"] else ""
        remarks = {
            "Removed": counts["removed"],
            "Kept from earlier imports": counts["kept"],
            "Files read in part": counts["in part"],
            "Files skipped": self._skipped,
        }
        self.stdout.write(
            f"Records: {counts['new']:,} new or changed, {counts['unchanged']:,} unchanged, "
            f"{counts['bad']:,} bad{resumed}, {counts['merged']:,} merged."
            + "".join(f" {name}: {count:,}." for name, count in remarks.items() if count)
        )
        if counts["merged"]:
            self.stdout.write("`kaiwu papers merged PATH` lists the records that were merged.")
        if self._failures or counts["bad"]:
            raise CommandError("Not everything could be imported; each failure was named as it was met.")
        if not counts.total():
            raise CommandError("There was nothing to import.")

    def _unopened(self, error: OSError) -> None:
        self._fail(error.filename, f"it cannot be opened: {error.strerror}")

    def _fail(self, source: object, cause: str) -> None:
        self._failures += 1
        self._warn(f"{source}: {cause}")

    def _warn(self, message: str) -> None:
        with tqdm.external_write_mode():
            self.stderr.write(shown(message))


def _give_way() -> None:
    """Let searches go first. Collect garbage seldom, since records hold no cycles."""
    if hasattr(os, "nice"):
        os.nice(19)
    gc.set_threshold(100_000)
    if connections[CORPUS].vendor == "sqlite":
        with connections[CORPUS].cursor() as cursor:
            # Keys fall all over their index. This is room, in KiB, for all the pages that one batch changes.
            cursor.execute("PRAGMA cache_size = -50000")
            cursor.execute("PRAGMA wal_autocheckpoint = 50000")
