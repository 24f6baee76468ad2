"""This module pairs each query with the texts that a search would find for it: its source, and near misses."""

import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from random import Random

from opencc import OpenCC

from training.distil import corpus
from training.distil.corpus import Article
from training.distil.nearness import SentenceIndex, terms_in
from training.distil.queries import YEAR, chinese_query, english_query, with_years_moved

Pair = tuple[str, str]

# These shares were chosen by judgement, to resemble what a server is asked.
_SHARES_OF_SOURCES = (0.76, 0.08, 0.16)  # Wikipedia, Chinese papers and English papers.
_SHARE_OF_REAL_QUESTIONS = 0.4
_SHARE_DATED = 0.2
_SHARE_IN_TRADITIONAL = 0.03  # It is small because callers convert to Simplified first.
_QUESTIONS = slice(600, None)  # The ranking benchmarks ask the first ones.


class ArticlePool:
    """A pool holds articles of one kind, and the way to make a query from one of their sentences."""

    def __init__(self, articles: Iterable[Article], make_query: Callable[[str, str, Random], str]) -> None:
        self._make_query = make_query
        self._places = [(each, number) for each in articles for number in range(len(each.sentences))]
        self._questions = [
            (question, article, number)
            for article, number in self._places
            for question, answer in article.questions
            if number == next((n for n, each in enumerate(article.sentences) if answer in each), 0)
        ]
        self._index = SentenceIndex(self._places)

    def pairs(self, random: Random) -> list[Pair]:
        if self._questions and random.random() < _SHARE_OF_REAL_QUESTIONS:
            query, article, number = random.choice(self._questions)
        else:
            article, number = random.choice(self._places)
            query = self._make_query(article.title, article.sentences[number], random)
        near = random.choice(self._index.nearest(query)[: random.choice([4, 12])])
        beside = (article, random.randrange(len(article.sentences)))
        source, similar, other = (
            _snippet(*place, query, random) for place in [(article, number), near, beside]
        )
        # Most of an engine's results repeat the query's words, whether or not they go on to answer it.
        words = source[: random.randint(12, 40)] if random.random() < 0.6 else query[: len(query) * 3 // 4]
        echo = random.choice(
            [f"{words}，{other}", f"{words} {other}", f"{other[:25]} ... {words}{other[25:]}"]
        )
        texts = [_dated(text, random) for text in (source, similar, echo)]
        if year := YEAR.search(query) or YEAR.search(texts[0]):
            # Searches are mostly about recent years, and the texts mostly about history.
            shift = random.randint(2012, 2028) - int(year[0]) if random.random() < 0.7 else 0
            query, *texts = (with_years_moved(text, shift) for text in (query, *texts))
        if YEAR.search(query) and random.random() < 0.6:
            texts.append(with_years_moved(texts[0], random.choice([-4, -2, -1, 1])))
        elif article.title in query and article.title in texts[0] and random.random() < 0.3:
            texts.append(texts[0].replace(article.title, random.choice(self._places)[0].title))
        return [(query, text) for text in texts]


def endless_pairs(data: Path, random: Random) -> Iterator[Pair]:
    shelves = [
        ArticlePool(corpus.wikipedia(data, drcd=_QUESTIONS, cmrc=_QUESTIONS), chinese_query),
        ArticlePool(corpus.chinese_papers(data), chinese_query),
        ArticlePool(corpus.english_papers(data), english_query),
    ]
    traditional = OpenCC("s2tw").convert
    while True:
        for query, text in random.choices(shelves, _SHARES_OF_SOURCES)[0].pairs(random):
            is_traditional = random.random() < _SHARE_IN_TRADITIONAL
            yield (traditional(query), traditional(text)) if is_traditional else (query, text)


def _snippet(article: Article, number: int, query: str, random: Random) -> str:
    """Return the text from a sentence on, begun near the query's words as an engine's snippet is."""
    clauses = re.split(r"(?<=[，,])", article.sentences[number])
    asked = set(terms_in(query))
    start = max(range(len(clauses)), key=lambda n: len(asked & {*terms_in("".join(clauses[n:])[:55])}))
    following = article.sentences[number + 1 : number + random.choice([1, 4, 4])]
    text = "".join([*clauses[start:], *following])
    return f"{article.title}\n{text}" if random.random() < 0.35 else text


def _dated(text: str, random: Random) -> str:
    """Begin some Chinese texts with a date, as news does."""
    if text.isascii() or random.random() > _SHARE_DATED:
        return text
    year, month, day = random.randint(2012, 2028), random.randint(1, 12), random.randint(1, 28)
    dates = [
        f"{year}年{month}月{day}日，",
        f"{month}月{day}日，",
        f"{year}-{month:02}-{day:02} ",
        f"{year}年",
    ]
    return random.choice(dates) + text
