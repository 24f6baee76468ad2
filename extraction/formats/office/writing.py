"""This module calls anydoc, and writes its blocks as Markdown and as text. Its own writer gives only Markdown."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from string import ascii_lowercase
from urllib.parse import quote

import anydoc

from extraction.content.scripts import shifted
from extraction.document import Document, Omission, Unreadable
from extraction.formats import grids
from extraction.formats.office.numerals import restored
from extraction.formats.office.symbols import without_private_codes
from extraction.formats.sections import PlacedBlocks, Written, document_of, escaped, joined

# A mender puts these around raised or lowered text. They are noncharacters, which no real text has.
RAISED = "\ufdd0"
LOWERED = "\ufdd1"
LEVEL = "\ufdd2"

_SHIFTED = re.compile(f"([{RAISED}{LOWERED}])([^{RAISED}{LOWERED}{LEVEL}]*){LEVEL}?|{LEVEL}")
# One exponent may be several runs.
_RESUMED = re.compile(
    f"([{RAISED}{LOWERED}])[^{RAISED}{LOWERED}{LEVEL}]*+(?:{LEVEL}\\1[^{RAISED}{LOWERED}{LEVEL}]*+)+{LEVEL}"
)
# Markdown ignores emphasis that starts or ends with a space, or with punctuation beside a letter.
_FIRST_TO_LAST_LETTER = re.compile(r"\w(?:.*\w)?", re.S)
_MAX_REPEATED = 60  # Characters. A longer merged cell is written once, as in a web page's table.
_ROMAN = {"m": 1000, "cm": 900, "d": 500, "cd": 400, "c": 100, "xc": 90, "l": 50, "xl": 40, "x": 10}
_ROMAN |= {"ix": 9, "v": 5, "iv": 4, "i": 1}


def parsed(body: bytes, kind: anydoc.Format) -> anydoc.Document:
    try:
        return anydoc.to_document(body, kind)
    except anydoc.EncryptedError:
        raise Unreadable("locked_file") from None
    except anydoc.ResourceLimitError as error:
        if error.limit in ("max_grid_slots", "max_expansion"):
            grids.check_size(grids.MAX_CELLS + 1)
        raise Unreadable("too_complex") from None
    except anydoc.ConvertError:
        raise Unreadable("damaged_file") from None


def flowing_document(source: anydoc.Document, omissions: Iterable[Omission]) -> Document:
    """Write a text that has no fixed pages, with its footnotes at the end."""
    writer = BlockWriter(source)
    blocks = list(writer.blocks(source.blocks))
    for note in source.notes:
        number, content = writer.note_numbers[note.id], joined(writer.blocks(note.blocks), " ")
        if content.text:
            blocks.append(Written(f"[^{number}]: {content.markdown}", f"[{number}] {content.text}"))
    # The title in a file's properties is usually that of the template, or of the file it was copied from.
    title = blocks[0].text if blocks and blocks[0].markdown.startswith("# ") else None
    return document_of([PlacedBlocks(None, blocks)], title=title, omissions=writer.omissions(omissions))


def on_the_line(text: str) -> str:
    """Write what the menders marked as raised or lowered: 10⁵, H₂O."""
    if LEVEL not in text and RAISED not in text and LOWERED not in text:
        return text
    text = _RESUMED.sub(lambda runs: runs[1] + runs[0].replace(runs[1], "").replace(LEVEL, "") + LEVEL, text)
    return _SHIFTED.sub(lambda run: shifted(run[2] or "", is_raised=run[1] == RAISED, is_link=False), text)


def spread(cells: list[list[str]], table: anydoc.Table) -> None:
    """Repeat each short merged cell in the places that it covers, so that every row can be read alone."""
    grid = table.grid
    is_alone = [sum(map(bool, row)) == 1 for row in cells]  # Such a cell is a title or a note.
    for number, (row, slots) in enumerate(zip(cells, grid, strict=True)):
        for column, slot in enumerate(slots):
            if not row[column] and (top := slot.origin_row) is not None and not is_alone[top]:
                text = cells[top][slot.origin_col or 0]
                row[column] = text if len(text) <= _MAX_REPEATED and (top == number or any(row)) else ""


class BlockWriter:
    def __init__(self, source: anydoc.Document, *, repeats_merged: bool = False) -> None:
        self.note_numbers = {note.id: number for number, note in enumerate(source.notes, 1)}
        self._repeats_merged = repeats_merged
        self._left_out: set[str] = set()

    def omissions(self, others: Iterable[Omission]) -> list[Omission]:
        found = [*others, *map(Omission, sorted(self._left_out))]
        return list({each.code: each for each in found}.values())

    def blocks(self, blocks: Sequence[anydoc.Block] | None) -> Iterator[Written]:
        return (written for block in blocks or () for written in self._block(block) if written.text)

    def _block(self, block: anydoc.Block) -> Iterator[Written]:
        kind = block.kind
        if kind == "paragraph":
            yield self._line(block.content or [])
        elif kind == "heading":
            text = restored(" ".join(self._line(block.content or []).text.split()))
            yield Written(f"{'#' * min(block.level or 1, 6)} {escaped(text)}", text)
        elif listed := block.list:
            yield from self._list(listed)
        elif table := block.table:
            yield from self._table(table)
        elif kind == "block_quote":
            quoted = joined(self.blocks(block.blocks))
            yield Written(
                "\n".join(f"> {line}" if line else ">" for line in quoted.markdown.split("\n")), quoted.text
            )
        elif kind == "math":
            yield Written(f"$${block.text}$$", block.text or "")
        elif code := on_the_line(block.text or "").strip("\n"):
            fence = "`" * max((len(run) + 1 for run in re.findall("`{3,}", code)), default=3)
            yield Written(f"{fence}\n{code}\n{fence}", code)

    def _list(self, listed: anydoc.List) -> Iterator[Written]:
        """A label that Markdown lacks, such as 第一條 or (a), starts an ordinary paragraph."""
        items: list[Written] = []
        for number, item in enumerate(listed.items, listed.start):
            label = "" if listed.marker == "bullet" else restored(item.marker_label or _label(listed, number))
            if not (content := list(self.blocks(item.blocks))):
                continue
            if not label or re.fullmatch(r"\d{1,9}[.)]", label, re.A):
                whole, mark = joined(content, "\n"), f"{label or '-'} "
                indented = whole.markdown.replace("\n", "\n" + " " * len(mark))
                is_heading = whole.markdown.startswith("#") and not label
                markdown = whole.markdown if is_heading else mark + indented
                items.append(Written(markdown, f"{label} {whole.text}".lstrip()))
                continue
            yield joined(items, "\n")
            items, first = [], content[0]
            label += "" if label.endswith(("、", "）")) else " "
            marks = heading[0] if (heading := re.match("#+ ", first.markdown)) else ""
            yield Written(marks + escaped(label) + first.markdown[len(marks) :], label + first.text)
            yield from content[1:]
        yield joined(items, "\n")

    def _table(self, table: anydoc.Table) -> Iterator[Written]:
        grid = [[slot.cell for slot in row] for row in table.grid]
        cells = [[list(self.blocks(cell.blocks)) if cell else [] for cell in row] for row in grid]
        filled = [cell for row in cells for cell in row if cell]
        if table.kind == "layout" or len(filled) == 1:  # It is only a frame around its content.
            yield from (block for cell in filled for block in cell)
            return
        width = max(map(len, cells), default=0)
        flat = [[_flattened(cell) for cell in row + [[]] * (width - len(row))] for row in cells]
        texts, markdowns = ([[cell[side] for cell in row] for row in flat] for side in (1, 0))
        if self._repeats_merged:
            spread(texts, table)
            spread(markdowns, table)
        yield grids.table(texts, markdowns)

    def _line(self, inlines: Sequence[anydoc.Inline]) -> Written:
        pieces = [piece for inline in inlines for piece in self._pieces(inline)]
        if any(LEVEL in piece.text for _mark, piece in pieces):  # Emphasis could cut an exponent in two.
            pieces = [(mark.strip("*"), piece) for mark, piece in pieces]
        is_marked = any(mark for mark, _piece in pieces)
        markdown, text = "", ""
        for mark, group in groupby(pieces, lambda piece: piece[0]):
            parts = [piece for _mark, piece in group]
            plain = on_the_line("".join(part.text for part in parts))
            text += plain
            if mark == "ready":
                markdown += "".join(part.markdown for part in parts)
            else:
                markdown += _emphasised(
                    plain,
                    mark,
                    starts_line=not markdown or markdown.isspace() or markdown[-1] == "\n",
                    is_marked=is_marked,
                )
        lines = (filter(None, map(str.strip, side.split("\n"))) for side in (markdown, text))
        return Written("  \n".join(next(lines)), "\n".join(next(lines)))

    def _pieces(self, inline: anydoc.Inline) -> Iterator[tuple[str, Written]]:
        """Yield each piece with its mark of emphasis, or with "ready" if its Markdown is already written."""
        kind, text = inline.kind, inline.text or ""
        if (style := inline.style) and style.strike:
            self._left_out |= {"hidden_text"} if text.strip() else set()
        elif style:
            if (shown := without_private_codes(text)) != text and "\ufffd" in shown:
                self._left_out.add("symbols")
            yield "*" * (2 * style.bold + style.italic), Written("", shown)
        elif kind == "link":
            yield from self._link(inline)
        elif kind == "math":
            yield "ready", Written(f"${text}$", text)
        elif kind == "note_ref" and (number := self.note_numbers.get(inline.note_id or "")):
            yield "ready", Written(f"[^{number}]", f"[{number}]")
        elif kind in ("line_break", "checkbox"):
            yield "", Written("", "\n" if kind == "line_break" else "☒" if inline.checked else "☐")
        elif kind == "image":
            self._left_out.add("pictures")

    def _link(self, link: anydoc.Inline) -> Iterator[tuple[str, Written]]:
        address = link.target.value if link.target else ""
        if not address.lower().startswith(("http://", "https://", "mailto:")):
            yield from (piece for inline in link.content or () for piece in self._pieces(inline))
        elif text := on_the_line(
            "".join(p.text for each in link.content or () for _, p in self._pieces(each))
        ):
            label = re.sub(r"([\\\[\]<*`])", r"\\\1", text.replace("\n", " "))
            target = quote(address, safe="%/:?#@!$&'*+,;=~[]")
            yield "ready", Written(text if text == address == target else f"[{label}]({target})", text)


def _emphasised(text: str, mark: str, *, starts_line: bool, is_marked: bool) -> str:
    if "\n" in text:
        lines = enumerate(text.split("\n"))
        return "\n".join(
            _emphasised(line, mark, starts_line=starts_line or n > 0, is_marked=is_marked)
            for n, line in lines
        )
    if not (mark and (core := _FIRST_TO_LAST_LETTER.search(text))):
        return escaped(
            text.lstrip() if starts_line else text, starts_line=starts_line, has_emphasis=is_marked
        )
    before = escaped(text[: core.start()], starts_line=starts_line, has_emphasis=True)
    inside, after = (escaped(part, has_emphasis=True) for part in (core[0], text[core.end() :]))
    return f"{before}{mark}{inside}{mark}{after}"


def _flattened(blocks: list[Written]) -> Written:
    """A cell is one line, so what has lines of its own, such as a list or another table, is given as text."""
    marked = (escaped(b.text) if "\n" in b.markdown or b.markdown[0] in "#>-" else b.markdown for b in blocks)
    return Written(" ".join(" ".join(marked).split()), " ".join(" ".join(b.text for b in blocks).split()))


def _label(listed: anydoc.List, number: int) -> str:
    written = str(number)
    if listed.marker.endswith("alpha") and 0 < number < 1000:
        written = ascii_lowercase[(number - 1) % 26] * ((number - 1) // 26 + 1)
    elif listed.marker.endswith("roman") and 0 < number < 4000:
        written = ""
        for sign, value in _ROMAN.items():
            written, number = written + sign * (number // value), number % value
    return f"{written.upper() if listed.marker.startswith('upper') else written}."
