"""This module makes lessons from model-written excerpts of everyday pages, whose questions are in other words.

In a file of `passages/`, a passage is a `# heading`, a sentence on each line, and then lines of `? question => answer`.
A near miss has no answer after its arrow.
"""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from random import Random

from training.pointer.lessons import Lesson

_FOLDER = Path(__file__).with_name("passages")
# These were chosen by judgement.
_SHARE_WITH_ANSWER_CUT_OUT = 0.2  # Of the answerable questions, which also get their whole passage.
_SHARE_LEFT_OUT = 0.2  # Of a passage's other sentences, so that it is seldom shown twice alike.


def excerpt_lessons(random: Random) -> Iterator[Lesson]:
    lessons = [lesson for path in sorted(_FOLDER.glob("*.txt")) for lesson in _written(path)]
    while True:
        for lesson in random.sample(lessons, len(lessons)):
            holding = {each for each in lesson.sentences if lesson.answer and lesson.answer in each}
            kept = [each for each in lesson.sentences if each in holding or random.random() > _SHARE_LEFT_OUT]
            yield replace(lesson, sentences=kept or lesson.sentences)
            rest = [each for each in kept if each not in holding]
            if holding and rest and random.random() < _SHARE_WITH_ANSWER_CUT_OUT:
                yield replace(lesson, sentences=rest, answer="")


def _written(path: Path) -> Iterator[Lesson]:
    for passage in path.read_text("utf-8").strip().split("\n\n"):
        heading, *lines = passage.splitlines()
        sentences = [line for line in lines if not line.startswith("? ")]
        for line in lines[len(sentences) :]:
            question, answer = line.removeprefix("? ").split("=>")
            yield Lesson(question.strip(), heading.removeprefix("# "), sentences, answer.strip())
