"""This module lists the pictures that belong to the chosen text, with their captions."""

import re
from collections.abc import Sequence
from itertools import accumulate

from extraction.content.hidden import Attributes
from extraction.content.inline import line_of
from extraction.content.links import absolute
from extraction.content.outline import Box, ImageTag, Outline
from extraction.document import Image
from retrieval.visible import visible

_MAX_IMAGES = 100
_MAX_CAPTION = 500  # Characters.
_MIN_PIXELS = 64  # A narrower or lower picture is an icon.
# A lazy loader keeps the real address in one of the first, and a placeholder in `src`.
_SOURCES = ("data-src", "data-original", "data-lazy-src", "data-actualsrc", "data-lazy", "data-url", "file")
_ADDRESSES = (*_SOURCES, "data-srcset", "data-lazy-srcset", "src", "srcset")
_CANDIDATE = re.compile(r"(?<!\S)(\S+)\s+(\d{1,5}(?:\.\d{1,3})?)[wx],?")
_ORNAMENT = re.compile(
    r"(?<![a-z])(?:avatar|gravatar|emoji|emoticon|smilie|smiley|icon|logo|spacer|blank|placeholder|qrcode)s?(?![a-z])"
)
_CAPTION = re.compile(r"caption|desc|pictext|img_?txt")


def images_of(outline: Outline, kept: Sequence[bool], base_url: str) -> tuple[Image, ...]:
    counts = [0, *accumulate(kept)]
    near = [
        p for p in outline.pictures if counts[min(p.position + 3, len(kept))] > counts[max(p.position - 2, 0)]
    ]
    if not near:
        return ()
    holders = _holders(outline.boxes)
    found: dict[str, Image] = {}
    for picture in near:
        holder = outline.boxes[holders[picture.box]]
        if len(found) < _MAX_IMAGES and _belongs(picture, holder, outline, counts):
            url = _address(picture.attributes, base_url)
            if url and url not in found and not _is_ornament(picture.attributes, url):
                found[url] = Image(url, _description(picture, holder, outline, base_url))
    return tuple(found.values())


def _holders(boxes: list[Box]) -> list[int]:
    """Return for each box the nearest that has text, which is itself or an ancestor."""
    holders = [0]
    for index, box in enumerate(boxes[1:], 1):
        holders.append(index if box.end > box.first else holders[box.parent])
    return holders


def _belongs(picture: ImageTag, holder: Box, outline: Outline, counts: list[int]) -> bool:
    """A picture belongs if it is next to kept text, in a box that is mostly kept. Its caption may be dropped."""
    if _caption(picture, holder, outline) is not None:
        first, end, holder = holder.first, holder.end, outline.boxes[holder.parent]
        while holder.parent and (holder.first, holder.end) == (first, end):
            holder = outline.boxes[holder.parent]
    near = range(max(picture.position - 2, holder.first), min(picture.position + 3, holder.end))
    is_near = counts[near.stop] > counts[near.start] if near else False
    return is_near and 2 * (counts[holder.end] - counts[holder.first]) >= holder.end - holder.first


def _caption(picture: ImageTag, holder: Box, outline: Outline) -> int | None:
    """Return the index of the block that is the picture's caption."""
    if holder.end - holder.first > 3:
        return None
    for index in sorted(range(holder.first, holder.end), key=lambda index: index < picture.position):
        block = outline.blocks[index]
        box = outline.boxes[block.box]
        names = f"{holder.tag} {box.tag} {box.attributes.get('class')} {block.inline_class}".lower()
        if holder.tag == "figure" or _CAPTION.search(names):
            return index
    return None


def _description(picture: ImageTag, holder: Box, outline: Outline, base_url: str) -> str | None:
    index = _caption(picture, holder, outline)
    if index is None and picture.position < holder.end and _is_centred_line(outline, picture.position):
        index = picture.position
    caption = "" if index is None else line_of(outline.blocks[index].runs, base_url).text
    text = caption or picture.attributes.get("alt") or picture.attributes.get("title") or ""
    return " ".join(visible(text).split())[:_MAX_CAPTION] or None


def _is_centred_line(outline: Outline, index: int) -> bool:
    """Editors that have no `<figure>` set a caption as a short centred line."""
    block = outline.blocks[index]
    box = outline.boxes[block.box]
    layout = f"{box.tag} {box.attributes.get('align')} {box.attributes.get('style')}"
    is_marked = _CAPTION.search(box.attributes.get("class") or "")
    return (
        box.tag in ("p", "div", "center") and len(block.text) < 120 and bool("center" in layout or is_marked)
    )


def _address(attributes: Attributes, base_url: str) -> str | None:
    for name in _ADDRESSES:
        if value := (attributes.get(name) or "").strip():
            url = absolute(_largest(value) if name.endswith("srcset") else value, base_url)
            if url:
                return url
    return None


def _largest(source_set: str) -> str:
    candidates = _CANDIDATE.findall(source_set.replace("w,", "w, ").replace("x,", "x, "))
    return str(max(candidates, key=lambda pair: float(pair[1]))[0]) if candidates else source_set.strip()


def _is_ornament(attributes: Attributes, url: str) -> bool:
    sizes = [(attributes.get(name) or "").removesuffix("px") for name in ("width", "height")]
    is_lazy = any(name in attributes for name in _SOURCES)
    if any(size.isdecimal() and int(is_lazy) < int(size[:6]) < _MIN_PIXELS for size in sizes) or "0" in sizes:
        return True
    return bool(_ORNAMENT.search(f"{attributes.get('class')} {url.split('/', 3)[-1]}".lower()))
