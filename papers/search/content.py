import asyncio
import re
from dataclasses import dataclass

from django.core.files.storage import default_storage
from django.db.models import BinaryField
from django.db.models.functions import Substr
from django.utils.translation import gettext_lazy as _

from accounts.models import Scope
from billing.calls import Call
from billing.metering import free_of_charge
from core.api.fields import invalid
from core.database import in_corpus
from core.errors import ApiError
from papers.models import Text
from papers.search.corpus import Opened, open_papers
from papers.store.bodies import doc_id_of
from papers.store.texts import image_path
from retrieval.index.conditions import Is

DOC_ID = re.compile("[0-9a-f]{64}")
DEFAULT_BYTES = 4096
MOST_BYTES = 16_384

_IMAGE_NAME = re.compile(r"[0-9a-f]{64}\.(png|jpg|gif|webp)")
_LONGEST_CHARACTER = 4
_FARTHEST = 2**30


@dataclass(frozen=True, slots=True)
class TextRange:
    text: str
    offset: int  # The first character's, which may begin before the byte that was asked for.
    next_offset: int
    more: bool


async def content(call: Call, doc_id: str, offset: int = 0, limit: int = DEFAULT_BYTES) -> TextRange:
    async with free_of_charge(call, Scope.PAPERS):
        if not DOC_ID.fullmatch(doc_id := doc_id.strip().lower()):
            raise invalid(
                "doc_id", _("must be 64 hexadecimal digits, from a search. A unique_id will not do.")
            )
        start = max(offset - _LONGEST_CHARACTER, 0)
        size = limit + 3 * _LONGEST_CHARACTER
        window = await in_corpus(read_bytes, await open_papers(), doc_id, min(start, _FARTHEST), size)
        if window is None:
            raise ApiError("content_not_found", _("No paper has this doc_id."))
        return _whole_characters(window, start, offset, limit)


def read_bytes(opened: Opened, doc_id: str, start: int = 0, size: int = _FARTHEST) -> bytes | None:
    part = Substr("markdown", start + 1, size, output_field=BinaryField())
    for (found,) in Text.objects.filter(pk=doc_id).values_list(part):
        return bytes(found or b"")
    for work in opened.some(Is("doc_id", doc_id)):
        if doc_id_of(abstract := work.values.get("abstract", "")) == doc_id:
            return str(abstract).encode()[start : start + size]
    return None


def _whole_characters(window: bytes, start: int, offset: int, limit: int) -> TextRange:
    """Return whole characters only, and at least one, so that reading on always moves forward."""

    def is_inside(place: int) -> bool:
        return place < len(window) and window[place] & 0xC0 == 0x80

    if (first := offset - start) >= len(window):
        return TextRange("", offset, offset, more=False)
    while is_inside(first):
        first -= 1
    last = min(first + limit, len(window))
    while is_inside(last):
        last -= 1
    while last <= first or is_inside(last):
        last += 1
    return TextRange(window[first:last].decode(), start + first, start + last, last < len(window))


async def resource(call: Call, file_name: str) -> tuple[bytes, str]:
    """Return the image and its media type."""
    async with free_of_charge(call, Scope.PAPERS):
        if "\\" in file_name or ".." in file_name or file_name.startswith("/"):
            raise invalid("file_name", _("must not hold \\ or .., or begin with /."))
        await open_papers()
        # Only a name of our own making ever reaches the storage.
        name = _IMAGE_NAME.fullmatch(file_name)
        if not (name and (image := await asyncio.to_thread(_stored, file_name))):
            raise ApiError("not_found", _("No figure has this file_name. Take it from a paper's Markdown."))
        return image, f"image/{name[1].replace('jpg', 'jpeg')}"


def _stored(name: str) -> bytes | None:
    if not default_storage.exists(image_path(name)):
        return None
    with default_storage.open(image_path(name)) as file:
        return bytes(file.read())
