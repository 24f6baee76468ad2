import re
from collections.abc import Callable, Iterator

from extraction.content.inline import Line
from extraction.content.outline import DISPLAYED, FORMULA
from papers.formats.jats.formulas import tex_of
from papers.formats.jats.images import FolderGallery, image_link
from papers.formats.jats.inline import GRAPHICS, UNREAD, InlineText, escaped, plain
from papers.formats.jats.labels import HEADINGS, closed, labels_in, usual_heading
from papers.formats.jats.references import CITATIONS, add_citation
from papers.formats.jats.tables import table_markdown
from papers.formats.jats.tree import Element, attribute, raw_text
from retrieval.passages import sentence_spans
from retrieval.visible import visible

Blocks = Iterator[str]

_SECTIONS = (*HEADINGS, "sec", "app-group", "notes", "bio", "back", "def-list")
_FLOATS = (
    "fig",
    "fig-group",
    "table-wrap",
    "table-wrap-group",
    "chem-struct-wrap",
    "supplementary-material",
    "media",
)
_GROUPS = ("p", "caption", "table-wrap-foot", "disp-formula-group", "attrib", "verse-line", "speech", "note")
_HEAD = ("label", "title")
_MAX_DESCRIPTION = 300
_MIN_DESCRIPTION = 40  # Characters, which takes it past a label such as "Figure 1."


class Writer:
    def __init__(self, article: Element, gallery: FolderGallery, language: str) -> None:
        self._gallery, self._language, self._labels = gallery, language, labels_in(article)
        self._writers: dict[str, Callable[[Element, int], Blocks]] = {
            **dict.fromkeys(_SECTIONS, self._section),
            **dict.fromkeys(_GROUPS, self._flow),
            **dict.fromkeys(_FLOATS, self._float),
            **dict.fromkeys(("disp-quote", "boxed-text", "verse-group"), self._quote),
            **dict.fromkeys(("fn", "statement"), self._labelled),
            **dict.fromkeys(("preformat", "code"), self._code),
            **dict.fromkeys(("table", "array"), self._table),
            "graphic": self._graphic,
            "list": self._list,
            "def-item": self._definition,
            "disp-formula": self._formula,
            "ref": self._reference,
            **dict.fromkeys(("element-citation", "nlm-citation"), self._citation),
        }

    def blocks(self, element: Element, depth: int = 2) -> Blocks:
        return filter(None, self._writers.get(element.tag, self._flow)(element, depth))

    def _phrase(self) -> InlineText:
        return InlineText(self._picture, self._labels)

    def _line(self, *elements: Element | None, emphasis: bool = False, starts_line: bool = False) -> Line:
        phrase = self._phrase()
        for element in elements:
            if element is not None:
                phrase.add_content(element)
                phrase.add_text(" ")
        return phrase.line(emphasis=emphasis, starts_line=starts_line)

    def _picture(self, graphic: Element, description: str = "") -> str:
        name = self._gallery.add_reference(attribute(graphic, "href")) if graphic.tag in GRAPHICS else ""
        is_formula = name and any(around.tag.endswith("formula") for around in graphic.iterancestors())
        return name and image_link(description or ("Formula" if is_formula else "Figure"), name)

    def _flow(self, element: Element, depth: int, skipped: tuple[str, ...] = ()) -> Blocks:
        """Render any mixture of text and blocks. A figure or a footnote waits for the end of its paragraph."""
        phrase, waiting = self._phrase(), []
        phrase.add_text(element.text)
        for child in element:
            if child.tag in skipped or child.tag in UNREAD:
                pass
            elif element.tag == "p" and child.tag in (*_FLOATS, "boxed-text", "fn"):
                waiting.append(child)
            elif self._is_block(child):
                yield phrase.line().markdown
                yield from self.blocks(child, depth)
                phrase = self._phrase()
            else:
                phrase.add(child)
            phrase.add_text(child.tail)
        yield phrase.line().markdown
        for child in waiting:
            yield from self.blocks(child, depth)

    def _is_block(self, element: Element) -> bool:
        if element.tag == "code" and element.getparent().tag == "p":
            return "\n" in "".join(element.itertext()).strip()
        if element.tag in self._writers:
            return True
        return element.tag != "alternatives" and any(child.tag in ("p", "sec", "list") for child in element)

    def _section(self, section: Element, depth: int) -> Blocks:
        title = self._line(*map(section.find, _HEAD)).markdown
        heading = title or usual_heading(section, self._language)
        is_under = bool(heading) and section.tag != "body"
        content = list(filter(None, self._flow(section, depth + is_under, _HEAD)))
        if section.tag == "body" and (
            section.find("../front/*/abstract") is None or "".join(content[:1])[:1] == "#"
        ):
            heading = ""  # It is needed only to end the abstract.
        if heading and (content or title):
            yield f"{'#' * min(depth, 6)} {heading}"
        yield from content

    def _title(self, element: Element) -> str:
        """Return the label and the title, in bold."""
        label, title = (self._line(*element.xpath(path)) for path in ("label", "title|caption/title"))
        has_caption = bool(title.text or raw_text(element.find("caption")))
        text = f"{closed(label.markdown) if has_caption else label.markdown} {title.markdown}".strip()
        return f"**{text}**" if text and "*" not in text[0] + text[-1] and text[-1] != "\\" else text

    def _captioned(self, element: Element, depth: int) -> Blocks:
        legend = [
            text for one in element.findall("caption") for text in self._flow(one, depth, _HEAD) if text
        ]
        if (title := self._title(element)) and legend and element.find("caption/title") is None:
            title = f"{title} {legend.pop(0)}"
        yield title
        yield from legend

    def _float(self, element: Element, depth: int) -> Blocks:
        has_table = element.tag == "table-wrap" and bool(
            element.xpath("alternatives/table//tr|alternatives/table//row|table|array")
        )
        forms = [] if has_table else [list(one) if one.tag == "alternatives" else [one] for one in element]
        description = self._description(element)
        for graphics in forms:
            yield next(filter(None, (self._picture(graphic, description) for graphic in graphics)), "")
        yield from self._captioned(element, depth)
        for form in element.xpath("alternatives/*[not(self::graphic or self::media)][normalize-space()][1]"):
            yield from self.blocks(form, depth)
        for graphic in element.xpath("graphic[caption]"):
            yield from self._captioned(graphic, depth)
        yield from self._flow(element, depth, (*_HEAD, "caption", "graphic", "alternatives"))

    def _description(self, element: Element) -> str:
        """Return the caption's opening. The whole caption follows the picture."""
        text = f"{closed(plain(element.find('label')))} {plain(element.find('caption/*'))}".strip()
        text = text or raw_text(element.find(".//alt-text"))
        text = text[:_MAX_DESCRIPTION]
        ends = (end for _start, end in sentence_spans(text, len(text.encode())) if end > _MIN_DESCRIPTION)
        return escaped(text[: next(ends, None)])

    def _graphic(self, graphic: Element, depth: int) -> Blocks:
        yield self._picture(graphic, self._description(graphic))
        yield from self._captioned(graphic, depth)

    def _table(self, table: Element, depth: int) -> Blocks:
        yield self._title(table)
        yield from self._flow(table, depth, (*_HEAD, "tr", "thead", "tbody", "tfoot", "tgroup"))
        yield table_markdown(table, lambda cell: self._line(cell, emphasis=cell.tag != "th"))

    def _quote(self, element: Element, depth: int) -> Blocks:
        blocks = [*self._captioned(element, depth), *self._flow(element, depth + 1, (*_HEAD, "caption"))]
        text = "\n\n".join(filter(None, blocks))
        yield text and "\n".join(f"> {line}".rstrip() for line in text.split("\n"))

    def _labelled(self, element: Element, depth: int) -> Blocks:
        head = self._title(element) if element.tag == "statement" else self._mark(element)
        first, *rest = list(filter(None, self._flow(element, depth, _HEAD))) or [""]
        yield f"{head} {first}".strip()
        yield from rest

    def _mark(self, element: Element) -> str:
        return self._line(*map(element.find, _HEAD), starts_line=True).markdown

    def _list(self, element: Element, depth: int) -> Blocks:
        yield self._title(element)
        yield from self._flow(element, depth, (*_HEAD, "list-item"))
        is_ordered = element.get("list-type", "").startswith(("order", "alpha", "roman"))
        items = [
            self._item(item, f"{number}. " if is_ordered else "- ", depth)
            for number, item in enumerate(element.findall("list-item"), 1)
        ]
        yield "\n".join(filter(None, items))

    def _item(self, item: Element, marker: str, depth: int) -> str:
        text = "\n\n".join(filter(None, self._flow(item, depth, ("label",))))
        label = self._line(item.find("label"), starts_line=True)
        if label.text.strip("().") != marker.strip(". ") and any(map(str.isalnum, label.text)):
            marker, text = "- ", f"{label.markdown} {text}"
        return text and marker + re.sub(r"\n(?=.)", "\n" + " " * len(marker), text)

    def _definition(self, item: Element, depth: int) -> Blocks:
        term = self._line(*item.xpath("label|term"), starts_line=True).markdown
        yield "- " + ": ".join(filter(None, (term, self._line(*item.findall("def"), emphasis=True).markdown)))

    def _formula(self, formula: Element, depth: int) -> Blocks:
        phrase = self._phrase()
        phrase.add_text(tex := tex_of(formula), FORMULA | DISPLAYED)
        if not tex:
            phrase.add_text(formula.text)
            for child in formula:
                if child.tag != "label":
                    phrase.add(child)
                phrase.add_text(child.tail)
        label = plain(formula.find("label"))
        phrase.add_text(label and (f" ({label})" if label[0].isdigit() else f" {label}"))
        yield phrase.line().markdown

    def _code(self, element: Element, depth: int) -> Blocks:
        code = visible("".join(element.itertext())).rstrip().lstrip("\n")
        fence = "`" * max(3, max(map(len, re.findall("`+", code)), default=0) + 1)
        language = re.sub(r"[^\w+#-]", "", element.get("language", "")).lower()
        yield code and f"{fence}{language}\n{code}\n{fence}"

    def _citation(self, citation: Element, depth: int) -> Blocks:
        add_citation(phrase := self._phrase(), citation)
        yield phrase.line().markdown

    def _reference(self, reference: Element, depth: int) -> Blocks:
        phrase = self._phrase()
        label = self._labels.get(reference.get("id"), "") or plain(reference.find("label"))
        phrase.add_text(f"[{label.strip('[]().')}] " if label else "")
        for child in reference:
            forms = list(child) if child.tag == "citation-alternatives" else [child]
            for form in forms:
                if form.tag in CITATIONS:
                    add_citation(phrase, form)
                elif form.tag != "label":
                    phrase.add(form)
                phrase.add_text(" ")
        yield phrase.line().markdown
