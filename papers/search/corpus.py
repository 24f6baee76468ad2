from dataclasses import dataclass

from django.utils.translation import gettext_lazy as _

from core.database import in_corpus
from core.errors import ApiError, Message
from indexing.changes import restore
from papers.entities.deriving import derive, is_behind
from papers.indexing.rows import IDS, PART_BITS, RECORDS
from papers.indexing.shelf import PaperShelf
from papers.models import StoredRecord
from papers.records import Collection
from papers.store.works import Work, id_of, works
from retrieval.index.conditions import AllOf, Among, Condition
from retrieval.index.listing import Listed, RowListing
from retrieval.index.text import TextIndex

_MOST_ALIKE = 10
# A search that finds no authors or sources yet derives for this long, which is enough for a small corpus.
_SECONDS_DERIVING = 1


@dataclass(frozen=True)
class Opened:
    collection: Collection
    index: TextIndex
    notices: list[Message]

    def works(self, rows: list[Listed]) -> dict[int, Work]:
        """Return the rows' works in order, by the rows' numbers, without any deleted since they were indexed."""
        found = works(self.collection, (row.document >> PART_BITS for row in rows))
        return {row.document: work for row in rows if (work := found.get(row.document >> PART_BITS))}

    def some(self, where: Condition, most: int = _MOST_ALIKE) -> list[Work]:
        return list(self.works(self.index.page(RowListing(AllOf((RECORDS, where))), most).rows).values())

    def named(self, unique_id: str) -> Work | None:
        return self.by_ids([wanted := id_of(unique_id)]).get(wanted)

    def by_ids(self, ids: list[str]) -> dict[str, Work]:
        found = self.some(Among(IDS, tuple(ids)), len(ids) + _MOST_ALIKE)
        holders = {each: work for work in found for each in work.ids}
        return {each: holders[each] for each in ids if each in holders}


async def open_collection(collection: Collection) -> Opened | None:
    """Return None if this collection is empty though the corpus is not."""
    opened, has_records = await in_corpus(_open, collection)
    if has_records and not opened:
        if collection is not Collection.PAPERS:
            await in_corpus(derive, _SECONDS_DERIVING)
        await restore(PaperShelf(collection))
        opened, has_records = await in_corpus(_open, collection)
        if has_records and not opened:
            raise ApiError("overloaded", _("The papers are being indexed. Try again shortly."), retry_after=5)
    return opened


async def open_papers() -> Opened:
    if opened := await open_collection(Collection.PAPERS):
        return opened
    raise _empty()


def _open(collection: Collection) -> tuple[Opened | None, bool]:
    shelf = PaperShelf(collection)
    is_deriving = collection is not Collection.PAPERS and is_behind()
    if (index := shelf.text_index()) and index.size:
        behind = [_("Some records are still being indexed, and were not searched.")]
        return Opened(collection, index, [*behind] if is_deriving or shelf.changes().exists() else []), True
    if not StoredRecord.objects.exists():
        raise _empty()
    return None, is_deriving or (shelf.changes() if index else shelf.documents()).exists()


def _empty() -> ApiError:
    return ApiError(
        "empty_corpus", _("This server has no papers yet. Its operator can run: kaiwu papers import PATH")
    )
