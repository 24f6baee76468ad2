"""The `[n]` marks that tie an answer to its results."""

import re
from dataclasses import dataclass

from search.results import Result

MARK = re.compile(r" ?\[(\d{1,2})\]")


@dataclass(frozen=True, slots=True)
class Answer:
    text: str
    by_model: bool = False


def cited(text: str, results: list[Result]) -> list[Result]:
    """In order of first mention."""
    numbers = dict.fromkeys(map(int, MARK.findall(text)))
    return [results[number - 1] for number in numbers if 0 < number <= len(results)]
