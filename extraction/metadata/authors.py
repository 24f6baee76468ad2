import re
from collections.abc import Iterator
from itertools import chain, islice

from extraction.metadata.declarations import Declarations
from extraction.metadata.strings import letters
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
_AUTHOR_META = ("article:author", "citation_author", "parsely-author", "byl")
_MAX_LENGTH = 300


def author_of(declared: Declarations, vicinity: Vicinity, names_in_title: list[str]) -> str | None:
    site = {letters(name) for name in (*declared.site_names, *names_in_title, *declared.host.split("."))}
    site -= set(map(letters, declared.people))  # A blog may be named after its writer.
    names = (re.sub(r"^(?:[Bb]y |作者[:：] ?)", "", name) for name in _candidates(declared, vicinity, site))
    return next((name for name in names if len(name) <= _MAX_LENGTH and not _NOBODY.match(name)), None)


def _candidates(declared: Declarations, vicinity: Vicinity, site: set[str]) -> Iterator[str]:
    """Templates fill the declarations with the name of the site or of its software."""
    stated = chain(declared.stated("author"), declared.meta(*_AUTHOR_META))
    yield from (name for name in stated if letters(name) not in site)
    for line in islice(vicinity.below(), 6):
        yield from (match[1] for byline in _BYLINES if (match := byline.search(line)))
    for name in declared.meta("author", "dc.creator"):
        if letters(name) not in site and not any(
            name.split()[0] in maker for maker in declared.meta("generator")
        ):
            yield name
