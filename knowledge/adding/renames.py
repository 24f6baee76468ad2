"""A synced file's documents follow it when it, or its folder, is renamed or moved.

They keep their ids, versions and metadata, and a document that was moved to hide it stays hidden.
"""

import os
from collections import defaultdict, deque
from collections.abc import AsyncIterator, Callable, Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import product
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
    organisation_id: int, folders: Sequence[Path], collection: str, encoding: str | None, read: Reader
) -> list[Path]:
    """Give each folder the documents of any missing one, if it has half of them unchanged.

    Return the missing folders that were followed.
    """
    followed = []
    for former, documents in (await in_corpus(_by_missing_folder, organisation_id, folders)).items():
        sample = documents[:: len(documents) // _SAMPLE + 1]
        fingerprints = [each.fingerprint for each in sample]
        is_in_collection = any(each.collection == collection for each in documents)
        for folder in folders:
            stored = _from_files(organisation_id, folder)
            if not is_in_collection and await in_corpus(stored.filter(fingerprint__in=fingerprints).exists):
                continue  # The missing one is another sync's, whose disk may only be unmounted.
            files = _files_holding((folder / each.name for each in sample), encoding)
            found = {
                item.content.fingerprint
                async for items in read(files)
                for item in items
                if isinstance(item.content, Draft)
            }
            if 2 * sum(each in found for each in fingerprints) >= len(sample):
                # If that is still in doubt, a folder that has been synced takes only its new files' documents.
                if is_in_collection or not await in_corpus(stored.exists):
                    await in_corpus(_move_folder, organisation_id, former, folder, is_in_collection)
                followed.append(former)
                break
    return followed


def _by_missing_folder(organisation_id: int, synced: Sequence[Path]) -> dict[Path, list[Document]]:
    by_folder = defaultdict(list)
    for document in _from_files(organisation_id, "").only(*_BRIEF).iterator():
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


def _move_folder(organisation_id: int, former: Path, folder: Path, is_certain: bool) -> None:
    with store.locked_storage(organisation_id):
        taken = set(_from_files(organisation_id, folder).values_list("identity", "collection"))
        for document in _from_files(organisation_id, former).only(*_BRIEF):
            if (path := Path(document.source)).is_relative_to(former):
                source = str(folder / path.relative_to(former))
                if not is_certain and is_missing(Path(source)):
                    continue  # If the missing folder comes back, its file must still find this document.
                identity = _identity_at(document, source)
                # If the folder was copied and synced before, the copy stays and the sync removes this one.
                if (identity, document.collection) not in taken:
                    document.identity = identity
                document.source = source
                document.save(update_fields=["identity", "source"])


class RenamedFiles:
    """This finds the stored document of a draft that the store would not recognise, before it is saved."""

    def __init__(
        self, organisation_id: int, folders: Sequence[Path], former: Sequence[Path], collection: str
    ) -> None:
        self._organisation_id, self._folders = organisation_id, folders
        self._identities: set[str | None] = set()
        self._stored: set[tuple[str, str]] = set()  # Each is a source and a fingerprint.
        self._collections: dict[str, str] = {}  # By fingerprint, since two files may share a row.
        self._lost: dict[int, Document] = {}  # Their files are gone.
        for folder in (*folders, *former):
            for document in _from_files(organisation_id, folder).only(*_BRIEF).iterator():
                self._identities.add(document.identity)
                self._stored.add((document.source, document.fingerprint))
                # A row may be in several collections. The synced one's copy comes first, or it would be removed.
                if self._collections.get(document.fingerprint) != collection:
                    self._collections[document.fingerprint] = document.collection
                if is_missing(Path(document.source)):
                    self._lost[document.pk] = document

    def follow(self, item: Item) -> Item:
        if not isinstance(draft := item.content, Draft):
            return item
        collection = self._collections.get(draft.fingerprint)
        place = (shown(draft.source), draft.fingerprint)
        is_known = place in self._stored if draft.is_row else hashed(draft.key or "") in self._identities
        if not is_known and (document := self._take_lost(draft)):
            self._rename(document, draft)
            collection = document.collection
        if draft.key or collection is None:
            return item
        # A row with no id is sought only in the collection that its draft names.
        return replace(item, content=replace(draft, filing=replace(draft.filing, collection=collection)))

    def _take_lost(self, draft: Draft) -> Document | None:
        source = Path(shown(draft.source))
        if not (self._lost and any(map(source.is_relative_to, self._folders))):
            return None
        text = hashed(draft.document.markdown)
        for name, external_id in product((source.name, None), (draft.external_id, "")):
            alike = self._lost_by_content.get((text, external_id, name))
            while alike:
                if document := self._lost.pop(alike.popleft(), None):
                    return document
        return None

    @cached_property
    def _lost_by_content(self) -> dict[tuple[str, str | None, str | None], deque[int]]:
        """Queue each lost document by its text and id, both with its file's name and without.

        The fingerprint would not do, since it has the title, which may be the file's name.
        """
        queues: dict[tuple[str, str | None, str | None], deque[int]] = defaultdict(deque)
        for some in in_batches(list(self._lost)):
            for pk, markdown in Document.objects.filter(pk__in=some).values_list("pk", "markdown").iterator():
                for name in (Path(self._lost[pk].name).name, None):
                    queues[hashed(markdown), self._lost[pk].external_id, name].append(pk)
        return queues

    def _rename(self, document: Document, draft: Draft) -> None:
        """Give the document the draft's identity, unless another document has it."""
        everything = documents_within(self._organisation_id, None)
        identities: list[str | None] = [hashed(key) for key in (draft.key, draft.key_in_file) if key]
        with store.locked_storage(self._organisation_id):
            for identity in identities or [None]:
                if not (identity and everything.filter(identity=identity).exclude(pk=document.pk).exists()):
                    everything.filter(pk=document.pk).update(identity=identity, source=shown(draft.source))
                    return


def _from_files(organisation_id: int, folder: Path | str) -> QuerySet[Document]:
    return documents_within(organisation_id, None).filter(source__startswith=f"{folder}/")


def _identity_at(document: Document, source: str) -> str | None:
    """Return the identity that the document would have if its file were at `source`."""
    if document.identity == hashed(file_key(document.source)):
        return hashed(file_key(source))
    if document.identity == hashed(row_key(document.source, document.external_id)):
        return hashed(row_key(source, document.external_id))
    return document.identity
