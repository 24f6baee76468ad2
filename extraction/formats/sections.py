"""This module joins the blocks that a reader has written into a document, and notes where each sheet or slide
starts.
"""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple
from urllib.parse import quote

from extraction.document import Document, Omission, Place
from extraction.escapes import escape_offsets
from extraction.metadata.strings import tidy
from retrieval.language import language_of
from retrieval.visible import visible

_ENDS_A_LINK = re.compile(r"[\s<>\x00-\x1f]")
_MAY_BE_MARKUP = re.compile(r"[\\<&\]~*`_]")


class Written(NamedTuple):
    markdown: str
    text: str


class PlacedBlocks(NamedTuple):
    place: Place | None
    blocks: Sequence[Written]


def autolink(url: str) -> str:
    """Return a Markdown link that shows the address, and that nothing in the address can end early."""
    return f"<{_ENDS_A_LINK.sub(lambda found: quote(found[0]), url)}>"


def escaped(text: str, *, starts_line: bool = False, has_emphasis: bool = False) -> str:
    """Return text that Markdown will show as it is."""
    if not starts_line and not _MAY_BE_MARKUP.search(text):
        return text
    cuts = escape_offsets(text, starts_line=starts_line, has_emphasis=has_emphasis, has_code=False)
    return "\\".join(text[start:end] for start, end in zip([0, *cuts], [*cuts, len(text)], strict=True))


def paragraph(text: str) -> Written:
    lines = [line for line in map(str.strip, text.splitlines()) if line]
    return Written("  \n".join(escaped(line, starts_line=True) for line in lines), "\n".join(lines))


def heading(text: str, level: int) -> Written:
    text = " ".join(text.split())
    return Written(f"{'#' * level} {escaped(text)}", text)


def joined(blocks: Iterable[Written], gap: str = "\n\n") -> Written:
    kept = [block for block in blocks if block.text]
    return Written(gap.join(block.markdown for block in kept), gap.join(block.text for block in kept))


def document_of(
    sections: Sequence[PlacedBlocks], *, title: str | None = None, omissions: Iterable[Omission] = ()
) -> Document:
    wholes = [joined(section.blocks) for section in sections]
    markdown, markdown_starts = _with_starts([whole.markdown for whole in wholes])
    text, text_starts = _with_starts([whole.text for whole in wholes])
    has_places = any(section.place for section in sections)
    return Document(
        title=tidy(title) or None,
        author=None,
        language=language_of(text),
        published=None,
        markdown=markdown,
        text=text,
        markdown_page_starts=markdown_starts if has_places else (),
        text_page_starts=text_starts if has_places else (),
        places=tuple(section.place for section in sections) if has_places else (),
        omissions=tuple(omissions),
    )


def _with_starts(parts: list[str]) -> tuple[str, tuple[int, ...]]:
    parts, starts, length = [visible(part) for part in parts], [], 0
    for part in parts:
        starts.append(length)
        length += len(part) + 2 if part else 0
    whole = "\n\n".join(filter(None, parts))
    return whole, tuple(min(start, len(whole)) for start in starts)
