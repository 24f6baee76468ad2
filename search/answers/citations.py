"""An answer cites the nth result with the mark `[n]`."""

import re
from dataclasses import dataclass

from search.results import Result

# In `argv[1] is`, the brackets index a list. After a Latin word they cite only if the clause ends there.
NOT_AN_INDEX = r"(?:(?<![A-Za-z_])|(?=(?:\[[^\]]{1,20}\])+\s*(?:[.,;:。，；]|$)))"
MARK = re.compile(rf"(?: |{NOT_AN_INDEX})\[([1-9]\d?)\]")


@dataclass(frozen=True, slots=True)
class Quotation:
    text: str
    number: int  # Its result's, from 1.
    span: tuple[int, int]  # In the page's Markdown, or in the snippet if there is no page.
    confidence: float


@dataclass(frozen=True, slots=True)
class Answer:
    text: str
    confidence: float  # The chance that the first quotation answers the query.
    quotations: tuple[Quotation, ...]  # The answer itself, or the grounds on which a model wrote it.
    by_model: bool = False
    is_stand_in: bool = False  # It was made without a model that the server should have, and is free.


def cited(text: str, results: list[Result]) -> list[Result]:
    """Return the results that the text cites, in order of first mention."""
    numbers = dict.fromkeys(map(int, MARK.findall(text)))
    return [results[number - 1] for number in numbers if 0 < number <= len(results)]
