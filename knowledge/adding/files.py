"""This module reads an uploaded or local file into items: one for the file, or one for each file in an archive."""

import asyncio
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial

from django.utils.translation import gettext_lazy as _

from extraction.document import Unreadable
from extraction.failures import PageFailure
from extraction.files import read_named_file
from extraction.formats import table, unzipping
from extraction.omissions import warnings_about
from extraction.pages import pool, scan_in
from knowledge.adding.items import Item, identified
from knowledge.drafts import Draft, file_key

_TOGETHER = _(
    "this call's archives together unpack to more than %(megabytes)s MB; send this one in another call"
)


@dataclass(frozen=True, slots=True)
class File:
    name: str  # As people see it.
    path: str  # Its full path on this machine; or else its name, if it was uploaded with one.
    encoding: str | None = None
    is_local: bool = False
    external_id: str | None = None
    folder: str = ""  # The start of `name` that says where the operator keeps it, which is not stored.

    @property
    def stored_name(self) -> str:
        return self.name.removeprefix(self.folder)

    @property
    def has_rows(self) -> bool:
        """Each line of such a file is a document of its own."""
        return table.format_of_name(self.name) is table.JSON_LINES

    def member(self, name: str) -> "File":
        """A file in an archive is named and identified as if the archive were a folder."""
        external_id = self.external_id and f"{self.external_id}/{name}"
        return replace(self, name=f"{self.name}/{name}", path=f"{self.path}/{name}", external_id=external_id)


def count_members(file: File, body: bytes) -> int:
    """Return how many files an archive holds, without unpacking it. It is 0 for what is read as one document."""
    return len(_member_sizes(file, body))


def refusals_for_size(uploads: Iterable[tuple[File, bytes]]) -> list[PageFailure | None]:
    """A call's archives are all unpacked into the server's memory at once, so they share one limit."""
    most = unzipping.MAX_ARCHIVE_BYTES
    room, refusals = most, list[PageFailure | None]()
    for size in (sum(_member_sizes(*upload)) for upload in uploads):
        if room < size <= most:  # A larger one is refused for its own size.
            refusals.append(PageFailure("unpacks_too_large", _TOGETHER, megabytes=most // 1_000_000))
        else:
            refusals.append(None)
            room -= size if size <= room else 0
    return refusals


def _member_sizes(file: File, body: bytes) -> list[int]:
    if table.format_of_name(file.name) is not table.ZIP:
        return []
    try:
        archive = unzipping.opened(body)
    except Unreadable:
        return []
    members = [] if unzipping.office_kind(archive.namelist()) else unzipping.files_in(archive)
    return [each.file_size for each in members] if len(members) <= unzipping.MAX_MEMBERS else []


async def file_items(file: File, body: bytes, organisation_id: int) -> list[Item]:
    if table.format_of_name(file.name) is not table.ZIP or not await asyncio.to_thread(
        count_members, file, body
    ):
        return [await _item(file, body, organisation_id)]
    try:
        members = await pool.run(partial(unzipping.members_of, body), organisation_id=organisation_id)
    except PageFailure as failure:
        return [Item(file.name, failure)]
    return await asyncio.gather(*(_item(file.member(name), each, organisation_id) for name, each in members))


async def _item(file: File, body: bytes | Unreadable, organisation_id: int) -> Item:
    if isinstance(body, Unreadable):
        return Item(file.name, PageFailure(body.code, **body.values))
    try:
        document = await read_named_file(file.name, body, file.encoding, organisation_id=organisation_id)
        scan = scan_in(document, body)
    except PageFailure as failure:
        return Item(file.name, failure)
    key = file_key(file.path) if file.is_local else None
    draft = Draft(document, name=file.stored_name, key=key, source=file.path)
    return Item(file.name, identified(draft, file.external_id), tuple(warnings_about(document)), scan=scan)
