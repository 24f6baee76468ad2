import asyncio
import re
from argparse import ArgumentParser
from collections import Counter
from collections.abc import Awaitable
from contextlib import nullcontext
from pathlib import Path
from typing import Any, TypeVar

from django.core.management import CommandError
from django.db import transaction
from django.db.models import Max
from django.utils import translation
from tqdm import tqdm

from accounts.models import User
from accounts.organisations import organisation_of, verified_user
from billing.books import open_books
from billing.ledger import set_limits
from billing.terms import PlanTerms
from core.collection_names import DEFAULT_COLLECTION
from core.commands import check_email
from core.resources import close_resources
from extraction.failures import PageFailure
from indexing.commands import NodeCommand
from indexing.sidecar import indexing_meanwhile
from knowledge import store
from knowledge.adding import command_options
from knowledge.adding.importing import FileOrUrl, KnowledgeImport, size_of
from knowledge.adding.items import Item
from knowledge.adding.paths import LocalFile, files_at
from knowledge.adding.renames import RenamedFiles, follow_folders
from knowledge.adding.saving import ItemResult
from knowledge.adding.syncing import FolderSync
from knowledge.filing import Filing
from knowledge.indexing import make_searchable
from knowledge.indexing.shelf import KnowledgeShelf
from knowledge.matching import Policy
from knowledge.models import Change

T = TypeVar("T")

_URL = re.compile(r"\s*https?://", re.I)
_WORTH_A_PROCESS = 4_000_000  # Bytes.
# Once the storage is full, every further document says the same.
_NAMED_WHEN_FULL = 10
_NAMESAKES_NAMED = 10  # Thousands of rows may share a title. The rest are counted.
_HOW_TO_RAISE = (
    "%(count)s did not fit in the limit of %(limit)s MB. To raise it, run this again with "
    "--storage-megabytes %(more)s, or edit the organisation's account in admin."
)
_IN_OTHER_COLLECTIONS = (
    "%(count)s of the folder's documents are in other collections, and were left there. "
    "If they belong in this one, move them in the dashboard or through the API."
)
_ROWS_MOVED = "%(count)s lines with no id were in the collection “default”, and have moved."
_SUSPECT = (
    "%(folder)s is empty or has lost most of its documents, as it would if a disk were not mounted, so none "
    "of them was removed. If they are really gone, run this again with --force."
)


class Command(NodeCommand):
    help = "`add` puts files, folders and pages into an organisation's knowledge, free of credits."

    def add_arguments(self, parser: ArgumentParser) -> None:
        command_options.declare(parser)

    def handle(self, *, places: list[str], owner: str, encoding: str | None, **options: Any) -> None:
        self._counts: Counter[str] = Counter()
        self._left_out = self._beside = 0
        filing, folders = (
            command_options.filing_in(options),
            command_options.folders_to_follow(places, options),
        )
        organisation_id = self._organisation_of(owner)
        collection = filing.collection or DEFAULT_COLLECTION
        set_limits(organisation_id, storage_megabytes=options["storage_megabytes"])
        with open_books(organisation_id=organisation_id) as books:
            terms = books.terms
        self._sync: FolderSync | None = None
        self._renamed: RenamedFiles | None = None
        if folders:
            reader = KnowledgeImport(organisation_id, terms, lambda _bytes: None)
            former = _run(follow_folders(organisation_id, folders, collection, encoding, reader.items))
            self._sync = FolderSync(organisation_id, collection, folders)
            if not self._sync.has_run_before and (count := self._sync.move_rows_without_ids()):
                self.stderr.write(_ROWS_MOVED % {"count": count})
            self._renamed = RenamedFiles(organisation_id, folders, former, collection)
        # A run from cron must not undo a move that has hidden a document from the collection's readers.
        policy = Policy(replace=options["replace"], moves=not (self._sync and self._sync.has_run_before))
        with translation.override("en"):
            sources = self._sources(places, encoding)
            is_large = sum(map(size_of, sources)) > _WORTH_A_PROCESS
            with indexing_meanwhile([KnowledgeShelf(organisation_id)]) if is_large else nullcontext():
                _run(self._import(organisation_id, terms, policy, filing, sources))
        suspects = self._remove_the_rest(organisation_id, sources, is_forced=options["force"])
        _wait_for_the_index(organisation_id)
        self._conclude(terms, suspects)

    @transaction.atomic
    def _organisation_of(self, email: str) -> int:
        check_email(email)
        if not User.objects.filter(email__iexact=email).exists():
            self.stdout.write(f"{email} is a new user. `kaiwu createkey {email}` prints a key for them.")
        return organisation_of(verified_user(email)).pk

    def _sources(self, places: list[str], encoding: str | None) -> list[FileOrUrl]:
        sources: dict[str, FileOrUrl] = {}
        for place in places:
            if _URL.match(place):
                sources[place] = place
                continue
            for found in files_at(place, encoding):
                if isinstance(found, Item):
                    assert isinstance(found.content, PageFailure)
                    self._report(ItemResult(found.name, found.content))
                elif found.is_wanted:
                    sources[found.file.path] = found
                else:
                    self.stderr.write(f"{found.file.name}: skipped, as it is not of a type that is read")
        return list(sources.values())

    async def _import(
        self, organisation_id: int, terms: PlanTerms, policy: Policy, filing: Filing, sources: list[FileOrUrl]
    ) -> None:
        with tqdm(total=sum(map(size_of, sources)), unit="B", unit_scale=True, disable=None) as bar:
            importing = KnowledgeImport(organisation_id, terms, bar.update)
            async for results in importing.results(sources, filing, policy, self._renamed):
                with tqdm.external_write_mode():
                    for result in results:
                        self._report(result)

    def _report(self, result: ItemResult) -> None:
        self._counts[result.status] += 1
        if self._sync:
            self._sync.note(result)
        if isinstance(failure := result.outcome, PageFailure):
            is_full = failure.code == "storage_full"
            self._left_out += is_full
            if not is_full or self._left_out <= _NAMED_WHEN_FULL:
                self.stderr.write(f"{result.name}: {failure.message}")
        for warning in result.warnings:
            self.stderr.write(f"{result.name}: {warning}")
        if result.status == "added" and result.same_name_as and not self._sync:  # A sync may yet remove it.
            self._beside += 1
            if self._beside <= _NAMESAKES_NAMED:
                self.stderr.write(f"{result.name}: added beside {result.same_name_as[0]}, of the same name")

    def _remove_the_rest(
        self, organisation_id: int, sources: list[FileOrUrl], *, is_forced: bool
    ) -> list[Path]:
        """Return the folders whose losses were too great to follow."""
        if not self._sync:
            return []
        files = (source.file for source in sources if isinstance(source, LocalFile))
        difference = self._sync.difference(files, is_forced=is_forced)
        self._counts["removed"] = store.remove(organisation_id, difference.gone)
        if others := difference.from_elsewhere:
            self.stderr.write(f"{others:,} of the collection's documents came from elsewhere, and were kept.")
        if moved := self._sync.in_other_collections:
            self.stderr.write(_IN_OTHER_COLLECTIONS % {"count": f"{moved:,}"})
        return difference.suspect_folders

    def _conclude(self, terms: PlanTerms, suspects: list[Path]) -> None:
        states = ("added", "updated", "unchanged", *(["removed"] if self._sync else []), "failed")
        self.stdout.write(", ".join(f"{self._counts[state]:,} {state}" for state in states) + ".")
        if self._beside:
            self.stdout.write(f"{self._beside:,} went beside a document of the same name, which was kept.")
        if suspects:
            raise CommandError("\n".join(_SUSPECT % {"folder": folder} for folder in suspects))
        if self._left_out:
            limit = terms.storage_megabytes
            raise CommandError(
                _HOW_TO_RAISE % {"count": self._left_out, "limit": limit, "more": 10 * limit or 100}
            )
        if self._counts["failed"]:
            raise CommandError("Not everything could be added; each failure is named above.")
        if not self._counts.total():
            raise CommandError("There was nothing to add.")


def _run(work: Awaitable[T]) -> T:
    async def then_close() -> T:
        try:
            return await work
        finally:
            await close_resources()

    return asyncio.run(then_close())


def _wait_for_the_index(organisation_id: int) -> None:
    queued = Change.objects.filter(organisation_id=organisation_id)
    last = queued.aggregate(last=Max("pk", default=0))["last"]
    ours = queued.filter(pk__lte=last)
    with tqdm(total=(left := ours.count()), desc="Indexing", unit=" documents", disable=None) as bar:
        while left:
            make_searchable(timeout=1, organisation_id=organisation_id)
            bar.update(left - (left := ours.count()))
