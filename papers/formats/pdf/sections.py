import re

from extraction.formats.pdf.paragraphs import Paragraph, headings_among
from extraction.metadata.strings import weight

REFERENCES = re.compile(
    r"[\[【]?(?:[\dIVX]{1,4}\.? ?)?(?:references?(?: and notes| cited)?|bibliography|literature cited|works cited"
    r"|(?:主要)?[参參] ?考 ?文 ?[献獻])(?: ?[（(]?references[)）]?)?[\]】:： ]*",
    re.I,
)
ABSTRACT = re.compile(
    r"[\[【]?(?:A ?(?i:b ?s ?t ?r ?a ?c ?t)\b|(?:[内內]容)?[摘提] ?要)[\]】]? ?[:：.—–-]? ?"
)

_NAMED = re.compile(
    r"abstract|introduction|(?:materials and )?methods|results(?: and discussion)?|discussion|conclusions?"
    r"|acknowledge?ments?|appendix(?: [a-z])?|(?:data|code) availability"
    r"|摘 ?要|引 ?言|[结結] ?[论論语語]|致 ?[谢謝]|附 ?[录錄]",
    re.I,
)
_NUMBERED = re.compile(r"(\d{1,2}(?:\.\d{1,2}){0,3})(?:\.? |(?=[^\x00-\x7f]))(?=[^\W\d_a-z])")
_WORD = re.compile(r"[^\W\d_]{3}|[^\W\x00-\x7f]{2}")
_IN_LOWER_CASE = re.compile(r"[a-z]+ ")
_LONGEST = 120


def marks_of(paragraphs: list[Paragraph], headline: Paragraph | None, size: float) -> list[str]:
    """Return what goes before each paragraph in Markdown."""
    marks: list[str] = []
    section = [0]
    for index, (part, is_large) in enumerate(zip(paragraphs, headings_among(paragraphs, size), strict=True)):
        number, following = _number(part, size), paragraphs[index + 1 : index + 5]
        is_next = (
            number and _follows(section, number) and (number[1:] or _opens_prose(part, following[:1], size))
        )
        if part is headline:
            marks.append("# ")
        elif number and (is_large or is_next):
            marks.append("#" * (len(number) + 1) + " ")
            section = number
        elif marks and marks[-1] and _is_byline(part):
            marks.append("")
        else:
            marks.append(
                "## " * (_is_named(part, size) or (is_large and _opens_prose(part, following, size)))
            )
    return marks


def _is_byline(part: Paragraph) -> bool:
    """Under a title, authors are often set as large as a heading."""
    return part.pieces[0][0] < 2 and bool(re.search(r"[,，]| and ", part.text))


def _number(part: Paragraph, size: float) -> list[int]:
    text = part.text
    if len(part.lines) > 2 or part.size < 0.95 * size or weight(text) > _LONGEST or text[-1] in ".,;。，；":
        return []
    found = _NUMBERED.match(text)
    is_row = part.lines[0].has_cells and re.search(r"\d$", text)
    return [int(number) for number in found[1].split(".")] if found and not is_row else []


def _follows(section: list[int], number: list[int]) -> bool:
    """A measurement or an item of a list seldom has the next section's number."""
    last = [*section, 0, 0, 0][: len(number)]
    return number[:-1] == last[:-1] and 0 < number[-1] - last[-1] <= min(len(number), 2)


def _is_named(part: Paragraph, size: float) -> bool:
    is_apart = part.size >= 0.95 * size and not part.text[0].islower()
    return bool(REFERENCES.fullmatch(part.text) or (is_apart and _NAMED.fullmatch(part.text)))


def _opens_prose(heading: Paragraph, following: list[Paragraph], size: float) -> bool:
    """The large labels of a chart open none, and nor does a line in the middle of a sentence."""
    is_prose = any(weight(part.text) > 60 and part.size > 0.85 * size for part in following)
    is_worded = heading.text[0].isalnum() and bool(_WORD.search(heading.text))
    return is_prose and is_worded and not _IN_LOWER_CASE.match(following[0].text)
