"""This module gives any number of OpenAlex works, made from the real ones."""

import gzip
import random
import re
from collections.abc import Iterator
from itertools import count, islice
from pathlib import Path
from typing import Any

import orjson

from benchmarks.support.report import require
from tests.support.data import SHARED, rows

METHOD = (
    "The works are the 5,428 real OpenAlex records, multiplied. Each copy has new ids, cites within its own copy, and "
    "has a title and an abstract spliced from two real ones, with a made-up word added."
)
_VARIED = ("title", "display_name", "abstract_inverted_index", "ids")
_SPLICED_ABSTRACTS = 30_000


def real_works() -> list[dict[str, Any]]:
    require((SHARED / "data").is_dir(), "the evaluation data is missing.")
    return [work for path in sorted(SHARED.glob("data/papers/openalex/works-*.gz")) for work in rows(path)]


def abstract_words(work: dict[str, Any]) -> list[str]:
    places = (work.get("abstract_inverted_index") or {}).items()
    return [word for _place, word in sorted((place, word) for word, own in places for place in own)]


def write_works(path: Path, first: int, last: int) -> Path:
    """A snapshot's part. One that is already there is kept."""
    if not path.exists():
        with gzip.open(unfinished := path.with_suffix(".part"), "wb", compresslevel=1) as part:
            part.writelines(islice(_lines(), first, last))
        unfinished.rename(path)
    return path


def _lines() -> Iterator[bytes]:
    works, chance = real_works(), random.Random(1)
    titles = [work["title"].split() for work in works if work["title"]]
    texts = [words for work in works if len(words := abstract_words(work)) > 20]
    abstracts = [_inverted(_spliced(chance, texts)) for _ in range(_SPLICED_ABSTRACTS)]
    frames = [orjson.dumps({name: value for name, value in w.items() if name not in _VARIED}) for w in works]
    frames = [
        re.sub(rb"arxiv\.org|ncbi\.nlm\.nih\.gov|europepmc\.org", b"example.org", each) for each in frames
    ]
    numbers = count(1)
    for copy in count(1000):
        for frame in frames:
            title = orjson.dumps(" ".join(_spliced(chance, titles)))
            abstract = b'%s,"%s":[0]}' % (chance.choice(abstracts)[:-1], chance.randbytes(3).hex().encode())
            own = frame.replace(b"openalex.org/W", b"openalex.org/W%d" % copy)
            own = own.replace(b"doi.org/10.", b"doi.org/10.%d." % copy)
            varied = b'"title":%s,"abstract_inverted_index":%s,"ids":{"pmid":"%d"}' % (
                title,
                abstract,
                next(numbers),
            )
            yield b"%s,%s}\n" % (own[:-1], varied)


def _spliced(chance: random.Random, texts: list[list[str]]) -> list[str]:
    one, other = chance.choices(texts, k=2)
    return one[: len(one) // 2] + other[len(other) // 2 :]


def _inverted(words: list[str]) -> bytes:
    index: dict[str, list[int]] = {}
    for place, word in enumerate(words, 1):
        index.setdefault(word, []).append(place)
    return orjson.dumps(index)
