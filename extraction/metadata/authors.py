import re
from collections.abc import Iterator
from itertools import islice

from extraction.metadata.declarations import Declarations
from extraction.metadata.vicinity import Vicinity
from retrieval.chinese import HAN

_NAME = (
    r"[A-Z][\w.'’-]*(?: (?!(?:On|In|Published|Posted|Updated|Last)\b|[A-Z][a-z]+\.? \d)[A-Z][\w.'’-]*){1,2}"
)
_BYLINES = (
    re.compile(
        rf"(?:作者|撰文|[記记]者|(?<![{HAN}])文)\s?[:：/／]\s?([{HAN}A-Za-z·、]{{2,20}}(?: [A-Z][a-z]+)?)(?![\w:：])"
    ),
    re.compile(rf"[記记]者\s?([{HAN}、]{{2,11}})\s?[/／]"),
    re.compile(rf"(?:^|[|·•] |Written |Posted )(?:[Bb]y|Author):? ({_NAME}(?: (?:and|&) {_NAME})?)"),
)
_NOBODY = re.compile(
    r".*(?:https?:|www\.)|(?:admin|administrator|unknown|null|none|佚名|未知|不[详詳]|[\W\d]*)$", re.I
)
_MAX_LENGTH = 300


def author_of(declared: Declarations, vicinity: Vicinity) -> str | None:
    names = (re.sub(r"^(?:[Bb]y |作者[:：] ?)", "", name) for name in _candidates(declared, vicinity))
    return next((name for name in names if len(name) <= _MAX_LENGTH and not _NOBODY.match(name)), None)


def _candidates(declared: Declarations, vicinity: Vicinity) -> Iterator[str]:
    yield from declared.stated("author")
    yield from declared.meta("article:author", "citation_author", "parsely-author", "byl")
    for line in islice(vicinity.below(), 6):
        yield from (match[1] for byline in _BYLINES if (match := byline.search(line)))
    # Templates fill these with the name of the site or of its software.
    for name in declared.meta("author", "dc.creator"):
        is_the_site = name in declared.site_names or name.lower() in declared.host.split(".")
        if not is_the_site and not any(name.split()[0] in maker for maker in declared.meta("generator")):
            yield name
