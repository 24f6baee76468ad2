"""This module reads .docx. Alone, anydoc would show hidden text, flatten 10⁵ to 105, and drop ticks and annotated
characters.
"""

import re
from collections.abc import Iterator

from extraction.document import Document, Omission
from extraction.formats.office import symbols
from extraction.formats.office.charts import format_cached_values
from extraction.formats.office.numerals import tagged
from extraction.formats.office.package import Element, Package, attribute, remove, text_of
from extraction.formats.office.writing import LEVEL, LOWERED, RAISED, flowing_document, parsed

_OFF = ("0", "false", "off")
_SHIFTS = {"superscript": RAISED, "subscript": LOWERED}
_MAX_STYLE_DEPTH = 20  # A style may, wrongly, be based on itself.
# Word stores a phonetic guide or an enclosed character as a field that overstrikes it: EQ \o\ad(\s\up 9(ㄊㄞˊ),臺).
_OVERSTRUCK = re.compile(r"\s*EQ\b.*\\o.*[,;]([^,;()]+)\)\s*", re.I | re.S)

Properties = dict[str, str]


def read_docx(body: bytes) -> Document:
    package = Package(body)
    main = package.main_part("word/document.xml")
    notes = [name for kind in ("footnotes", "endnotes") for name in package.related(main, kind).values()]
    format_cached_values(package)
    mender = _Mender(package, main)
    for name in (main, *filter(package.parts.__contains__, notes)):
        root = package.required_xml(name)
        mender.mend(root)
        package.replace(name, root)
    omissions = [*map(Omission, sorted(mender.left_out)), *_outside_the_text(package, main)]
    return flowing_document(parsed(package.packed(), "docx"), [*omissions, *package.picture_omissions()])


def _outside_the_text(package: Package, main: str) -> Iterator[Omission]:
    for code, kinds in {"comments": ["comments"], "running_heads": ["header", "footer"]}.items():
        names = (name for kind in kinds for name in package.related(main, kind).values())
        if any(re.search(r"[^\W\d]", text_of(package.xml(name))) for name in names):
            yield Omission(code)


class _Mender:
    def __init__(self, package: Package, main: str) -> None:
        self.left_out: set[str] = set()
        styles = package.xml(next(iter(package.related(main, "styles").values()), "word/styles.xml"))
        self._styles = {} if styles is None else {each.get(_named(each, "styleId")): each for each in styles}
        self._inherited: dict[str, Properties] = {}
        self._same_list: dict[str, str] = {}
        name = next(iter(package.related(main, "numbering").values()), "word/numbering.xml")
        if (numbering := package.xml(name)) is not None:
            self._same_list = _mend_numbering(numbering)
            package.replace(name, numbering)

    def mend(self, root: Element) -> None:
        w = _named(root, "")
        for guide in list(root.iter(f"{w}ruby")):
            self.left_out.add("phonetic_guides")
            _become_text(guide, text_of(guide.find(f"{w}rubyBase")))
        for element in list(
            root.iter(f"{w}sym", f"{w}noBreakHyphen", f"{w}numId", f"{w}sdt", f"{w}customXml")
        ):
            self._mend_element(element, element.tag.removeprefix(w))
        for deleted in root.findall(f".//{w}trPr/{w}del"):
            remove(deleted.getparent().getparent())
        self._mend_fields(root, w)
        for paragraph in list(root.iter(f"{w}p")):
            self._mend_paragraph(paragraph, w)
        if next(root.iter("{*}OLEObject", f"{w}altChunk"), None) is not None:
            self.left_out.add("embedded")

    def _mend_element(self, element: Element, name: str) -> None:
        if name == "sym":
            code = re.fullmatch("[0-9a-fA-F]{1,4}", attribute(element, "char"))
            sign = chr(int(code[0], 16)) if code else ""
            font = attribute(element, "font")
            _become_text(element, self._symbols(sign, font) if symbols.is_symbol_font(font) else sign)
        elif name == "noBreakHyphen":
            _become_text(element, "-")
        elif name == "numId":
            number = attribute(element, "val")
            element.set(_named(element, "val"), self._same_list.get(number, number))
        else:  # anydoc passes over the rows of a table that a content control wraps.
            for row in [*element.findall("{*}sdtContent/{*}tr"), *element.findall("{*}tr")]:
                next(
                    each for each in row.iterancestors() if each.getparent().tag.endswith("}tbl")
                ).addprevious(row)

    def _mend_fields(self, root: Element, w: str) -> None:
        """These fields show something although they store no result."""
        code = ""
        for element in list(root.iter(f"{w}fldChar", f"{w}instrText")):
            if element.tag == f"{w}instrText":
                code += element.text or ""
            elif attribute(element, "fldCharType") == "begin":
                code = ""
                element.addprevious(_text(element, _form_value(element)))
            elif overstruck := _OVERSTRUCK.fullmatch(code[:500]):
                code = ""
                self.left_out.add("phonetic_guides")
                element.addnext(_text(element, overstruck[1]))

    def _mend_paragraph(self, paragraph: Element, w: str) -> None:
        outer = self._of_style(attribute(paragraph.find(f"{w}pPr/{w}pStyle"), "val"))
        was_hidden = False
        for run in list(paragraph.iter(f"{w}r")):
            if not (texts := run.findall(f"{w}t")) or next(run.iterancestors(f"{w}p")) is not paragraph:
                continue
            own = _properties(run.find(f"{w}rPr"))
            look = outer | self._of_style(own.get("rStyle", "")) | own
            if is_hidden := any(look.get(name, "0") not in _OFF for name in ("vanish", "dstrike")):
                was_hidden = True
                self.left_out.add("hidden_text")
            for text in texts:
                text.text = "" if is_hidden else self._shown(text.text or "", look)
        # A hidden item takes no number.
        if was_hidden and not text_of(paragraph) and paragraph.find(f"{w}pPr/{w}rPr/{w}vanish") is not None:
            remove(paragraph)

    def _shown(self, text: str, look: Properties) -> str:
        if symbols.is_symbol_font(font := look.get("rFonts", "")):
            text = self._symbols(text, font)
        shift = _SHIFTS.get(look.get("vertAlign", ""))
        return f"{shift}{text}{LEVEL}" if shift else text

    def _symbols(self, text: str, font: str) -> str:
        if "\ufffd" in (shown := symbols.shown(text, font)):
            self.left_out.add("symbols")
        return shown

    def _of_style(self, name: str) -> Properties:
        if name not in self._inherited:
            look: Properties = {}
            style = self._styles.get(name)
            for _ in range(_MAX_STYLE_DEPTH):
                if style is not None:
                    look = _properties(style.find("{*}rPr")) | look
                    style = self._styles.get(attribute(style.find("{*}basedOn"), "val"))
            self._inherited[name] = look
        return self._inherited[name]


def _mend_numbering(root: Element) -> dict[str, str]:
    """Tag the numerals, and return for each list the one whose count it shares. anydoc counts each apart."""
    styles: dict[tuple[str, str], str] = {}
    for level in root.iter("{*}lvl"):
        style = attribute(level.find(".//{*}numFmt"), "val")
        styles[attribute(level.getparent(), "abstractNumId"), attribute(level, "ilvl")] = style
        if level.find("{*}start") is None:
            level.insert(0, level.makeelement(_named(level, "start"), {_named(level, "val"): "1"}))
        _tag(level.find("{*}start"), style)
    first: dict[str, str] = {}
    same = {}
    for each in root.iterfind("{*}num"):
        definition, number = attribute(each.find("{*}abstractNumId"), "val"), attribute(each, "numId")
        for override in each.iterfind("{*}lvlOverride"):
            style = attribute(override.find(".//{*}numFmt"), "val")
            _tag(
                override.find("{*}startOverride"),
                style or styles.get((definition, attribute(override, "ilvl")), ""),
            )
        if each.find("{*}lvlOverride") is None:
            same[number] = first.setdefault(definition, number)
    return same


def _tag(start: Element | None, style: str) -> None:
    if start is not None and (number := tagged(attribute(start, "val"), style)):
        start.set(_named(start, "val"), str(number))


def _form_value(field: Element) -> str:
    """Return what an old form's tick box or drop-down list shows."""
    if (box := field.find(".//{*}checkBox")) is not None:
        state = _properties(box)
        return "☐" if state.get("checked", state.get("default", "0")) in _OFF else "☒"
    entries = dict(enumerate(attribute(entry, "val") for entry in field.iterfind(".//{*}listEntry")))
    chosen = attribute(field.find(".//{*}result"), "val")
    return entries.get(int(chosen) if chosen.isdecimal() else 0, "")


def _properties(element: Element | None) -> Properties:
    children = () if element is None else element.iterchildren("{*}*")
    return {
        each.tag.rpartition("}")[2]: attribute(each, "val") or attribute(each, "ascii") for each in children
    }


def _named(element: Element, name: str) -> str:
    """Return the name in the element's own namespace."""
    return f"{str(element.tag).rpartition('}')[0]}}}{name}"


def _text(beside: Element, content: str) -> Element:
    text = beside.makeelement(_named(beside, "t"))
    text.text = content
    return text


def _become_text(element: Element, content: str) -> None:
    element.getparent().replace(element, _text(element, content))
