import os
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from django.db.models import QuerySet

from papers.models import Holding, Provider
from papers.records import Collection
from papers.store.tables import Tables

KEPT = 0  # As a holding's reading: the file lost the record, which stays until the operator says otherwise.


class ProviderReading(NamedTuple):
    """A reading is one import of one provider."""

    provider: int
    number: int


def file_name(path: Path) -> str:
    return os.fsencode(os.path.realpath(path)).decode(errors="backslashreplace")


def filter_name(collection: Collection, filter: str) -> str:
    return f"OpenAlex {collection}: {os.fsencode(filter).decode(errors='backslashreplace')}"


def named(name: str) -> QuerySet[Provider]:
    return Provider.objects.filter(digest=_digest(name))


def at_or_under(path: Path) -> list[Provider]:
    """Return the providers at or under the path. Their files need not exist any longer."""
    folder = file_name(path).rstrip(os.sep) + os.sep
    inside = Provider.objects.filter(name__startswith=folder).order_by("name")
    # SQLite's LIKE ignores case.
    return [*named(file_name(path)), *(each for each in inside if each.name.startswith(folder))]


def begin_reading(name: str) -> ProviderReading:
    with Tables().locked():
        provider = named(name).first() or Provider(digest=_digest(name), name=name)
        if provider.pk:
            provider.size = Holding.objects.filter(provider_id=provider.pk, reading__gt=KEPT).count()
        provider.readings += 1
        provider.save()
    return ProviderReading(provider.pk, provider.readings)


def _digest(name: str) -> str:
    return sha256(name.encode()).hexdigest()
