"""This module reads the texts and questions that the student and the pointer may learn from."""

import gzip
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from zlib import crc32

from retrieval.chinese import to_simplified

# One Wikipedia article in this many is left out, with its questions, so that it can measure the student.
HELD_OUT_ONE_IN = 5
_SENTENCE_END = re.compile(r"(?<=[。！？；])|(?<=[一-鿿]\.)|(?<=[a-z)]\. )(?=[A-Z])")


@dataclass(frozen=True)
class Article:
    title: str
    sentences: list[str]
    # Each question comes with its answer, or with "" if it is only a list of keywords.
    questions: list[tuple[str, str]] = field(default_factory=list)


def is_held_out(title: str) -> bool:
    return crc32(title.encode()) % HELD_OUT_ONE_IN == 0


def wikipedia(data: Path, *, drcd: slice, cmrc: slice) -> Iterator[Article]:
    """Yield the paragraphs of DRCD and CMRC with these of their questions, in the reranker's Simplified characters."""
    for folder, questions in ((data / "retrieval/drcd", drcd), (data / "retrieval/cmrc2018", cmrc)):
        articles = {
            row["id"]: Article(to_simplified(row["title"]), _sentences(to_simplified(row["text"])))
            for row in _rows(folder / "corpus.jsonl.gz")
            if not is_held_out(row["title"])
        }
        for row in _rows(folder / "queries.jsonl.gz")[questions]:
            if article := articles.get(next(iter(row["relevant"]))):
                article.questions.append((to_simplified(row["text"]), to_simplified(str(row["answers"][0]))))
        yield from articles.values()


def chinese_papers(data: Path) -> Iterator[Article]:
    titled, keyed = (_lines(data / f"papers/csl/{name}.tsv.gz") for name in ("ts", "kg"))
    for with_title, with_keywords in zip(titled, keyed, strict=True):
        _, abstract, title = with_title.split("\t")
        keywords = with_keywords.split("\t")[2].split("_")
        yield Article(title, _sentences(abstract), [(" ".join(keywords[:3]), "")])


def english_papers(data: Path) -> Iterator[Article]:
    for path in sorted(data.glob("papers/openalex/works-*.jsonl.gz")):
        # The files of 2023 are all on medicine, so a few of their works are enough.
        for row in _rows(path, 200 if "2023" in path.name else None):
            if row["title"] and (index := row.get("abstract_inverted_index")):
                words = sorted((place, word) for word, places in index.items() for place in places)
                yield Article(row["title"], _sentences(" ".join(word for _, word in words)))


def _sentences(text: str) -> list[str]:
    return [sentence for sentence in _SENTENCE_END.split(text) if sentence.strip()]


def _rows(path: Path, count: int | None = None) -> list[Any]:
    return [json.loads(line) for line in _lines(path)[:count]]


def _lines(path: Path) -> list[str]:
    return gzip.decompress(path.read_bytes()).decode().rstrip("\n").split("\n")
