import re
from collections.abc import Iterator
from itertools import takewhile

from extraction.formats.pdf.columns import PrintedLine, rows_of
from extraction.formats.pdf.glyphs import Run
from extraction.formats.pdf.paragraphs import Paragraph
from papers.formats.jats.references import doi_in, ids_in
from papers.formats.pdf.sections import REFERENCES

ARXIV_STAMP = re.compile(r"(arXiv:\S+v\d+) +(?:\[[\w.-]+\] +)?\d\d? [A-Z][a-z]{2} (\d{4})")

_LABELLED = re.compile(
    r"\W*(?:(?:article|research|digital object identifier)\W*)?(?:doi|https?://(?:dx\.)?doi\.org)", re.I
)
_IMPRINT = re.compile(
    r"©|\bISSN|^(?:citation|cite (?:this|as)|to (?:cite|link to) this|how to cite|please cite)|preprint doi"
    r"|^ACM Reference|^Permission to make|文章编号|文献标[识志]码|中图分类号|引用(?:本文|格式)",
    re.I,
)
_OPEN_END = re.compile(r"(?:doi\.org/|doi:? ?|\b(?=10\.\d{4}))(?:10\.?\S*)?$", re.I)
_REST = re.compile(r"(?!https?:|\[?\d{1,3}[.\]](?: |$)|www\.)\S*[\d/]|[a-z]+\.?$")


def own_doi(declared: str, paragraphs: list[Paragraph], pages: list[list[Run]]) -> str:
    """A wrong DOI would merge two papers, so one that the text only mentions is passed over."""
    if doi := doi_in(declared):
        return doi
    opening = list(
        takewhile(lambda part: part.pieces[0][0] == 0 and not REFERENCES.fullmatch(part.text), paragraphs)
    )
    stated = {doi_in(_unbroken(part.lines)) for part in opening if _is_imprint(part.text)} - {""}
    running = set.intersection(*map(_in_margins, pages[:2])) if len(pages) > 1 else set()
    found = running or stated or _in_head(pages[0])
    return found.pop() if len(found) == 1 else ""


def _is_imprint(text: str) -> bool:
    return bool(_LABELLED.match(text) or (len(text) < 900 and _IMPRINT.search(text)))


def _in_margins(runs: list[Run]) -> set[str]:
    rows = rows_of(runs)
    return {doi_in(run.text) for row in rows[:2] + rows[-2:] for run in row if run.in_margin} - {""}


def _in_head(runs: list[Run]) -> set[str]:
    """Return the DOIs that stand above the title."""
    title = max(runs, key=lambda run: run.size * (len(run.text) > 8), default=None)
    return {doi_in(run.text) for run in runs if title and run.in_margin and run.y < title.y - title.size} - {
        ""
    }


def cited_ids(paragraphs: list[Paragraph]) -> Iterator[str]:
    start = next(
        (index for index, part in enumerate(paragraphs) if REFERENCES.fullmatch(part.text)), len(paragraphs)
    )
    return ids_in(_unbroken([line for part in paragraphs[start:] for line in part.lines]))


def _unbroken(lines: list[PrintedLine]) -> str:
    """Join the lines so that each DOI is whole, wherever the end of a line fell in it."""
    texts = [""]
    for line in lines:
        last = texts[-1]
        is_broken = _OPEN_END.search(last[-200:]) and (last[-1] in "/-_(" or _goes_on(last, line.text))
        texts += [texts.pop() + line.text] if is_broken else [line.text]
    return "\n".join(texts)


def _goes_on(last: str, text: str) -> bool:
    is_cut = last[-1] == "." or " " not in text or not doi_in(last[-200:])
    return is_cut and text[0].isascii() and bool(_REST.match(text))
