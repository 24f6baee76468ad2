"""A small web made of given documents: their pages, and three engines that search them.

The ranking shares no code with the product and folds nothing: a character matches only in its own script.
"""

import heapq
import math
import re
from base64 import b64decode
from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from typing import Any, Self
from urllib.parse import quote

from tests.support.data import rows
from tests.support.engines import Hit, MockEngine, Parameters, hit
from tests.support.web import Site, article

RESULTS = 10
SNIPPET_LENGTH = 120
# The engines disagree as real ones do: each has its own regard for a title and for a long page.
ENGINES = {"google": (1.0, 0.75), "duckduckgo": (0.0, 0.4), "brave": (3.0, 1.0)}


@dataclass(frozen=True)
class Document:
    id: str
    title: str
    text: str


@dataclass(frozen=True)
class Question:
    id: str
    text: str
    relevant: dict[str, int]  # Grades by document id.
    answers: tuple[str, ...]


def documents(name: str) -> list[Document]:
    """A retrieval corpus: `drcd` (Traditional), `cmrc2018` (Simplified) or `cranfield` (English)."""
    found = rows(f"data/retrieval/{name}/corpus.jsonl.gz")
    return [Document(row["id"], row["title"], row["text"]) for row in found]


def questions(name: str) -> list[Question]:
    """That corpus's questions. They are in hash order, so a prefix is a fair sample."""
    found = rows(f"data/retrieval/{name}/queries.jsonl.gz")
    return [Question(row["id"], row["text"], row["relevant"], tuple(row.get("answers", ()))) for row in found]


def real_pages(name: str) -> list[dict[str, Any]]:
    """Saved pages with their gold `text`, from a set such as `cwce` or `zyte`. Never fetch their `url`."""
    return rows(f"data/extraction/{name}.jsonl.gz")


def serve_real_page(site: Site, page: dict[str, Any]) -> str:
    """Puts a saved page on the site. One stored as GBK keeps its bytes."""
    path = f"/{page['set']}/{quote(page['id'], safe='')}"
    if not page.get("raw_base64"):
        return site.page(path, page["html"])
    raw = b64decode(page["raw_base64"])
    # A page whose markup names no charset must have had it in the header.
    return site.page(path, raw, content_type="text/html" if b"charset" in raw else "text/html; charset=gbk")


def terms(text: str) -> list[str]:
    """Latin words and numbers whole; any other run of letters as its pairs of neighbours."""
    found: list[str] = []
    for word, run in re.findall(r"([a-z0-9]+)|([^\W_a-z0-9]+)", text.lower()):
        found += [word] if word else [run[at : at + 2] for at in range(max(1, len(run) - 1))]
    return found


class BigramIndex:
    def __init__(self, corpus: list[Document]) -> None:
        self._corpus = corpus
        self._titles = [set(terms(document.title)) for document in corpus]
        self._mean_length = sum(len(document.text) for document in corpus) / len(corpus)
        self._counts: dict[str, dict[int, int]] = defaultdict(dict)
        for number, document in enumerate(corpus):
            for term, count in Counter(terms(f"{document.title} {document.text}")).items():
                self._counts[term][number] = count

    def search(self, query: str, title_weight: float, length_weight: float) -> list[Document]:
        """The best documents by BM25."""
        scores: dict[int, float] = defaultdict(float)
        for term in dict.fromkeys(terms(query)):
            counts = self._counts.get(term, {})
            rarity = math.log(1 + len(self._corpus) / (len(counts) + 0.5))
            for number, count in counts.items():
                frequency = count + title_weight * (term in self._titles[number])
                length = 1 + length_weight * (len(self._corpus[number].text) / self._mean_length - 1)
                scores[number] += rarity * frequency / (frequency + 1.2 * length)
        return [self._corpus[number] for number in heapq.nlargest(RESULTS, scores, scores.__getitem__)]


def snippet(text: str, query: str) -> str:
    """The stretch of the text that shares most with the query."""
    wanted = set(terms(query))
    stretches = (text[at : at + SNIPPET_LENGTH] for at in range(0, len(text), SNIPPET_LENGTH // 2))
    return max(stretches, key=lambda stretch: len(wanted.intersection(terms(stretch))), default="")


class CorpusWeb:
    """`site` serves each document as an article, and each of `engines` searches them all."""

    def __init__(self, corpus: Iterable[Document]) -> None:
        self.documents = list(corpus)
        self.site = Site()
        self.engines = [MockEngine() for _ in ENGINES]
        self._index = BigramIndex(self.documents)
        self._by_url: dict[str, Document] = {}
        self._servers = ExitStack()
        for engine, name in zip(self.engines, ENGINES, strict=True):
            engine.results = partial(self._search, name)

    def __enter__(self) -> Self:
        for server in (self.site, *self.engines):
            self._servers.enter_context(server)
        for document in self.documents:
            page = article(document.title, *filter(str.strip, document.text.splitlines()))
            self._by_url[self.site.page(_path(document), page)] = document
        if len(self._by_url) < len(self.documents):
            self._servers.close()
            raise ValueError("Two documents share an id.")
        return self

    def __exit__(self, *_: object) -> None:
        self._servers.close()

    @property
    def engine_urls(self) -> list[str]:
        return [engine.url() for engine in self.engines]

    def url_of(self, document: Document) -> str:
        return self.site.url(_path(document))

    def document_at(self, url: str) -> Document:
        return self._by_url[url]

    def found_by(self, query: str) -> set[str]:
        """The ids of the documents that any engine returns for exactly this text."""
        return {found.id for weights in ENGINES.values() for found in self._index.search(query, *weights)}

    def _search(self, engine: str, params: Parameters) -> list[Hit]:
        return [
            hit(self.url_of(found), found.title, snippet(found.text, params["q"]), engines=[engine])
            for found in self._index.search(params["q"], *ENGINES[engine])
        ]


def _path(document: Document) -> str:
    return f"/articles/{quote(document.id, safe='')}"
