"""Every write to an organisation's documents."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any, Literal

import orjson
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from core.routing import CORPUS
from core.urls import page_key
from extraction import document as extracted
from knowledge.models import Change, Document, Storage

MEGABYTE = 1024 * 1024
# What a row and its entries in the indexes take beside the text.
BYTES_A_DOCUMENT = 256
MAX_TITLE = 500
_ROWS_A_STATEMENT = 500


class StorageFull(Exception):
    """The document would take the organisation past its limit."""


@dataclass(frozen=True, slots=True)
class Draft:
    """A document on its way in. `key` says which document it is, if its URL, name or title should not."""

    document: extracted.Document
    url: str | None = None
    name: str | None = None
    key: str | None = None

    @property
    def title(self) -> str:
        named = PurePosixPath(self.name).stem if self.name else self.url
        return (self.document.title or named or self.document.text.strip().partition("\n")[0][:80])[
            :MAX_TITLE
        ]

    @property
    def identity(self) -> str:
        return hashlib.sha256(self.named_as.encode(errors="surrogateescape")).hexdigest()

    @property
    def named_as(self) -> str:
        if self.key:
            return self.key
        if self.url:
            # The sections of one page may be added as documents of their own.
            return f"url:{page_key(self.url)}#{self.url.partition('#')[2]}"
        if self.name:
            return f"name:{self.name}"
        return f"title:{self.document.title}" if self.document.title else f"text:{self.document.text}"


@dataclass(frozen=True, slots=True)
class Saved:
    document: Document
    state: Literal["added", "updated", "unchanged"]


def save(
    organisation_id: int,
    document: extracted.Document,
    *,
    url: str | None = None,
    name: str | None = None,
    storage_megabytes: int,
) -> Saved:
    [outcome] = save_many(organisation_id, [Draft(document, url, name)], storage_megabytes=storage_megabytes)
    if isinstance(outcome, StorageFull):
        raise outcome
    return outcome


def save_many(
    organisation_id: int, drafts: Sequence[Draft], *, storage_megabytes: int
) -> list[Saved | StorageFull]:
    """One transaction, and an outcome for each draft. Of two with one identity, the later stays."""
    rows = [_row(organisation_id, draft) for draft in drafts]
    with _locked_storage(organisation_id) as storage:
        latest = _stored(organisation_id, [row.identity for row in rows])
        outcomes = [_admit(row, latest, storage, storage_megabytes * MEGABYTE) for row in rows]
        saved = [outcome for outcome in outcomes if isinstance(outcome, Saved)]
        _write([latest[key] for key in {s.document.identity: 0 for s in saved if s.state != "unchanged"}])
    for outcome in saved:
        outcome.document.pk = latest[outcome.document.identity].pk
    return outcomes


def delete(organisation_id: int, uids: Iterable[str]) -> int:
    """How many of them the organisation had."""
    mine = Document.objects.filter(organisation_id=organisation_id)
    with _locked_storage(organisation_id) as storage:
        return sum(_remove(mine.filter(uid__in=some), storage) for some in _in_parts(list(uids)))


def delete_all(organisation_id: int) -> None:
    uids = Document.objects.filter(organisation_id=organisation_id).values_list("uid", flat=True)
    # In parts, so that other organisations' writes get a turn.
    while delete(organisation_id, uids[:5000]):
        pass
    Storage.objects.filter(pk=organisation_id, documents=0).delete()


def storage_of(organisation_id: int) -> Storage:
    return Storage.objects.filter(pk=organisation_id).first() or Storage(organisation_id)


@contextmanager
def _locked_storage(organisation_id: int) -> Iterator[Storage]:
    with transaction.atomic(using=CORPUS):
        storage, _made = Storage.objects.select_for_update().get_or_create(pk=organisation_id)
        yield storage
        storage.save()


def _row(organisation_id: int, draft: Draft) -> Document:
    document, now = draft.document, timezone.now()
    content = {
        "page_url": draft.url or "",
        "title": draft.title,
        "author": document.author or "",
        "language": (document.language or "")[:35],
        "published": document.published or "",
        "details": _details(document),
        "markdown": document.markdown,
    }
    serialised = orjson.dumps(content)
    return Document(
        organisation_id=organisation_id,
        identity=draft.identity,
        fingerprint=hashlib.sha256(serialised + document.text.encode()).hexdigest(),
        size=len(serialised) + BYTES_A_DOCUMENT,
        name=draft.name or "",
        text=document.text,
        created_at=now,
        updated_at=now,
        **content,
    )


def _details(document: extracted.Document) -> dict[str, Any]:
    details = {
        "canonical_url": document.canonical_url,
        "favicon": document.favicon,
        "images": [[image.url, image.description] for image in document.images],
        "markdown_page_starts": list(document.markdown_page_starts),
        "text_page_starts": list(document.text_page_starts),
    }
    return {name: value for name, value in details.items() if value}


def _stored(organisation_id: int, identities: list[str]) -> dict[str, Document]:
    mine = Document.objects.filter(organisation_id=organisation_id).only(
        "uid", "identity", "fingerprint", "revision", "size", "created_at", "updated_at", "name"
    )
    return {row.identity: row for some in _in_parts(identities) for row in mine.filter(identity__in=some)}


def _admit(row: Document, latest: dict[str, Document], storage: Storage, limit: int) -> Saved | StorageFull:
    earlier = latest.get(row.identity)
    if earlier:
        row.pk, row.uid, row.created_at = earlier.pk, earlier.uid, earlier.created_at
        if earlier.fingerprint == row.fingerprint:
            row.revision, row.updated_at, row.name = earlier.revision, earlier.updated_at, earlier.name
            return Saved(row, "unchanged")
        row.revision = earlier.revision + 1
    growth = row.size - (earlier.size if earlier else 0)
    # An organisation whose limit was lowered may still shrink its documents.
    if growth > 0 and storage.bytes + growth > limit:
        return StorageFull()
    storage.bytes += growth
    storage.documents += not earlier
    latest[row.identity] = row
    return Saved(row, "updated" if earlier else "added")


def _write(rows: list[Document]) -> None:
    for row in rows:
        if row.pk:
            row.save(force_update=True)
    Document.objects.bulk_create([row for row in rows if not row.pk], _ROWS_A_STATEMENT)
    Change.objects.bulk_create(
        Change(organisation_id=row.organisation_id, document_id=row.pk) for row in rows
    )


def _remove(documents: QuerySet[Document], storage: Storage) -> int:
    sizes = dict(documents.values_list("pk", "size"))
    Document.objects.filter(pk__in=sizes).only("pk").delete()
    Change.objects.bulk_create(Change(organisation_id=storage.pk, document_id=pk) for pk in sizes)
    storage.documents -= len(sizes)
    storage.bytes -= sum(sizes.values())
    return len(sizes)


def _in_parts(values: list[str]) -> Iterator[list[str]]:
    return (values[start : start + _ROWS_A_STATEMENT] for start in range(0, len(values), _ROWS_A_STATEMENT))
