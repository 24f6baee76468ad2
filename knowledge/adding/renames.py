"""A synced file's documents follow it when it, or its folder, is renamed or moved.

They keep their ids, versions and metadata, and a document that was moved to hide it stays hidden.
"""

import os
from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from django.db.models import QuerySet

from core.batches import in_batches
from core.database import in_corpus
from core.folders import shown
from knowledge import store
from knowledge.access import documents_within
from knowledge.adding.items import Item
from knowledge.adding.paths import LocalFile, files_at, is_missing
from knowledge.drafts import Draft, file_key, hashed, row_key
from knowledge.models import Document

_SAMPLE = 20  # Documents of a missing folder that are sought in a new one. By judgement.
_BRIEF = ("identity", "external_id", "collection", "source", "name", "fingerprint")

Reader = Callable[[Sequence[LocalFile]], AsyncIterator[list[Item]]]


async def follow_folders(
    organisation_id: int, folders: Sequence[Path], encoding: str | None, read: Reader
) -> None:
    """Give each folder the documents of any missing one, if it has half of them unchanged."""
    for former, documents in (await in_corpus(_by_missing_folder, organisation_id, folders)).items():
        sample = documents[:: len(documents) // _SAMPLE + 1]
        for folder in folders:
            files = _files_holding((folder / each.name for each in sample), encoding)
            found = {
                item.content.fingerprint
                async for items in read(files)
                for item in items
                if isinstance(item.content, Draft)
            }
            if 2 * sum(each.fingerprint in found for each in sample) >= len(sample):
                await in_corpus(_move_folder, organisation_id, former, folder)
                break


def _by_missing_folder(organisation_id: int, synced: Sequence[Path]) -> dict[Path, list[Document]]:
    by_folder = defaultdict(list)
    for document in _from_files(organisation_id, "").only("source", "name", "fingerprint").iterator():
        folder = document.source.removesuffix(f"/{document.name}")
        if folder != document.source and not any(map(Path(folder).is_relative_to, synced)):
            by_folder[Path(folder)].append(document)
    return {folder: documents for folder, documents in by_folder.items() if is_missing(folder)}


def _files_holding(sources: Iterable[Path], encoding: str | None) -> list[LocalFile]:
    """Return the files at these paths. A path may lead on into an archive."""
    paths = {path for source in sources for path in (source, *source.parents) if os.path.isfile(path)}  # noqa: PTH113 - as in `files_at`.
    return [
        found for path in paths for found in files_at(str(path), encoding) if isinstance(found, LocalFile)
    ]


def _move_folder(organisation_id: int, former: Path, folder: Path) -> None:
    with store.locked_storage(organisation_id):
        taken = set(_from_files(organisation_id, folder).values_list("identity", "collection"))
        for document in _from_files(organisation_id, former).only(*_BRIEF):
            if (path := Path(document.source)).is_relative_to(former):
                source = str(folder / path.relative_to(former))
                identity = _identity_at(document, source)
                # If the folder was copied and synced before, the copy stays and the sync removes this one.
                if (identity, document.collection) not in taken:
                    document.identity = identity
                document.source = source
                document.save(update_fields=["identity", "source"])


class RenamedFiles:
    """This finds the stored document of a draft that the store would not recognise, before it is saved."""

    def __init__(self, organisation_id: int, folders: Sequence[Path], collection: str) -> None:
        self._organisation_id, self._folders = organisation_id, folders
        self._known: set[str] = set()
        self._lost: dict[int, Document] = {}  # Their files are gone.
        self._moved_rows: dict[tuple[str, str], str] = {}  # Collections, by source and fingerprint.
        for folder in folders:
            for document in _from_files(organisation_id, folder).only(*_BRIEF).iterator():
                self._known.add(document.source)
                if is_missing(Path(document.source)):
                    self._lost[document.pk] = document
                if not document.identity and document.collection != collection:
                    self._moved_rows[document.source, document.fingerprint] = document.collection

    def follow(self, item: Item) -> Item:
        if not isinstance(draft := item.content, Draft):
            return item
        source = shown(draft.source)
        is_new = source not in self._known and any(map(Path(source).is_relative_to, self._folders))
        if is_new and (alike := self._lost_by_content.get(hashed(draft.document.markdown))):
            document = min(alike, key=lambda each: Path(each.name).name != Path(source).name)
            alike.remove(document)
            self._rename(document, draft)
            collection: str | None = document.collection
        else:
            collection = self._moved_rows.get((source, draft.fingerprint))
        if draft.key or not collection:
            return item
        # A row with no id is sought only in the collection that its draft names.
        return replace(item, content=replace(draft, filing=replace(draft.filing, collection=collection)))

    @cached_property
    def _lost_by_content(self) -> dict[str, list[Document]]:
        """The fingerprint would not do, since it has the title, which may be the file's name."""
        lost = defaultdict(list)
        for some in in_batches(list(self._lost)):
            for pk, markdown in Document.objects.filter(pk__in=some).values_list("pk", "markdown").iterator():
                lost[hashed(markdown)].append(self._lost[pk])
        return lost

    def _rename(self, document: Document, draft: Draft) -> None:
        with store.locked_storage(self._organisation_id):
            Document.objects.filter(pk=document.pk).update(
                identity=_identity_at(document, draft.source), source=shown(draft.source)
            )


def _from_files(organisation_id: int, folder: Path | str) -> QuerySet[Document]:
    return documents_within(organisation_id, None).filter(source__startswith=f"{folder}/")


def _identity_at(document: Document, source: str) -> str | None:
    """Return the identity that the document would have if its file were at `source`."""
    if document.identity == hashed(file_key(document.source)):
        return hashed(file_key(source))
    if document.identity == hashed(row_key(document.source, document.external_id)):
        return hashed(row_key(source, document.external_id))
    return document.identity
