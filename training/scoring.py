"""An extraction is scored against the gold text by F1 over runs of four tokens."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

WIDTH = 4
_IDEOGRAPHS = "\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af\uf900-\ufaff\U00020000-\U000323af"
_TOKEN = re.compile(rf"[^\W_{_IDEOGRAPHS}]+|[{_IDEOGRAPHS}]")
_DESTINATION = r"\((?:\([^()\n]*\)|[^()\n])*\)"
_NOT_TEXT = {
    "image": rf"!\[[^\n\]]*\]{_DESTINATION}",
    "link destination": rf"(?<=\]){_DESTINATION}",
    "fence": r"^[> \t]*`{3}[-+#\w]*[ \t]*$",
    "item number": r"^[*#> \t]*\d{1,3}\\?[).](?=\s)",
    "inline markup": r"[\\*`]|</?(?:del|em|strong|su[bp]|u)>",
}
_MARKUP = re.compile("|".join(_NOT_TEXT.values()), re.M)

Shingle = tuple[str, ...]


def tokens_of(markdown: str) -> list[str]:
    """Split the text into words and single ideographs, whatever their case and width."""
    text = _MARKUP.sub("", markdown.replace("<br>", " "))
    return _TOKEN.findall(unicodedata.normalize("NFKC", text).casefold())


def shingles_of(tokens: Sequence[str]) -> list[Shingle]:
    if 0 < len(tokens) < WIDTH:
        return [tuple(tokens)]
    return list(zip(*(tokens[offset:] for offset in range(WIDTH)), strict=False))


def f1(markdown: str, gold: str, title: str = "") -> float:
    """A title that opens either text counts for nothing."""
    heading = tokens_of(title)
    found, wanted = (Counter(shingles_of(_after(heading, tokens_of(text)))) for text in (markdown, gold))
    return 2 * (found & wanted).total() / max(found.total() + wanted.total(), 1)


def _after(heading: list[str], tokens: list[str]) -> list[str]:
    return (tokens[len(heading) :] or tokens) if tokens[: len(heading)] == heading else tokens
