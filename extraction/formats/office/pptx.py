"""This module reads .pptx slide by slide, without what is hidden."""

from lxml import etree

from extraction.document import Document, Omission, Unreadable
from extraction.formats.office.charts import format_cached_values
from extraction.formats.office.package import Element, Package, link_id, remove
from extraction.formats.office.slides import MARKER, split_slides
from extraction.formats.office.writing import LEVEL, LOWERED, RAISED, parsed

_MARKER_SHAPE = """<sp xmlns="{}"><txBody><p xmlns="http://schemas.openxmlformats.org/drawingml/2006/main">
<pPr><buNone/></pPr><r><t>{}</t></r></p></txBody></sp>"""


def read_pptx(body: bytes) -> Document:
    package = Package(body)
    main = package.main_part("ppt/presentation.xml")
    parts = package.related(main, "slide")
    format_cached_values(package)
    hidden, damaged, left_out = [], [], set[str]()
    if not (entries := package.required_xml(main).findall("{*}sldIdLst/{*}sldId")):
        raise Unreadable("no_content")
    for number, entry in enumerate(entries, 1):
        slide = package.xml(name := parts.get(link_id(entry), ""))
        if slide is None or (shapes := slide.find("{*}cSld/{*}spTree")) is None:
            damaged.append(str(number))
            package.parts.pop(name, None)
            continue
        if slide.get("show") in ("0", "false"):
            hidden.append(number)
        left_out |= _mend(slide) | ({"comments"} if package.related(name, "comments") else set())
        for notes in package.related(name, "notesSlide").values():
            if (root := package.xml(notes)) is not None:
                left_out |= _mend(root)
                package.replace(notes, root)
        marker = etree.fromstring(_MARKER_SHAPE.format(etree.QName(shapes).namespace, f"{MARKER}{number}"))
        shapes.insert(0, marker)
        package.replace(name, slide)
    omissions = [*map(Omission, sorted(left_out)), *package.picture_omissions()]
    if damaged:
        omissions.append(Omission("damaged_parts", {"names": ", ".join(damaged)}))
    return split_slides(parsed(package.packed(), "pptx"), hidden, omissions)


def _mend(slide: Element) -> set[str]:
    """Return the codes of what is left out."""
    left_out = {"embedded"} if slide.find(".//{*}oleObj") is not None else set()
    for shape in slide.findall(".//{*}cNvPr[@hidden]"):
        if shape.get("hidden") in ("1", "true"):
            left_out.add("hidden_text")
            remove(shape.getparent().getparent())
    for look in slide.iterfind(".//{*}r/{*}rPr[@baseline]"):
        height, text = look.get("baseline"), look.getparent().find("{*}t")
        if height.strip("-0.%") and text is not None:
            text.text = f"{LOWERED if height.startswith('-') else RAISED}{text.text or ''}{LEVEL}"
    return left_out
