"""This module tells a caller when a filter or a sort is on a field that no record in this corpus has."""

from collections.abc import Iterable
from threading import Lock

from cachetools import LRUCache, cached
from django.utils.translation import gettext_lazy as _

from core.errors import Message, fill
from papers.fields import FIELDS
from papers.fields.comparing import column
from papers.fields.declaration import COUNTED, NUMERIC, Field, Kind
from papers.indexing.rows import RECORDS
from papers.search.corpus import Opened
from retrieval.index.conditions import AllOf, Between, StartsWith
from retrieval.index.listing import RowListing

_ANSWERS_KEPT = 1000
_UNFILLED = _("No record in this corpus has %(field)s, so it cannot select or order any.")


def unfilled_warnings(opened: Opened, columns: Iterable[str], *, found_none: bool = False) -> list[Message]:
    """Ids and names have so many values that they are looked into only if the search found nothing."""
    wanted = set(columns)
    kinds = NUMERIC | COUNTED | ({Kind.ID, Kind.PHRASE} if found_none else set())
    fields = (field for field in FIELDS[opened.collection].values() if column(field) in wanted)
    return [
        fill(_UNFILLED, field=field.name)
        for field in fields
        if field.kind in kinds and field.returned and _is_unfilled(opened, field)
    ]


@cached(LRUCache(_ANSWERS_KEPT), key=lambda opened, field: (opened.index.version, field.name), lock=Lock())
def _is_unfilled(opened: Opened, field: Field) -> bool:
    has_any = Between(column(field), None, None) if field.kind in NUMERIC else StartsWith(column(field), "")
    return not opened.index.page(RowListing(AllOf((RECORDS, has_any))), 1).rows
