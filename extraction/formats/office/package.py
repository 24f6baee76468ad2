"""This module holds the XML parts of a zipped office file, so that they can be edited before anydoc reads them."""

import posixpath
from collections.abc import Iterator
from io import BytesIO
from typing import Any
from urllib.parse import unquote
from zipfile import ZipFile

from lxml import etree

from extraction.document import Omission, Unreadable
from extraction.formats.unzipping import opened, unpacked

MAX_XML_BYTES = 50_000_000  # Parsed, it takes up to twenty times as much memory.

Element = Any  # lxml has no types.

_PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".bmp", ".tif", ".tiff", ".emf", ".wmf", ".webp")
_NOT_TEXT = (
    *_PICTURES,
    ".ttf",
    ".otf",
    ".odttf",
    ".woff",
    ".woff2",
    ".fntdata",
    ".mp3",
    ".mp4",
    ".wav",
    ".mov",
)
_NOT_TEXT_FOLDERS = ("/media/", "/embeddings/", "objectreplacements/", "pictures/", "vbaproject")
_PARSER = etree.XMLParser(resolve_entities=False, no_network=True, load_dtd=False, remove_comments=True)


class Package:
    def __init__(self, body: bytes) -> None:
        archive = opened(body)
        self._names = [name.lower() for name in archive.namelist()]
        members = [member for member in archive.infolist() if _may_hold_text(member.filename.lower())]
        if sum(member.file_size for member in members) > MAX_XML_BYTES:
            raise Unreadable("unpacks_too_large", megabytes=MAX_XML_BYTES // 1_000_000)
        self.parts = {member.filename.replace("\\", "/"): unpacked(archive, member) for member in members}

    def xml(self, name: str) -> Element | None:
        """Return None if the part is missing or damaged."""
        try:
            return etree.fromstring(self.parts.get(name, b""), _PARSER)
        except etree.XMLSyntaxError:
            return None

    def required_xml(self, name: str) -> Element:
        if (root := self.xml(name)) is None:
            raise Unreadable("damaged_file")
        return root

    def replace(self, name: str, root: Element) -> None:
        self.parts[name] = etree.tostring(root, encoding="utf-8")

    def related(self, name: str, kind: str) -> dict[str, str]:
        """Return the parts of one kind that a part refers to, by id. Links out of the file are passed over."""
        folder, base = posixpath.split(name)
        links = self.xml(posixpath.join(folder, "_rels", f"{base}.rels"))
        return {
            link.get("Id"): posixpath.normpath(posixpath.join("/", folder, unquote(link.get("Target", ""))))[
                1:
            ]
            for link in (() if links is None else links)
            if link.get("Type", "").endswith(f"/{kind}") and link.get("TargetMode") != "External"
        }

    def main_part(self, usual: str) -> str:
        return next(iter(self.related("", "officeDocument").values()), usual)

    def picture_omissions(self) -> Iterator[Omission]:
        if any(name.endswith(_PICTURES) and "thumbnail" not in name for name in self._names):
            yield Omission("pictures")

    def packed(self) -> bytes:
        with ZipFile(body := BytesIO(), "w") as archive:
            for name, content in self.parts.items():
                archive.writestr(name, content)
        return body.getvalue()


def attribute(element: Element | None, name: str) -> str:
    """Look an attribute up without its namespace, which differs between strict and transitional files."""
    pairs = () if element is None else element.items()
    return next((value for key, value in pairs if key == name or key.endswith(f"}}{name}")), "")


def link_id(element: Element) -> str:
    return next((value for key, value in element.items() if key.endswith("}id")), "")


def text_of(element: Element | None, tag: str = "{*}t") -> str:
    return "" if element is None else "".join(part.text or "" for part in element.iter(tag))


def remove(element: Element) -> None:
    """Remove an element, but not the text that follows it."""
    if (parent := element.getparent()) is None:
        return
    if element.tail and (before := element.getprevious()) is not None:
        before.tail = (before.tail or "") + element.tail
    elif element.tail:
        parent.text = (parent.text or "") + element.tail
    parent.remove(element)


def _may_hold_text(name: str) -> bool:
    return not name.endswith(("/", *_NOT_TEXT)) and not any(folder in name for folder in _NOT_TEXT_FOLDERS)
