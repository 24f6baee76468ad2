"""This module reads a Markdown file, which needs only its metadata found and a plain text made."""

import re

from extraction.document import Document
from extraction.formats.plain_markdown import plain_text
from extraction.formats.text import clean
from extraction.metadata.strings import tidy
from retrieval.dates import parse_date
from retrieval.language import language_of
from retrieval.visible import visible

_FRONT_MATTER = re.compile(r"---[ \t]*\n(\w[\w-]*:.{0,10000}?)\n---[ \t]*(?:\n+|$)", re.S)
_FIELD = re.compile(r"^(\w+):[ \t]*(\S.*)", re.M)
_CODE = (
    r"^[ \t]*(?P<fence>`{3,}+|~{3,}+)[^`\n]*\n(?s:.*?)(?:^[ \t]*(?P=fence)[`~]*[ \t]*$|\Z)"
    r"|`[^`\n]+`"
)
_CODE_OR_COMMENT = re.compile(rf"{_CODE}|(?P<comment><!--(?s:.*?)(?:-->|\Z))", re.M)
_CODE_OR_TITLE = re.compile(rf"{_CODE}|^# +(?P<title>.+)|^(?P<underlined>.+)\n=+$", re.M)


def read_markdown(source: str) -> Document:
    fields, body = _without_front_matter(clean(source))
    markdown = clean(_CODE_OR_COMMENT.sub(lambda part: "" if part["comment"] else part[0], body))
    text = visible(plain_text(markdown))
    published = parse_date(fields.get("date", ""))
    return Document(
        title=fields.get("title") or _first_heading(markdown),
        author=fields.get("author"),
        language=language_of(text, fields.get("lang")),
        published=published.isoformat() if published else None,
        markdown=markdown,
        text=text,
    )


def _without_front_matter(source: str) -> tuple[dict[str, str], str]:
    if not (front := _FRONT_MATTER.match(source)):
        return {}, source
    return {key: tidy(value).strip("\"'") for key, value in _FIELD.findall(front[1])}, source[front.end() :]


def _first_heading(markdown: str) -> str | None:
    headings = (part["title"] or part["underlined"] for part in _CODE_OR_TITLE.finditer(markdown[:10_000]))
    return next((tidy(plain_text(f"# {heading}")) for heading in headings if heading), None)
