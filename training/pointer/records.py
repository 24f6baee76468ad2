"""This module makes lessons about everyday things in English and Chinese, as table rows, lists and prose.

Wikipedia's questions teach none of these forms, nor that a row about the right thing may lack the column asked for.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from random import Random

from training.pointer.lessons import Lesson
from training.pointer.values import Language, Values

_CATALOGUE = Path(__file__).with_name("records.txt")
# These were chosen by judgement. Each is a share of the lessons.
_SHARE_IN_ENGLISH = 0.62
_SHARE_ASKED_IN_OTHER_LANGUAGE = 0.06
_SHARE_ASKED_BY_LABEL = 0.3
_SHARE_WITHOUT_ATTRIBUTE = 0.42
_SHARE_ABOUT_ANOTHER_THING = 0.12  # Of the rows only, since prose need not name its subject.

_BY_LABEL = (
    ["What is the {} of X?", "What's X's {}?", "X {}", "What {} does X have?"],
    ["X的{}是多少？", "X的{}是什么？", "X{}", "请问X的{}"],
)
_NAME_COLUMNS = (["Name", "Item", "Title"], ["名称", "项目", "名字"])
_LABEL_COLUMNS = (["Item", "Specification", "Feature"], ["项目", "参数", "类别"])
_VALUE_COLUMNS = (["Value", "Details", "Amount"], ["内容", "说明", "数值"])
_PAGE_TITLES = (
    ["FAQ", "Overview", "Details", "List", "Review"],
    ["常见问题", "简介", "详情", "一览表", "公告"],
)


@dataclass(frozen=True)
class Attribute:
    """Each list has an entry for each language, which holds the alternatives."""

    value: str
    labels: list[list[str]]
    questions: list[list[str]]
    sentences: list[list[str]]


@dataclass(frozen=True)
class Topic:
    nouns: list[list[str]]
    attributes: list[Attribute] = field(default_factory=list)


@dataclass(frozen=True)
class Fact:
    label: str
    value: str
    sentence: str


class RecordLessons:
    def __init__(self, random: Random) -> None:
        self._random, self._values, self._topics = random, Values(random), _topics()

    def endless(self) -> Iterator[Lesson]:
        while True:
            yield self._lesson()

    def _lesson(self) -> Lesson:
        random, chance = self._random, self._random.random
        topic = random.choice(self._topics)
        language = Language.ENGLISH if chance() < _SHARE_IN_ENGLISH else Language.CHINESE
        asked, *others = random.sample(topic.attributes, random.randint(2, 6))
        facts = [self._fact(each, language) for each in (asked, *others)]
        answer = facts[0].value
        if chance() < _SHARE_WITHOUT_ATTRIBUTE:
            facts, answer = facts[1:], ""
        random.shuffle(facts)

        thing = named = self._thing(topic, language)
        form = random.choice(
            [self._row, self._row, self._row_of_one_fact, self._list, self._prose, self._prose]
        )
        if form == self._row_of_one_fact and answer:
            facts = [each for each in facts if each.value == answer]
        if form == self._row and chance() < _SHARE_ABOUT_ANOTHER_THING:
            named, answer = self._thing(topic, language), ""
        heading, sentences = form(thing, facts, language)
        return Lesson(self._question(asked, named, language), heading, sentences, answer)

    def _fact(self, attribute: Attribute, language: Language) -> Fact:
        value = self._values.make(attribute.value, language)
        label, sentence = map(
            self._random.choice, (attribute.labels[language], attribute.sentences[language])
        )
        return Fact(label[0].upper() + label[1:], value, re.sub(r"V(?![a-z])", value, sentence, count=1))

    def _thing(self, topic: Topic, language: Language) -> str:
        noun = self._random.choice(topic.nouns[language])
        if noun == "person":
            return self._values.make(noun, language)
        return ("" if language is Language.CHINESE else " ").join([self._values.brand(language), noun])

    def _question(self, attribute: Attribute, thing: str, language: Language) -> str:
        choice, chance = self._random.choice, self._random.random
        if chance() < _SHARE_ASKED_IN_OTHER_LANGUAGE:
            language = Language(1 - language)
        if chance() < _SHARE_ASKED_BY_LABEL:
            wording = choice(_BY_LABEL[language]).format(choice(attribute.labels[language]))
        else:
            wording = choice(attribute.questions[language])
        return wording.replace("X", thing, 1)

    def _title(self, thing: str, language: Language) -> str:
        return f"{thing} {self._random.choice(['', *_PAGE_TITLES[language]])}".strip()

    def _row(self, thing: str, facts: list[Fact], language: Language) -> tuple[str, list[str]]:
        cells = [f"{self._random.choice(_NAME_COLUMNS[language])}: {thing}"]
        cells += [f"{each.label}: {each.value}" for each in facts]
        return self._title("", language), ["; ".join(cells)]

    def _row_of_one_fact(self, thing: str, facts: list[Fact], language: Language) -> tuple[str, list[str]]:
        label, value = (self._random.choice(each[language]) for each in (_LABEL_COLUMNS, _VALUE_COLUMNS))
        return self._title(thing, language), [f"{label}: {facts[0].label}; {value}: {facts[0].value}"]

    def _list(self, thing: str, facts: list[Fact], language: Language) -> tuple[str, list[str]]:
        form = self._random.choice(["- {}: {}", "{}: {}", "{} {}"])
        return self._title(thing, language), [form.format(each.label, each.value) for each in facts]

    def _prose(self, thing: str, facts: list[Fact], language: Language) -> tuple[str, list[str]]:
        return self._title(thing, language), [each.sentence for each in facts]


def _topics() -> list[Topic]:
    topics: list[Topic] = []
    for line in _CATALOGUE.read_text("utf-8").splitlines():
        columns = line.removeprefix("> ").split(" | ")
        alternatives = [column.split(";") for column in columns]
        if line.startswith(">"):
            topics.append(Topic(alternatives))
        elif line and not line.startswith("#"):
            attribute = Attribute(columns[2], alternatives[:2], alternatives[3:5], alternatives[5:])
            topics[-1].attributes.append(attribute)
    return topics
