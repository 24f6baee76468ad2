"""The server hands two tasks to other processes: reading a page, and putting pages into their document."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import pairwise

from extraction.document import Document, ScannedText
from retrieval.language import language_of


def recognised(body: bytes, number: int) -> ScannedText:
    from extraction.ocr.layout import read_scanned_page  # Only the OCR processes load its libraries.

    return read_scanned_page(body, number)


def with_pages(document: Document, pages: Mapping[int, ScannedText]) -> Document:
    """Return the document with these pages, numbered from 1, in the place of whatever text they had."""
    markdown, markdown_starts = _spliced(
        document.markdown, document.markdown_page_starts, {n: page.markdown for n, page in pages.items()}
    )
    text, text_starts = _spliced(
        document.text, document.text_page_starts, {n: page.text for n, page in pages.items()}
    )
    return replace(
        document,
        language=language_of(text),
        markdown=markdown,
        text=text,
        markdown_page_starts=markdown_starts,
        text_page_starts=text_starts,
        scanned_pages=tuple(number for number in document.scanned_pages if number not in pages),
    )


def _spliced(whole: str, starts: tuple[int, ...], new: Mapping[int, str]) -> tuple[str, tuple[int, ...]]:
    parts: list[str] = []
    new_starts: list[int] = []
    length, must_break = 0, False
    for number, (start, end) in enumerate(pairwise((*starts, len(whole))), 1):
        must_break |= number in new
        if not (part := new.get(number, whole[start:end])):
            continue
        if must_break and parts:
            length -= len(parts[-1])
            parts[-1] = parts[-1].rstrip() + "\n\n"
            length += len(parts[-1])
        new_starts += [length] * (number - len(new_starts))  # A page with no text starts where the next does.
        parts.append(part)
        length, must_break = length + len(part), number in new
    return "".join(parts), (*new_starts, *[length] * (len(starts) - len(new_starts)))
