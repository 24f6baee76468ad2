import re

from papers.formats.jats.inline import plain
from papers.formats.jats.tree import Element, raw_text
from papers.formats.languages import language

TRANSLATION = "sub-article[@article-type='translation']/front-stub"
_ABSTRACT_HEADING = re.compile(r"(?:abstract|summary|摘\s*要)\W*", re.I)
_SIDE_ABSTRACT = re.compile(r"toc|teaser|graphical|highlight|short|precis|key|video", re.I)


def main_abstract(meta: Element) -> Element | None:
    """A digest for lay readers, or a line for the table of contents, is taken only if there is no other."""

    def rank(abstract: Element) -> tuple[bool, bool, bool]:
        kind = abstract.get("abstract-type", "")
        is_foreign = _language(abstract) != _language(meta)
        return (
            bool(_SIDE_ABSTRACT.search(kind)),
            kind not in ("", "abstract", "structured", "main"),
            is_foreign,
        )

    return min(filter(raw_text, meta.findall("abstract")), key=rank, default=None)


def _language(element: Element) -> str:
    return language(str(element.xpath("string(ancestor-or-self::*[@xml:lang][1]/@xml:lang)")))


def translated_abstract(article: Element, meta: Element) -> Element | None:
    main = main_abstract(meta)
    others = [
        one for one in meta.findall("abstract") if main is not None and _language(one) != _language(main)
    ]
    return next(
        iter(meta.findall("trans-abstract") + others + article.xpath(f"{TRANSLATION}/abstract")), None
    )


def abstract_text(abstract: Element | None) -> str:
    """Return the abstract on one line, with the headings of a structured one as labels."""
    if abstract is None:
        return ""
    # A summary for lay readers may come first, beside a section that is the abstract itself.
    named = [sec for sec in abstract.findall("sec") if _ABSTRACT_HEADING.fullmatch(plain(sec.find("title")))]
    is_beside = (
        named
        and abstract.find("p") is None
        and len(abstract.findall("sec")) == 2
        and named[0].getnext() is None
    )
    parts = (named[0] if is_beside else abstract).xpath("p|list|sec/title|sec/p|sec/list|sec/sec")
    texts = [_label(text) if part.tag == "title" else text for part in parts if (text := plain(part))]
    text = (
        " ".join(text for text in texts if text and not text.startswith("DOI:")) if parts else plain(abstract)
    )
    return text.replace("： ", "：").replace("。 ", "。")


def _label(title: str) -> str:
    if _ABSTRACT_HEADING.fullmatch(title):
        return ""
    return title if title[-1] in ":：.?" else title + (":" if title[-1].isascii() else "：")
