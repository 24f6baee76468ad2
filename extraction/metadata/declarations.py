"""A page declares facts for machines in meta tags, links and JSON-LD."""

import json
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from html import unescape
from typing import Any
from urllib.parse import urlsplit

from ada_url import URL
from selectolax.lexbor import LexborHTMLParser

from extraction.metadata.strings import tidy
from retrieval.visible import visible

Thing = dict[str, Any]

_MAX_URL_LENGTH = 8192
_ARTICLES = ("Article", "Posting", "Report", "Recipe", "HowTo", "Question", "Episode")


class Declarations:
    def __init__(self, tree: LexborHTMLParser, url: str) -> None:
        self._tree = tree
        self.url = url
        self.host = (urlsplit(url).hostname or "").removeprefix("www.")
        bases = (node.attrs.get("href") for node in tree.tags("base"))
        self.base_url = _web_address(next(filter(None, bases), None), url) or url
        self._meta: dict[str, str] = {}
        for node in tree.tags("meta"):
            tag = node.attributes
            for key in ("name", "property", "http-equiv"):
                if (name := tag.get(key)) and (content := tag.get("content")):
                    self._meta.setdefault(name.strip().lower(), content)

    def meta(self, *names: str) -> Iterator[str]:
        """Yield the values of those meta tags that are present, in the order asked for."""
        return filter(None, (tidy(self._meta[name]) for name in names if name in self._meta))

    def link(self, relation: str) -> str | None:
        hrefs = (href for relations, href in self._links if relation in relations)
        return next(filter(None, (_web_address(href, self.base_url) for href in hrefs)), None)

    def stated(self, key: str) -> Iterator[str]:
        """Yield a JSON-LD property of the page's subject. A person or an organisation is given by name."""
        for thing in self.subjects:
            if names := [name for value in listed(thing.get(key)) if (name := self._name(value))]:
                yield tidy(unescape(", ".join(dict.fromkeys(names))))

    @property
    def language(self) -> str | None:
        root = self._tree.root.attributes if self._tree.root else {}
        return (
            root.get("lang") or root.get("xml:lang") or next(self.meta("content-language", "og:locale"), None)
        )

    @cached_property
    def site_names(self) -> list[str]:
        names = [self._name(thing) for thing in self.things if is_a(thing, ("WebSite", "Organization"))]
        return [*self.meta("og:site_name", "application-name", "sitename"), *filter(None, names)]

    @property
    def people(self) -> list[str]:
        """These are the authors whom JSON-LD calls persons."""
        authors = [author for thing in self.subjects for author in listed(thing.get("author"))]
        things = [thing for thing in (*authors, *self.things) if isinstance(thing, dict)]
        return [name for thing in things if is_a(thing, ("Person",)) and (name := self._name(thing))]

    @cached_property
    def _links(self) -> list[tuple[list[str], str | None]]:
        tags = (node.attrs for node in self._tree.tags("link"))
        relations = ((tag.sget("rel").lower(), tag) for tag in tags)
        return [
            (rel.split(), tag.get("href")) for rel, tag in relations if "icon" in rel or "canonical" in rel
        ]

    @cached_property
    def things(self) -> list[Thing]:
        """Return the outermost declared things, since nested reviews and related articles have their own dates."""
        found = []
        for script in self._tree.tags("script"):
            if "ld+json" in script.attrs.sget("type"):
                with suppress(ValueError, RecursionError):
                    found += listed(json.loads(script.text(), strict=False))
        for key in ("@graph", "mainEntity"):
            found += [inner for thing in found if isinstance(thing, dict) for inner in listed(thing.get(key))]
        return [thing for thing in found if isinstance(thing, dict)]

    @cached_property
    def subjects(self) -> list[Thing]:
        articles = [thing for thing in self.things if is_a(thing, _ARTICLES)]
        if len({str(thing.get("headline")) for thing in articles if "headline" in thing}) > 2:
            # A listing, or an article among its neighbours.
            here = (self.url, self.link("canonical") or self.url)
            articles = [thing for thing in articles if thing.get("url") in here]
        return articles + [thing for thing in self.things if is_a(thing, ("Page",))]

    @cached_property
    def _names_by_id(self) -> dict[str, Any]:
        return {
            str(thing["@id"]): thing["name"] for thing in self.things if "@id" in thing and "name" in thing
        }

    def _name(self, value: object) -> str | None:
        if isinstance(value, dict):
            value = value.get("name") or value.get("@value") or self._names_by_id.get(str(value.get("@id")))
        return value if isinstance(value, str) else None


def listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def is_a(thing: Thing, endings: tuple[str, ...]) -> bool:
    return any(isinstance(kind, str) and kind.endswith(endings) for kind in listed(thing.get("@type")))


def _web_address(href: str | None, base: str) -> str | None:
    if not href or not href.strip() or len(href) > _MAX_URL_LENGTH:
        return None
    try:
        url = URL(visible(href), base)
    except ValueError:
        return None
    return url.href if url.protocol in ("http:", "https:") else None
