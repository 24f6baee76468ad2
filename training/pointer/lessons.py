"""This module makes the pointer's lessons: a question with a passage that answers it, or with one that nearly does."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from random import Random

from jieba import posseg

from training.distil.corpus import Article
from training.distil.nearness import Place, SentenceIndex, terms_in
from training.distil.queries import YEAR, with_years_moved

# These were chosen by judgement. Each share is of the questions, all of which also get their answer's passage.
_SHARE_WITH_OTHER_PARAGRAPH = 0.36
_SHARE_WITH_ANSWER_CUT_OUT = 0.16
_SHARE_ABOUT_SOMETHING_ELSE = 0.16
_SHARE_AS_KEYWORDS = 0.4
_SHARE_WITH_HEADING = 0.7
_PASSAGE_LENGTHS = (60, 100, 140, 180, 230)  # Characters, past which a passage takes no more sentences.

# People often leave out the asking word: 颁奖典礼时间, 诺贝尔文学奖得主.
_AS_KEYWORDS = [
    (re.compile(r"是?[在于]?(?:哪一?年|何年|何时|什么时[候间]|西元几年|几年时)(.*?)的?$"), r"\1时间"),
    (re.compile(r"是?[在于](?:哪里|何处|何地|什么地方|哪个地方)(.*?)的?$"), r"\1地点"),
    (re.compile(r"(?:是|为|有|叫做?)(?:谁|什么|多少|何人?|哪里)$"), ""),
]


@dataclass(frozen=True)
class Lesson:
    question: str
    heading: str
    sentences: list[str]
    answer: str  # It is empty if the passage does not answer.


class Lessons:
    def __init__(self, articles: Iterable[Article], random: Random) -> None:
        self._random, self._articles = random, list(articles)
        self._index = SentenceIndex(
            [(each, at) for each in self._articles for at in range(len(each.sentences))]
        )
        self._names: dict[str, list[str]] = {}  # By part of speech.

    def endless(self) -> Iterator[Lesson]:
        asked = [(article, *pair) for article in self._articles for pair in article.questions]
        while True:
            for article, question, answer in self._random.sample(asked, len(asked)):
                yield from self._about(article, self._as_typed(question), answer)

    def _about(self, article: Article, question: str, answer: str) -> Iterator[Lesson]:
        holding = [at for at, sentence in enumerate(article.sentences) if answer in sentence]
        if not answer or not holding:
            return
        terms, chance = set(terms_in(question)), self._random.random
        best = max(holding, key=lambda at: len(terms.intersection(terms_in(article.sentences[at]))))
        yield (answered := self._lesson(question, (article, best), answer))

        places = []
        if chance() < _SHARE_WITH_OTHER_PARAGRAPH:
            places += [place for place in self._index.nearest(question) if place[0] is not article][:1]
        rest = [sentence for sentence in article.sentences if answer not in sentence]
        if rest and chance() < _SHARE_WITH_ANSWER_CUT_OUT:
            places.append((Article(article.title, rest), min(best, len(rest) - 1)))
        for place in places:
            lesson = self._lesson(question, place, "")
            if answer not in "".join(lesson.sentences):
                yield lesson
        if chance() < _SHARE_ABOUT_SOMETHING_ELSE and (other := self._about_something_else(answered)):
            yield replace(answered, question=other, answer="")

    def _lesson(self, question: str, place: Place, answer: str) -> Lesson:
        (article, first), length = place, self._random.choice(_PASSAGE_LENGTHS)
        sentences, stop = article.sentences, first + 1
        while len("".join(sentences[first:stop])) < length and stop - first < len(sentences):
            if stop == len(sentences) or (first and self._random.random() < 0.55):
                first -= 1
            else:
                stop += 1
        heading = article.title if self._random.random() < _SHARE_WITH_HEADING else ""
        return Lesson(question, heading, sentences[first:stop], answer)

    def _as_typed(self, question: str) -> str:
        bare = question.rstrip("？? ")
        if self._random.random() < _SHARE_AS_KEYWORDS:
            reworded = (rule.sub(ending, bare, 1) for rule, ending in _AS_KEYWORDS if rule.search(bare))
            return next(reworded, bare)
        return question

    def _about_something_else(self, lesson: Lesson) -> str | None:
        """Return the question with another year or name in place of one that the passage has."""
        question, text = lesson.question, "".join([lesson.heading, *lesson.sentences])
        if (year := YEAR.search(question)) and year[0] in text:
            moved = with_years_moved(question, self._random.choice([-10, -3, -2, -1, 1, 2, 3, 10]))
            return None if any(each in text for each in YEAR.findall(moved)) else moved
        tagged = posseg.cut(question, HMM=False)
        names = [
            (word, tag) for word, tag in tagged if tag in ("nr", "ns", "nt") and word[1:] and word in text
        ]
        if not names:
            return None
        name, tag = self._random.choice(names)
        self._names.setdefault(tag, []).append(name)
        other = self._random.choice(self._names[tag])
        return None if other in text else question.replace(name, other)
