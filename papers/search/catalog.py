import threading
from typing import Any

from cachetools import TTLCache, cached

from accounts.models import Scope
from billing.calls import Call
from billing.metering import free_of_charge
from core.database import in_corpus
from papers.fields import FIELDS
from papers.fields.declaration import COUNTED, OPERATORS, Field
from papers.indexing.rows import RECORDS
from papers.indexing.shelf import PaperShelf
from papers.records import Collection
from papers.search.corpus import Opened
from papers.search.counting import commonest, statistics
from retrieval.index.listing import RowListing

_SAMPLES = 20  # Values shown for a field.
_KEPT_SECONDS = 24 * 3600


async def catalog(
    call: Call,
    collection: Collection = Collection.PAPERS,
    *,
    include_sample_values: bool = False,
    include_field_stats: bool = False,
) -> dict[str, Any]:
    collection, samples, stats = Collection(collection), include_sample_values, include_field_stats
    async with free_of_charge(call, Scope.PAPERS):
        fields = [field for field in FIELDS[collection].values() if not field.is_refused]
        found = await in_corpus(_contents, collection, samples, stats) if samples or stats else {}
        return {
            "collection": collection,
            "fields": [_entry(field) | found.get(field.name, {}) for field in fields],
            "default_fields": [field.name for field in fields if field.default],
            "filter_operators": OPERATORS,
        }


def _entry(field: Field) -> dict[str, Any]:
    return {
        "name": field.name,
        "type": field.type,
        "filterable": bool(field.operators),
        "sortable": field.sortable,
        "searchable": field.searchable,
        "default_returned": field.default,
        "description": field.description,
        "sample_values": [],
        "operators": field.operators,
    }


def _contents(collection: Collection, samples: bool, stats: bool) -> dict[str, dict[str, Any]]:
    if not (index := PaperShelf(collection).text_index()):
        return {}
    opened = Opened(collection, index, [])
    return {
        field.name: ({"sample_values": _samples(opened, field)} if samples and field.kind in COUNTED else {})
        | ({"stats": found} if stats and (found := _statistics(opened, field)) else {})
        for field in FIELDS[collection].values()
    }


def _until_the_index_changes() -> Any:
    kept: TTLCache[object, Any] = TTLCache(1000, _KEPT_SECONDS)
    return cached(
        kept, key=lambda opened, field: (opened.index.version, field.name), condition=threading.Condition()
    )


@_until_the_index_changes()  # type: ignore[untyped-decorator]
def _samples(opened: Opened, field: Field) -> list[str]:
    return [value for value, _count in commonest(opened, RowListing(RECORDS), field, _SAMPLES)]


_statistics = _until_the_index_changes()(statistics)
