"""This module runs the operator's import of any number of files and pages, free of credits, in bounded memory."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator, Callable, Sequence

from accounts.keys import Caller
from billing.terms import PlanTerms
from core.database import in_corpus
from knowledge.adding.items import Item, RepeatedIds, page_item
from knowledge.adding.paths import LocalFile, local_items, unopened
from knowledge.adding.renames import RenamedFiles
from knowledge.adding.rows import rows_of
from knowledge.adding.saving import ItemResult, save_items
from knowledge.drafts import Draft
from knowledge.filing import Filing
from knowledge.matching import Policy
from knowledge.scans.adding import read_whole_scan

FileOrUrl = LocalFile | str  # A string is a URL.

# A page's size is not known beforehand; this is its share of the progress.
PAGE_BYTES = 100_000
_READS_AT_ONCE = 6
# A batch holds the write lock, which a running server needs too. Both sizes were chosen by judgement.
_BATCH_ITEMS = 1000
_BATCH_CHARACTERS = 4_000_000


def size_of(source: FileOrUrl) -> int:
    return PAGE_BYTES if isinstance(source, str) else source.size


class KnowledgeImport:
    def __init__(self, organisation_id: int, terms: PlanTerms, advance: Callable[[int], object]) -> None:
        self._organisation_id, self._terms, self._advance = organisation_id, terms, advance

    async def results(
        self, sources: Sequence[FileOrUrl], filing: Filing, policy: Policy, renamed: RenamedFiles | None
    ) -> AsyncIterator[list[ItemResult]]:
        def save(items: list[Item]) -> list[ItemResult]:
            items = list(map(renamed.follow, items)) if renamed else items
            return save_items(self._organisation_id, items, self._terms.storage_megabytes, policy)

        ids = RepeatedIds()
        batch: list[Item] = []
        characters = 0
        async for items in self.items(sources):
            batch += (ids.kept_apart(item.filed(filing)) for item in items)
            characters += sum(
                len(each.content.document.text) for each in items if isinstance(each.content, Draft)
            )
            if len(batch) >= _BATCH_ITEMS or characters >= _BATCH_CHARACTERS:
                yield await in_corpus(save, batch)
                batch, characters = [], 0
        yield await in_corpus(save, batch)

    async def items(self, sources: Sequence[FileOrUrl]) -> AsyncIterator[list[Item]]:
        reads: deque[asyncio.Task[list[Item]]] = deque()
        for source in sources:
            if isinstance(source, LocalFile) and source.file.has_rows:
                # Reading rows holds the event loop, which would make pages time out.
                while reads:
                    yield await reads.popleft()
                async for row in self._rows(source):
                    yield [row]
                continue
            reads.append(asyncio.create_task(self._read(source)))
            if len(reads) >= _READS_AT_ONCE:
                yield await reads.popleft()
        while reads:
            yield await reads.popleft()

    async def _read(self, source: FileOrUrl) -> list[Item]:
        if isinstance(source, str):
            items = [await page_item(source, self._organisation_id, self._terms.fetch_timeout)]
        else:
            items = await local_items(source, self._organisation_id)
        items = [await read_whole_scan(item, Caller(self._organisation_id)) for item in items]
        self._advance(size_of(source))
        return items

    async def _rows(self, local: LocalFile) -> AsyncIterator[Item]:
        done = 0
        try:
            with local.path.open("rb") as stream:
                for row in rows_of(local.file, stream):
                    self._advance((position := stream.tell()) - done)
                    done = position
                    yield row
        except OSError as error:
            yield unopened(local.file.name, error)
