from typing import Any

from papers.fields.comparing import at_path, column, comparer, day_of, path_of
from papers.fields.declaration import COUNTED, NUMERIC, Field, Kind
from papers.indexing.rows import RECORDS
from papers.search.corpus import Opened
from retrieval.index.conditions import AllOf, Between, Is
from retrieval.index.listing import RowListing

# Each part of the index offers this many, so that the counts of the commonest are exact or nearly.
_CONTENDERS = 2000
_HALVINGS = 28


def can_count(field: Field) -> bool:
    return field.kind in COUNTED or field.kind is Kind.INTEGER


def commonest(opened: Opened, listing: RowListing, field: Field, size: int) -> list[tuple[str, int]]:
    terms = {"field": column(field), "size": size, "shard_size": _CONTENDERS}
    buckets = opened.index.aggregate(listing, {"values": {"terms": terms}})["values"]["buckets"]
    counted = sorted(buckets, key=lambda bucket: (-bucket["doc_count"], bucket["key"]))
    return [(_as_written(opened, field, bucket["key"]), bucket["doc_count"]) for bucket in counted]


def _as_written(opened: Opened, field: Field, key: str | float) -> str:
    """Return the value as a work spells it, since the index has it folded."""
    if not isinstance(key, str):
        return str(int(key))
    one = opened.index.page(RowListing(AllOf((RECORDS, Is(column(field), key)))), 1).rows
    written = (value for work in opened.works(one).values() for value in at_path(work.values, path_of(field)))
    return next((each for each in written if isinstance(each, str) and comparer(field)(each) == key), key)


def statistics(opened: Opened, field: Field) -> dict[str, Any]:
    """Cardinalities are estimates, within about one part in a hundred."""
    named, everything = {"field": column(field)}, RowListing(RECORDS)
    if field.kind in COUNTED:
        found = opened.index.aggregate(everything, {"values": {"cardinality": named}})
        return {"cardinality": round(found["values"]["value"])}
    if field.kind not in NUMERIC:
        return {}
    found = opened.index.aggregate(everything, {"all": {"stats": named}})["all"]
    if not found["count"]:
        return {"count": 0}
    if field.kind is Kind.DATE:
        return {"count": found["count"], "min": day_of(found["min"]), "max": day_of(found["max"])}
    places = {f"p{share}": _percentile(opened, field, found, share) for share in (50, 95)}
    return {name: found[name] for name in ("count", "min", "max", "avg")} | places


def _percentile(opened: Opened, field: Field, found: dict[str, Any], share: int) -> float:
    """Find it by bisection. An index's own estimate is off by one part in a hundred, which for a year is twenty."""
    low, high = found["min"], found["max"]
    is_whole = field.kind is Kind.INTEGER
    for _step in range(_HALVINGS):
        middle = int(low + high) // 2 if is_whole else (low + high) / 2
        if low >= high:
            break
        below = opened.index.count(RowListing(AllOf((RECORDS, Between(column(field), None, middle)))))
        if below * 100 >= found["count"] * share:
            high = middle
        else:
            low = middle + 1 if is_whole else middle
    return int(high) if is_whole else round(high, 4)
