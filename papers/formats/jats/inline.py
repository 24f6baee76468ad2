import re
from collections.abc import Callable, Mapping

from extraction.content.inline import Line, line_of
from extraction.content.outline import BOLD, CODE, FORMULA, ITALIC, STRUCK, Run
from extraction.content.scripts import own_form
from papers.formats.jats.formulas import tex_of
from papers.formats.jats.names import NAMES, name_of
from papers.formats.jats.tree import Element, attribute, raw_text
from retrieval.visible import visible

GRAPHICS = frozenset({"graphic", "inline-graphic"})
UNREAD = frozenset({"object-id", "alt-text", "index-term", "sec-meta", "permissions", "rp", "rt", "target"})

_MARKS = {"italic": ITALIC, "bold": BOLD, "monospace": CODE, "code": CODE, "strike": STRUCK}
_FORMULAS = frozenset({"inline-formula", "disp-formula", "math", "tex-math"})
_APART = frozenset(
    {"p", "break", "title", "label", "list-item", "def-item", "term", "def", "td", "th", "sec"}
)
_NOTES = ("fn", "author-notes", "aff", "corresp")
_PICTURE = "\ufffc"  # Holds a picture's place while the text around it is escaped.
_SCRIPTS = {"sup": "^", "sub": "_"}
_READS_ON_THE_LINE = re.compile(r"st|nd|rd|th|[*∗†‡§¶#®™©°′″'’,.\s]*|\[.*\]")
_CITED_NUMBERS = re.compile(r"\d{1,3}(?:[\s,，;–−-]+\d{1,3})*[\s,]*")
_IN_BRACKETS = re.compile(r"[\[(（［【〔][^\])）］】〕]*$")


class InlineText:
    """This gathers runs of text. `picture` gives a graphic's Markdown, and `labels` the label of what each id names."""

    def __init__(
        self, picture: Callable[[Element], str] | None = None, labels: Mapping[str, str] | None = None
    ) -> None:
        self._picture, self._labels = picture, labels or {}
        self._runs: list[Run] = []
        self._pictures: list[str] = []

    def line(self, *, emphasis: bool = True, starts_line: bool = True) -> Line:
        line = line_of(self._runs, "about:blank", emphasis=emphasis, starts_line=starts_line, clean=_shown)
        pictures = iter(self._pictures)
        return Line(re.sub(_PICTURE, lambda _: next(pictures, ""), line.markdown), line.text)

    def add_text(self, text: str | None, marks: int = 0, href: str | None = None) -> None:
        if text:
            self._runs.append((text.replace(_PICTURE, ""), marks, href))

    def add_content(self, element: Element, marks: int = 0, href: str | None = None) -> None:
        self.add_text(element.text, marks, href)
        for child in element:
            self.add(child, marks, href)
            self.add_text(child.tail, marks, href)

    def add(self, element: Element, marks: int = 0, href: str | None = None) -> None:
        tag = element.tag
        if tag in _FORMULAS:
            self._add_formula(element)
        elif tag in GRAPHICS or tag == "alternatives":
            self._add_best(element, marks)
        elif tag in _SCRIPTS:
            self._add_script(element, href)
        elif tag == "xref":
            self._add_pointer(element, marks)
        elif tag in ("ext-link", "uri"):
            self._add_link(element, marks)
        elif tag in NAMES:
            self.add_text(name_of(element), marks, href)
        elif tag not in UNREAD:
            gap = " " * (tag in _APART)
            self.add_text(gap)
            self.add_content(element, marks | _MARKS.get(tag, 0), href)
            self.add_text(gap)

    def _add_formula(self, formula: Element) -> None:
        if tex := tex_of(formula):
            self.add_text(tex, FORMULA)
        elif formula.tag.endswith("formula"):
            self.add_content(formula)

    def _add_best(self, element: Element, marks: int) -> None:
        """Of several forms of one thing, text is better than a picture."""
        forms = [element] if element.tag in GRAPHICS else list(element)
        if worded := [form for form in forms if form.tag not in GRAPHICS and raw_text(form)]:
            self.add(worded[0], marks)
        elif self._picture and (link := next(filter(None, map(self._picture, forms)), "")):
            self._pictures.append(link)
            self._runs.append((_PICTURE, 0, None))
        elif self._picture and forms:
            is_formula = element.getparent().tag in _FORMULAS
            self.add_text(raw_text(element.find(".//alt-text")) or ("[formula]" if is_formula else "[image]"))

    def _add_script(self, element: Element, href: str | None) -> None:
        if element.find(".//xref[@ref-type='bibr']") is not None:
            self._add_citation(self._pointed(element))
            return
        inner = InlineText(labels=self._labels)
        inner.add_content(element)
        raw, text = "".join(element.itertext()), inner.line().text
        is_followed = bool(re.match("[A-Za-z0-9]", element.tail or "")) and not raw[-1:].isspace()
        self.add_text(_script(element.tag, text, is_followed) + " " * raw[-1:].isspace(), 0, href)

    def _add_pointer(self, xref: Element, marks: int) -> None:
        if xref.get("ref-type") == "bibr" and _CITED_NUMBERS.fullmatch(text := self._pointed(xref)):
            self._add_citation(text)
        elif xref.get("ref-type") in ("fn", "table-fn") and not len(xref):
            self.add_text(_script("sup", self._pointed(xref), is_followed=False))
        elif raw_text(xref) or len(xref):
            self.add_content(xref, marks)
        else:
            self.add_text(self._pointed(xref), marks)

    def _pointed(self, element: Element) -> str:
        """An empty pointer is left for the publisher's site to fill in."""
        if element.tag == "xref" and not raw_text(element):
            return ",".join(filter(None, map(self._labels.get, element.get("rid", "").split())))
        return (element.text or "") + "".join(self._pointed(child) + (child.tail or "") for child in element)

    def _add_citation(self, text: str) -> None:
        """A citation goes in brackets, so that it is not read as a power or as part of a number."""
        before = "".join(run[0][-80:] for run in self._runs[-30:])
        is_enclosed = _IN_BRACKETS.search(before[-80:]) and not before[-1].isalnum()
        is_enclosed = is_enclosed or text.strip().startswith(("[", "(", "［", "（"))
        self.add_text(text if is_enclosed or not text.strip() else f"[{text.strip()}]")

    def _add_link(self, link: Element, marks: int) -> None:
        address, text = attribute(link, "href"), raw_text(link)
        if not text:
            self.add_text(address, marks)
        else:
            self.add_content(link, marks, None if text.rstrip("/.") in address else address or None)


def escaped(text: str) -> str:
    """Escape the text for use within a line of Markdown."""
    return line_of([(text, 0, None)], "", starts_line=False).markdown


def plain(element: Element | None) -> str:
    """Return the text for metadata, which has no use for footnotes or their marks."""
    phrase = InlineText()
    if element is not None:
        phrase.add_text(element.text)
        for child in element:
            if not _is_note(child):
                phrase.add(child)
            phrase.add_text(child.tail)
    return phrase.line().text


def _is_note(element: Element) -> bool:
    if element.tag == "sup":
        return any(map(_is_note, element))
    return bool(element.tag == "fn" or (element.tag == "xref" and element.get("ref-type") in _NOTES))


def _script(tag: str, text: str, is_followed: bool) -> str:
    sign = _SCRIPTS[tag]
    # An n stays a letter, as the others do. Respelling it would change the doc_id of texts already imported.
    if "n" not in text and (own := own_form(text, sign)):
        return own
    if not text or (tag == "sup" and _READS_ON_THE_LINE.fullmatch(text)):
        return text
    return sign + text if text.isalnum() and not is_followed else f"{sign}{{{text}}}"


def _shown(text: str) -> str:
    return _PICTURE.join(map(visible, text.split(_PICTURE)))
