"""A draft is a document that is not saved yet. It has a name, and may have an identity.

A draft replaces the stored document that has its identity. A name (a URL, a file name or a title) may be shared by
many documents, and replaces nothing unless the caller asks.
"""

import hashlib
from dataclasses import dataclass
from pathlib import PurePosixPath

import orjson

from core.collection_names import DEFAULT_COLLECTION
from core.urls import page_key
from extraction.document import Document
from knowledge.filing import UNFILED, Filing

MAX_TITLE = 500  # Characters.
_OPENING = 80  # Characters of the first line that stand in for a missing title.


@dataclass(frozen=True, slots=True)
class Draft:
    document: Document
    url: str | None = None
    name: str | None = None  # Of its file, as people see it.
    key: str | None = None  # Its identity, if it has one.
    source: str = ""  # Its file: the full path from the command, or else the name that was uploaded.
    external_id: str = ""
    is_row: bool = False  # It is a line of its file, and so is not named by it.
    # The identity of a row whose id is only a number, for when another file has taken that number.
    key_in_file: str | None = None
    shares_id: bool = False  # An earlier file of the same call has its id, and must not be replaced.
    scan_digest: str = ""  # Of its file, if that needs OCR.
    # OCR has tried every page, and could not make out those that are left.
    is_illegible_in_part: bool = False
    filing: Filing = UNFILED  # What it leaves out stays as the document that it replaces has it.

    @classmethod
    def of_page(cls, document: Document, url: str, filing: Filing = UNFILED) -> "Draft":
        return cls(document, url, key=url_key(url), filing=filing)

    @property
    def collection(self) -> str:
        """Return where it goes if it is new, which is also where its namesakes are sought."""
        return self.filing.collection or DEFAULT_COLLECTION

    @property
    def title(self) -> str:
        named = PurePosixPath(self.name).stem if self.name and not self.is_row else self.url
        opening = self.document.text.lstrip()[:_OPENING].partition("\n")[0]
        return (self.document.title or named or opening)[:MAX_TITLE]

    @property
    def is_named(self) -> bool:
        """A draft whose title is only its opening words is not named, and so is nobody's namesake."""
        return bool(self.url or (self.document.title if self.is_row or not self.name else self.source))

    @property
    def name_key(self) -> str:
        if self.url:
            return hashed(url_key(self.url))
        return hashed(f"name:{self.name}" if self.name and not self.is_row else f"title:{self.title}")

    @property
    def fingerprint(self) -> str:
        """What is derived from the Markdown is left out, so that a better reader changes no document."""
        document = self.document
        content = [self.url, self.title, document.author, document.published, document.markdown]
        # A scan that was read whole goes by its file, so that it is known again without OCR.
        if self.scan_digest and not document.scanned_pages:
            content = [self.url, self.title, self.scan_digest]
        return hashlib.sha256(orjson.dumps([part or "" for part in content])).hexdigest()


def url_key(url: str) -> str:
    """The sections of one page may be added as documents of their own, so the fragment counts."""
    return f"url:{page_key(url)}#{url.partition('#')[2]}"


def id_key(external_id: str) -> str:
    return f"id:{external_id}"


def file_key(path: str) -> str:
    return f"name:{path}"


def row_key(path: str, number: str) -> str:
    return f"row:{path}\0id:{number}"


def hashed(key: str) -> str:
    return hashlib.sha256(key.encode(errors="surrogateescape")).hexdigest()
