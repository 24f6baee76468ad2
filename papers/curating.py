import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from django.db.models import Count

from core.batches import in_batches
from core.folders import files_under
from papers.importing import batches, items_in
from papers.indexing.shelf import PaperShelf
from papers.models import Holding, Provider, StoredRecord
from papers.records import BadRecord, Collection, UnreadableFile
from papers.search.corpus import Opened
from papers.store.bodies import decoded
from papers.store.providers import at_or_under, named
from papers.store.removal import Remover
from papers.store.saving import newest
from papers.store.works import Work, works

_PAPERS = StoredRecord.objects.filter(collection=Collection.PAPERS)
_PLACE = ("publication_published_year", "publication_venue_name_unified")


class NothingToRemove(Exception):
    """A path, id or filter matched no record. The message names it."""


def remove(names: Sequence[str], filters: Sequence[str]) -> Iterator[str]:
    """Yield a line for each path, id or filter. If one of them means nothing, nothing is removed."""
    targets = {name: _meant_by(name) for name in names} | {name: list(named(name)) for name in filters}
    if unknown := [name for name, target in targets.items() if not target]:
        raise NothingToRemove(f"{unknown[0]} is no paper's id, and nothing that is stored came from there.")
    remover = Remover()
    for name, target in targets.items():
        if isinstance(target, Work):
            count = remover.records(_records_of(target))
            yield f"{name}: removed {target.values['title']}. Records: {count:,}."
        else:
            yield f"{name}: {_remove_files(target, remover)}"
    remover.finish()


def _meant_by(name: str) -> Work | list[Provider | str]:
    """A file that was imported before files were recorded is known by the identities of its records."""
    if not name:  # An unset shell variable, which as a path would be the whole working folder.
        return []
    path = _path(name)
    if providers := at_or_under(path):
        return [*providers, *_unrecorded(path)]
    if os.path.exists(path):  # noqa: PTH110 - pathlib's can raise.
        return [*_unrecorded(path)]
    index = PaperShelf(Collection.PAPERS).text_index()
    return (index and Opened(Collection.PAPERS, index, []).named(name)) or []


def _unrecorded(path: Path) -> Iterator[str]:
    unrecorded = StoredRecord.objects.filter(is_current=None)
    if not unrecorded.exists():
        return
    for file in files_under(path, lambda _error: None) if path.is_dir() else [path]:
        if file.is_file():
            with suppress(UnreadableFile, OSError), file.open("rb") as stream:
                for batch in batches(items_in(file, stream)):
                    identities = newest([item for item in batch if not isinstance(item, BadRecord)])
                    yield from unrecorded.filter(identity__in=identities).values_list("identity", flat=True)


def _records_of(work: Work) -> list[int]:
    """Deletions stay, so that what they withdrew does not come back."""
    rows = _PAPERS.filter(work=work.number).values_list("pk", "body")
    return [number for number, stored in rows.iterator() if decoded(stored)["values"]]


def _remove_files(target: Sequence[Provider | str], remover: Remover) -> str:
    providers = [each for each in target if isinstance(each, Provider)]
    held = (Holding.objects.filter(provider_id=each.pk).values_list("record_id") for each in providers)
    identities = [each for each in target if isinstance(each, str)]
    numbers = sorted({number for rows in held for (number,) in rows})
    touched = {
        work for step in in_batches(numbers) for (work,) in _PAPERS.filter(pk__in=step).values_list("work")
    }
    others = [
        n for step in in_batches(sorted(touched)) for (n,) in _PAPERS.filter(work__in=step).values_list("pk")
    ]
    count = sum(map(remover.provider, providers)) + remover.unheld(identities)
    left = {
        work for step in in_batches(others) for (work,) in _PAPERS.filter(pk__in=step).values_list("work")
    }
    staying = f" Works that stay, since other imports have them too: {len(left):,}." if left else ""
    return f"Records removed: {count:,}.{staying}"


def merged_works(paths: Sequence[str]) -> Iterator[str]:
    """Yield a line for each work that has several records, and then a line for each record."""
    sizes = _PAPERS.values("work").annotate(size=Count("pk"))
    numbers = set(sizes.filter(size__gt=1).values_list("work", flat=True))
    if paths:
        known = {path: at_or_under(_path(path)) for path in paths}
        if unknown := [path for path, found in known.items() if not found]:
            yield f"No stored record is known to have come from {unknown[0]}."
            return
        providers = (each.pk for found in known.values() for each in found)
        held = (Holding.objects.filter(provider_id=each).values("record_id") for each in providers)
        numbers &= {work for each in held for (work,) in _PAPERS.filter(pk__in=each).values_list("work")}
    for step in in_batches(sorted(numbers)):
        records = _described_records(step)
        for number, work in works(Collection.PAPERS, step).items():
            yield work.values["unique_id"]
            yield from records[number]
    if not numbers:
        yield "No records were merged."


def _described_records(numbers: Sequence[int]) -> dict[int, list[str]]:
    records = _PAPERS.filter(work__in=numbers)
    holdings = Holding.objects.filter(record_id__in=records.values("pk"))
    names = dict(Provider.objects.filter(pk__in=holdings.values("provider_id")).values_list("pk", "name"))
    providers, lines = defaultdict(list), defaultdict(list)
    for record, provider in holdings.values_list("record_id", "provider_id"):
        providers[record].append(names[provider])
    for record, work, stored in records.order_by("pk").values_list("pk", "work", "body"):
        body = decoded(stored)
        lines[work].append(
            f"  {_citation(body['values'])} [{', '.join(providers[record]) or body['origin']}]"
        )
    return lines


def _citation(values: dict[str, Any]) -> str:
    author = values["author"][0]["name"] if values.get("author") else ""
    parts = (values.get("title"), author, *map(values.get, _PLACE))
    return " | ".join(str(part) for part in parts if part) or "(no title)"


def _path(typed: str) -> Path:
    return Path(os.path.expanduser(typed))  # noqa: PTH111 - pathlib's can raise.
