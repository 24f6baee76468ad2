"""This module writes the chosen blocks as Markdown and as plain text."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from extraction.content import tables
from extraction.content.code import is_gutter, language_in
from extraction.content.inline import Line, line_of, line_of_block
from extraction.content.outline import FORMULA, HEADINGS, PREFORMATTED, Block, Box, Outline, Run
from retrieval.visible import visible

_FRAMING = HEADINGS | {"li", "blockquote", "ul", "ol"}
_MAX_NESTING = 8
_LONGEST_SIGN = 20  # Characters of `alt` that may stand for a picture in an empty cell.
# A style or a framework's class by which a browser shows the source's line breaks.
_KEEPS_LINES = re.compile(
    r"white-space\s*:\s*(?:pre|break-spaces)|\bwhitespace-pre|\bpre-(?:wrap|line)\b|\bbbs-screen\b"
)
_CLOSING_HASHES = re.compile(r"(?<![^ ])(?=#+$)")
_PERMALINKS = frozenset({"#", "¶", "§", "🔗"})
_SPACE: Run = (" ", 0, None)


@dataclass(slots=True)
class _Context:
    frames: tuple[int, ...]  # The list items and quotes around a box.
    heading: int  # The level of the heading that it is in, or 0.


@dataclass(slots=True)
class _Part:
    line: Line
    box: int
    continues: bool = False
    starts_post: bool = False


def render(
    outline: Outline,
    data_tables: list[tables.HtmlTable],
    kept: Sequence[bool],
    post_starts: set[int],
    base_url: str | None,
) -> Line:
    """Write the kept blocks. With no `base_url`, a link is written as its text alone."""
    return _Writer(outline, post_starts, base_url).write(data_tables, kept)


class _Writer:
    def __init__(self, outline: Outline, post_starts: set[int], base_url: str | None) -> None:
        self._post_starts = post_starts
        self._boxes, self._blocks, self._base_url = outline.boxes, outline.blocks, base_url
        self._pictures = outline.pictures
        self._contexts = _contexts(outline.boxes)
        self._indents: dict[int, str] = {}  # The indent of each list item that has begun.
        self._numbers: dict[int, int] = {}  # The next number of each ordered list.

    def write(self, data_tables: list[tables.HtmlTable], kept: Sequence[bool]) -> Line:
        parts = [part for part in self._parts(data_tables, kept) if part.line.text]
        markdown: list[str] = []
        for before, part in zip([None, *parts], parts, strict=False):
            markdown.append(self._separator(before, part) if before else "")
            markdown.append(self._framed(part))
        return Line("".join(markdown), "\n".join(part.line.text for part in parts))

    def _framed(self, part: _Part) -> str:
        if not (frames := self._contexts[part.box].frames):
            return part.line.markdown
        return "\n".join([self._prefixed(line, frames) for line in part.line.markdown.split("\n")])

    def _parts(self, data_tables: list[tables.HtmlTable], kept: Sequence[bool]) -> Iterator[_Part]:
        table_at = {table.blocks.start: table for table in data_tables}
        done = 0
        for index, block in enumerate(self._blocks):
            if index < done or not kept[index]:
                continue
            if table := table_at.get(index):
                done = table.blocks.stop
                yield _Part(tables.written(table, self._cell), table.box.parent)
            elif parts := self._parts_of(block, follows=kept[index - 1]):
                parts[0].starts_post = index in self._post_starts
                yield from parts

    def _parts_of(self, block: Block, *, follows: bool) -> list[_Part]:
        box = self._boxes[block.box]
        if box.tag in PREFORMATTED:
            return [] if self._is_line_numbers(block) else [_Part(self._code(block), block.box)]
        if level := self._contexts[block.box].heading:
            return [_Part(self._heading(block, level), block.box)]
        if box.attributes and _keeps_lines(block, box):
            return list(self._lines(block, continues=block.continues and follows))
        return [_Part(line_of_block(block, self._base_url), block.box, block.continues and follows)]

    def _heading(self, block: Block, level: int) -> Line:
        runs = [run for run in block.runs if run[2] is None or run[0].strip() not in _PERMALINKS]
        line = line_of(runs, self._base_url, emphasis=False, starts_line=False)
        words = _CLOSING_HASHES.sub(r"\\", line.markdown) if line.text[-1:] == "#" else line.markdown
        return Line(f"{'#' * level} {words}", line.text)

    def _lines(self, block: Block, *, continues: bool) -> Iterator[_Part]:
        for runs in _split_at_newlines(block.runs):
            line = line_of(runs, self._base_url)
            yield _Part(line, block.box, continues)
            continues = bool(line.text)

    def _cell(self, cell: Box) -> Line:
        if cell.end - cell.first == 1 and cell.tag != "th":
            return line_of_block(self._blocks[cell.first], self._base_url, starts_line=False)
        runs = [run for block in self._blocks[cell.first : cell.end] for run in (*block.runs, _SPACE)]
        runs = runs or [(self._signs.get(id(cell), ""), 0, None)]
        return line_of(runs, self._base_url, emphasis=cell.tag != "th", starts_line=False)

    @cached_property
    def _signs(self) -> dict[int, str]:
        """Map the `id` of a box to the meaning of its picture, such as a tick."""
        named = ((picture.box, picture.attributes.get("alt") or "") for picture in self._pictures)
        return {id(self._boxes[box]): name for box, name in named if 0 < len(name) <= _LONGEST_SIGN}

    def _code(self, block: Block) -> Line:
        lines = visible("".join(text for text, _, _ in block.runs)).replace("\xa0", " ").rstrip().splitlines()
        code = "\n".join(lines).lstrip("\n")
        fence = "`" * max(3, max(map(len, re.findall("`+", code)), default=0) + 1)
        return Line(f"{fence}{self._language(block)}\n{code}\n{fence}", code)

    def _language(self, block: Block) -> str:
        box = self._boxes[block.box]
        names = [block.inline_class]
        # A table that sets line numbers beside the code puts four or five more boxes around it.
        for _ in range(8 if any(box.tag == "td" for box in self._around(block)) else 3):
            declared = box.attributes.get("data-lang") or box.attributes.get("data-language")
            names += [f"lang-{declared or ''}", box.attributes.get("class") or ""]
            box = self._boxes[box.parent]
        return language_in(names)

    def _around(self, block: Block) -> tuple[Box, Box, Box]:
        parent = self._boxes[self._boxes[block.box].parent]
        return self._boxes[block.box], parent, self._boxes[parent.parent]

    def _is_line_numbers(self, block: Block) -> bool:
        is_named = any(is_gutter(box.attributes) for box in self._around(block))
        return is_named and block.text.replace(" ", "").isdecimal()

    def _separator(self, before: _Part, part: _Part) -> str:
        # A delimiter left alone on one line could pair with another on the next.
        if part.continues and before.box == part.box and not _has_loose_delimiter(before.line):
            return "  \n"
        old, new = self._contexts[before.box].frames, self._contexts[part.box].frames
        if not new:
            return "\n\n---\n\n" if part.starts_post else "\n\n"
        shared = [frame for frame, other in zip(old, new, strict=False) if frame == other]
        if len(new) > len(shared) and self._follows_closely(new[len(shared)], old):
            return "\n"
        return f"\n{self._prefixed('', tuple(shared))}\n"

    def _follows_closely(self, frame: int, old: tuple[int, ...]) -> bool:
        """Tell whether the frame is the next item of a list, or the first of a list inside an item."""
        item = self._boxes[frame]
        if item.tag != "li" or frame in self._indents or not old:
            return False
        if any(self._boxes[other].parent == item.parent and self._boxes[other].tag == "li" for other in old):
            return True
        is_inside = self._contexts[item.parent].frames == old and self._boxes[old[-1]].tag == "li"
        return is_inside and "start" not in self._boxes[item.parent].attributes

    def _prefixed(self, line: str, frames: tuple[int, ...]) -> str:
        prefix = "".join([self._marker(frame) for frame in frames])
        return prefix + line if line else prefix.rstrip()

    def _marker(self, frame: int) -> str:
        box = self._boxes[frame]
        if box.tag == "blockquote":
            return "> "
        if frame in self._indents:
            return self._indents[frame]
        marker = f"{self._number(box)}. " if self._boxes[box.parent].tag == "ol" else "- "
        self._indents[frame] = " " * len(marker)
        return marker

    def _number(self, item: Box) -> int:
        following = self._numbers.get(item.parent) or _whole(self._boxes[item.parent], "start", 1)
        number = _whole(item, "value", following)
        self._numbers[item.parent] = number + 1
        return number


def _whole(box: Box, attribute: str, default: int) -> int:
    value = box.attributes.get(attribute) or ""
    return int(value[:8]) if value.isdecimal() else default


def _keeps_lines(block: Block, box: Box) -> bool:
    names = f"{box.attributes.get('style')} {box.attributes.get('class')} {block.inline_class}"
    return ("pre" in names or "-s" in names) and bool(_KEEPS_LINES.search(names))


def _split_at_newlines(runs: list[Run]) -> list[list[Run]]:
    lines: list[list[Run]] = [[]]
    for text, marks, href in runs:
        first, *rest = [text] if marks & FORMULA else text.split("\n")
        lines[-1].append((first, marks, href))
        lines += [[(line, marks, href)] for line in rest]
    return lines


def _has_loose_delimiter(line: Line) -> bool:
    return any(character in line.text for character in "*_`")


def _contexts(boxes: list[Box]) -> list[_Context]:
    contexts = [_Context((), 0)]
    last_item: dict[int, int] = {}  # The latest item of each list.
    for index, box in enumerate(boxes[1:], 1):
        context = contexts[box.parent]
        if box.tag not in _FRAMING:
            pass
        elif box.tag in HEADINGS:
            context = _Context(context.frames, int(box.tag[1]))
        elif box.tag in ("ul", "ol"):
            # Editors put a sublist after its item as often as inside it.
            context = contexts[last_item.get(box.parent, box.parent)]
        elif len(context.frames) < _MAX_NESTING:
            context = _Context((*context.frames, index), context.heading)
        if box.tag == "li":
            last_item[box.parent] = index
        contexts.append(context)
    return contexts
