"""Finds what anydoc would give from an .xlsx file although it is struck out, or belongs to a hidden cell."""

import re
from copy import deepcopy

from extraction.formats.office.package import Element, Package, attribute, remove

_HIDDEN = re.compile(rb"""<(?:\w+:)?(?:row|col) [^<>]*hidden=["'](?:1|true)[^<>]*""")
_EXTENT = re.compile(rb"""\s(r|min|max)=["'](\d{1,7})""")
_REFERENCE = re.compile(r"([A-Z]{1,3})(\d{1,7})")


class HiddenCells:
    """A sheet is too large to be worth parsing twice, so it is only searched."""

    def __init__(self, sheet: bytes) -> None:
        tags = _HIDDEN.findall(sheet) if b"hidden=" in sheet else []
        extents = [{name: int(number) for name, number in _EXTENT.findall(tag)} for tag in tags]
        self.exist = bool(tags)
        self._rows = {each.get(b"r") for each in extents}
        self._columns = [range(each[b"min"], each.get(b"max", 0) + 1) for each in extents if b"min" in each]

    def include(self, reference: str) -> bool:
        if not (cell := _REFERENCE.fullmatch(reference)):
            return False
        column = sum((ord(letter) - 64) * 26**place for place, letter in enumerate(reversed(cell[1])))
        return int(cell[2]) in self._rows or any(column in hidden for hidden in self._columns)


def remove_struck_text(package: Package, main: str, sheets: list[str]) -> bool:
    """Return whether there was any. A cell's font holds for those of its runs that have none of their own."""
    styles = package.xml(next(iter(package.related(main, "styles").values()), "xl/styles.xml"))
    struck, shared = _struck_styles(styles), next(iter(package.related(main, "sharedStrings").values()), "")
    in_struck_style = re.compile(rf"""\ss=["'](?:{"|".join(struck)})["'][^<>]*(?<!/)>""".encode())
    strings: list[Element] = []
    found = False
    for name in (*sheets, shared):
        content = package.parts.get(name, b"")
        if not (b"strike" in content or (struck and in_struck_style.search(content))):
            continue
        if (root := package.xml(name)) is None:  # A hidden sheet may be damaged.
            continue
        for cell in [cell for cell in root.iter("{*}c") if cell.get("s") in struck and len(cell)]:
            if cell.get("t") == "s":
                strings = strings or package.required_xml(shared).findall("{*}si")
            _keep_runs_with_own_font(cell, strings)
            found = True
        for run in [run for run in root.iter("{*}r") if _is_struck(run.find("{*}rPr"))]:
            remove(run)
            found = True
        package.replace(name, root)
    return found


def _struck_styles(styles: Element | None) -> set[str]:
    if styles is None:
        return set()
    fonts = {str(index) for index, font in enumerate(styles.iterfind("{*}fonts/{*}font")) if _is_struck(font)}
    formats = enumerate(styles.iterfind("{*}cellXfs/{*}xf"))
    return {str(index) for index, each in formats if each.get("fontId") in fonts}


def _is_struck(font: Element | None) -> bool:
    mark = None if font is None else font.find("{*}strike")
    return mark is not None and attribute(mark, "val") not in ("0", "false")


def _keep_runs_with_own_font(cell: Element, strings: list[Element]) -> None:
    index = cell.findtext("{*}v") or ""
    is_shared = cell.get("t") == "s" and index.isdecimal() and int(index) < len(strings)
    runs = (strings[int(index)] if is_shared else cell).iter("{*}r")
    text = cell.makeelement(f"{cell.tag.removesuffix('c')}is")
    text.extend([deepcopy(run) for run in runs if run.find("{*}rPr") is not None])
    cell[:] = [text]
    cell.set("t", "inlineStr")
