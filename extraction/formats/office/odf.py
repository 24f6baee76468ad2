"""This module reads OpenDocument texts, spreadsheets and presentations, without what is hidden."""

import re
from collections.abc import Iterator

from lxml import etree

from extraction.document import Document, Omission, Unreadable
from extraction.formats.grids import check_size
from extraction.formats.office.cell_signs import sign_odf_cells
from extraction.formats.office.numerals import tagged
from extraction.formats.office.package import Element, Package, attribute, remove
from extraction.formats.office.sheets import Sheet, workbook
from extraction.formats.office.slides import MARKER, split_slides
from extraction.formats.office.writing import LEVEL, LOWERED, RAISED, flowing_document, parsed
from extraction.formats.sections import paragraph

_NAMESPACE = "urn:oasis:names:tc:opendocument:xmlns:{}:1.0"
_TEXT = f"{{{_NAMESPACE.format('text')}}}"
_MARKER_FRAME = (
    f'<frame xmlns="{_NAMESPACE.format("drawing")}" xmlns:p="{_NAMESPACE.format("presentation")}" p:class="title">'
    f'<text-box><p xmlns="{_NAMESPACE.format("text")}">{{}}</p></text-box></frame>'
)
_MAX_COLUMNS = 16_384
_MAX_STYLE_DEPTH = 20  # A style may, wrongly, be its own parent.

Looks = dict[str, dict[str, str]]  # The properties of each style, by its name.


def read_odf(body: bytes) -> Document:
    package = Package(body)
    if b"encryption-data" in package.parts.get("META-INF/manifest.xml", b""):
        raise Unreadable("locked_file")
    content = package.required_xml("content.xml")
    check_size(package.parts["content.xml"].count(b"</table:table-cell>"))
    roots = {"content.xml": content} | (
        {} if (styles := package.xml("styles.xml")) is None else {"styles.xml": styles}
    )
    looks = _looks(list(roots.values()))
    sign_odf_cells(content, list(roots.values()))
    sheets = [_sheet(each, looks) for each in content.findall("{*}body/{*}spreadsheet/{*}table")]
    slides = content.findall("{*}body/{*}presentation/{*}page")
    omissions = [
        *map(Omission, sorted(set(_mend(content, looks)))),
        *_outside_the_text(package, styles, bool(sheets or slides)),
    ]
    for number, slide in enumerate(slides, 1):
        slide.insert(0, etree.fromstring(_MARKER_FRAME.format(f"{MARKER}{number}")))
    _tag_numerals(list(roots.values()))
    for name, root in roots.items():
        package.replace(name, root)
    source = parsed(package.packed(), "odt")  # anydoc reads all three kinds alike.
    if sheets:
        return workbook(source, sheets, str, omissions)
    if slides:
        hidden = [n for n, slide in enumerate(slides, 1) if _look(slide, looks).get("visibility") == "hidden"]
        return split_slides(source, hidden, omissions)
    return flowing_document(source, omissions)


def _outside_the_text(package: Package, styles: Element | None, has_places: bool) -> Iterator[Omission]:
    yield from package.picture_omissions()
    # anydoc reads an object that is a formula, but no chart or other document.
    if any(
        name.endswith("/content.xml") and b"MathML" not in xml[:300] for name, xml in package.parts.items()
    ):
        yield Omission("embedded")
    margins = () if styles is None or has_places else styles.iter("{*}header", "{*}footer")
    if any(re.search(r"[^\W\d]", "".join(each.itertext())) for each in margins):
        yield Omission("running_heads")


def _looks(roots: list[Element]) -> Looks:
    styles = {attribute(style, "name"): style for root in reversed(roots) for style in root.iter("{*}style")}
    looks: Looks = {}
    for name, style in styles.items():
        looks[name] = {}
        for _ in range(_MAX_STYLE_DEPTH):
            if style is not None:
                own = {key.rpartition("}")[2]: value for group in style for key, value in group.items()}
                looks[name], style = own | looks[name], styles.get(attribute(style, "parent-style-name"))
        if "Title" in (name, attribute(styles[name], "parent-style-name")):
            looks[name]["is-title"] = "true"
    return looks


def _look(element: Element, looks: Looks) -> dict[str, str]:
    return looks.get(attribute(element, "style-name"), {})


def _mend(content: Element, looks: Looks) -> Iterator[str]:
    """Yield the codes of what is left out."""
    for element in list(content.iter("{*}annotation", "{*}ruby-text", "{*}tracked-changes")):
        remove(element)
        if not element.tag.endswith("changes"):
            yield "comments" if element.tag.endswith("annotation") else "phonetic_guides"
    for number in content.findall("{*}body/{*}presentation//{*}page-number"):
        remove(number)
    styled = content.xpath("//*[@text:style-name or @text:display]", namespaces={"text": _TEXT[1:-1]})
    for element in styled:
        look = _look(element, looks)
        if (
            "none" in (look.get("display"), element.get(f"{_TEXT}display"))
            and element.tag != f"{_TEXT}variable-set"
        ):
            remove(element)
            yield "hidden_text"
        elif element.tag == f"{_TEXT}p" and look.get("is-title"):
            element.tag = f"{_TEXT}h"
            element.set(f"{_TEXT}is-list-header", "true")  # It takes no chapter number.
        elif element.tag == f"{_TEXT}span" and (height := look.get("text-position", "0").split()[0]).strip(
            "0.%"
        ):
            text = "".join(element.itertext())
            if element.find(".//{*}note") is None:
                element[:] = []
                element.text = f"{LOWERED if height.startswith(('sub', '-')) else RAISED}{text}{LEVEL}"
    # anydoc reads the text of a shape in a text, but with no break between its paragraphs.
    for each in content.iterfind("{*}body/{*}text//{*}custom-shape//{*}p"):
        each.tail = " "


def _tag_numerals(roots: list[Element]) -> None:
    styles: dict[tuple[str, str], str] = {}
    for root in roots:
        for level in root.iter(f"{_TEXT}list-level-style-number", f"{_TEXT}outline-level-style"):
            samples = attribute(level, "num-format").split(", ")  # Such as "一, 二, 三, ...".
            style = "".join(samples[:2]) if samples[0] == "壹" else samples[0]
            styles[attribute(level.getparent(), "name"), attribute(level, "level")] = style
            _tag(level, style)
    for item in roots[0].iterfind(f".//{_TEXT}list-item[@{_TEXT}start-value]"):
        lists = [attribute(each, "style-name") for each in item.iterancestors(f"{_TEXT}list")]
        _tag(item, styles.get((next(filter(None, lists), ""), str(len(lists))), ""))


def _tag(element: Element, style: str) -> None:
    if start := tagged(element.get(f"{_TEXT}start-value", "1"), style):
        element.set(f"{_TEXT}start-value", str(start))


def _sheet(table: Element, looks: Looks) -> Sheet:
    sheet = Sheet(attribute(table, "name"))
    if _look(table, looks).get("display") == "false":
        sheet.left_out.add("hidden_sheets")
        remove(table)
        return sheet
    is_hidden: list[bool] = []
    for column in table.iter("{*}table-column"):
        count = min(int(attribute(column, "number-columns-repeated") or 1), _MAX_COLUMNS - len(is_hidden))
        is_hidden += [attribute(column, "visibility") in ("collapse", "filter")] * count
    sheet.hidden_columns = {index for index, flag in enumerate(is_hidden) if flag}
    rows = [
        row for row in table.iter("{*}table-row") if attribute(row, "visibility") in ("collapse", "filter")
    ]
    for row in rows:
        row[:] = []  # The row stays, since a merged cell may span it.
    if rows or sheet.hidden_columns:
        sheet.left_out.add("hidden_cells")
    for note in list(table.iter("{*}annotation", "{*}custom-shape", "{*}text-box")):
        sheet.below.append(paragraph("\n".join("".join(line.itertext()) for line in note.iter(f"{_TEXT}p"))))
        remove(note)
    return sheet
