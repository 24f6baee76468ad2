"""This module opens zip files, whether archives or office files, within a limit on what they unpack to."""

import re
import zlib
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from extraction.document import Unreadable
from extraction.formats.zip_names import names_of

MAX_MEMBERS = 1000  # As many as one call may upload.
MAX_ARCHIVE_BYTES = 100_000_000  # Unpacked. All of it is held in memory at once.

Member = tuple[str, bytes | Unreadable]  # A file's name, and its content or why it cannot be had.

# Each kind of office file is known by a part that it must have. Names are compared in lower case.
_OFFICE_PARTS = {
    "word/document": "docx",
    "xl/workbook.": "xlsx",
    "ppt/presentation.xml": "pptx",
    "meta-inf/manifest.xml": "odf",
    "meta-inf/container.xml": "epub",
}
_OFFICE_SIGNS = {"[content_types].xml", "_rels/.rels", "mimetype", "content.xml", "word/document.xml"}
# Operating systems and Office leave these beside people's files.
_CLUTTER = re.compile(r"(?:^|/)(?:__MACOSX/|\.[^./]|~\$|Thumbs\.db$|desktop\.ini$)", re.I)
_DIRECTORY_ENTRY = b"PK\x01\x02"
_MAX_ENTRIES = 20_000  # With folders, clutter and pictures. Listing many more takes seconds.
_DAMAGE = (BadZipFile, zlib.error, EOFError, OSError, ValueError, NotImplementedError)
_ENCRYPTED = 0x1  # A bit of a member's flags.


def opened(body: bytes) -> ZipFile:
    if body.count(_DIRECTORY_ENTRY) > _MAX_ENTRIES:
        raise Unreadable("too_many_files", limit=MAX_MEMBERS)
    try:
        return ZipFile(BytesIO(body))
    except _DAMAGE:
        raise Unreadable("damaged_file") from None


def office_kind(names: list[str]) -> str | None:
    """Return the kind of office file that has these members, or None for an ordinary archive."""
    lowered = {name.lower().replace("\\", "/") for name in names}
    kinds = (kind for part, kind in _OFFICE_PARTS.items() if any(name.startswith(part) for name in lowered))
    return next(kinds, None) if lowered & _OFFICE_SIGNS else None


def files_in(archive: ZipFile) -> list[ZipInfo]:
    return [each for each in archive.infolist() if not (each.is_dir() or _CLUTTER.search(each.filename))]


def members_of(
    body: bytes, most_files: int = MAX_MEMBERS, most_bytes: int = MAX_ARCHIVE_BYTES
) -> list[Member]:
    """Unpack an archive into memory. Names are only labels, so one such as ../x can do no harm."""
    files = files_in(archive := opened(body))
    if len(files) > most_files:
        raise Unreadable("too_many_files", limit=MAX_MEMBERS)
    if sum(each.file_size for each in files) > most_bytes:
        raise Unreadable("unpacks_too_large", megabytes=MAX_ARCHIVE_BYTES // 1_000_000)
    members: list[Member] = []
    for name, file in zip(names_of(files), files, strict=True):
        try:
            members.append((name, unpacked(archive, file)))
        except Unreadable as reason:
            members.append((name, reason))
    return members


def unpacked(archive: ZipFile, member: ZipInfo) -> bytes:
    if member.flag_bits & _ENCRYPTED:
        raise Unreadable("locked_file")
    # `zipfile` unpacks the other methods with no bound on one step's output.
    if member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
        raise Unreadable("unsupported_compression")
    try:
        # A member that understates its size is read no further, and fails its checksum.
        return archive.open(member).read(member.file_size + 1)
    except _DAMAGE:
        raise Unreadable("damaged_file") from None
