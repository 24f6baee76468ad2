"""The `[n]` marks that tie an answer to its results."""

import re
from dataclasses import dataclass

from search.results import Result

# `argv[1] is` indexes a list. A mark that is attached to a Latin word ends its clause.
NOT_AN_INDEX = r"(?:(?<![A-Za-z_])|(?=(?:\[[^\]]{1,20}\])+\s*(?:[.,;:。，；]|$)))"
MARK = re.compile(rf"(?: |{NOT_AN_INDEX})\[([1-9]\d?)\]")


@dataclass(frozen=True, slots=True)
class Answer:
    text: str
    by_model: bool = False


def cited(text: str, results: list[Result]) -> list[Result]:
    """In order of first mention."""
    numbers = dict.fromkeys(map(int, MARK.findall(text)))
    return [results[number - 1] for number in numbers if 0 < number <= len(results)]
