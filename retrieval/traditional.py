"""Words whose Traditional form is known are found first, so that conversion does not read across their edges.

OpenCC takes the longest phrase that it knows from the left, however rare: in 被发明 it finds 被髮, "loose hair".
"""

import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from opencc import OpenCC

WORDS = Path(__file__).with_name("traditional.txt")
_SOUNDS = (
    "·阿埃艾奥巴贝比波伯布达德迪蒂多厄恩尔菲费弗夫福格哈赫基吉加杰卡凯科克库拉莱兰雷利卢鲁伦罗洛"
    "马玛曼梅蒙米莫姆纳奈尼诺欧帕佩皮普齐奇切萨塞森什施斯苏索塔泰特提图托瓦韦维沃乌西希亚耶伊扎兹佐"
)
# 里 is 裡, "inside", except as a distance or as a sound in a foreign name.
_PLAIN_LI = re.compile(rf"(?<=\d)里|(?<=[{_SOUNDS}])里(?=[{_SOUNDS}])")


class _Reading(NamedTuple):
    """A reading divides the rest of a text. It holds its first known word, and the score of them all."""

    covered: int  # Characters in known words.
    fewness: int  # Minus the number of those words.
    start: int
    word: str


def known_words(simplified: str) -> Iterator[tuple[int, str]]:
    """Yield the offset and Traditional form of each word, choosing those that cover the most text.

    Of two that overlap and cover as much, the later is chosen, which in Chinese is more often right.
    """
    forms, sounds = _forms(), {found.start() for found in _PLAIN_LI.finditer(simplified)}
    best = [_Reading(0, 0, len(simplified), "")] * (len(simplified) + 1)
    for start in reversed(range(len(simplified))):
        best[start] = best[start + 1]
        candidates = forms.get(simplified[start : start + 2], [])
        for spelling, word in [("里", "里"), *candidates] if start in sounds else candidates:
            if simplified.startswith(spelling, start):
                rest = best[start + len(word)]
                reading = _Reading(rest.covered + len(word), rest.fewness - 1, start, word)
                best[start] = max(best[start], reading)
    reading = best[0]
    while reading.word:
        yield reading.start, reading.word
        reading = best[reading.start + len(reading.word)]


@cache
def _forms() -> dict[str, list[tuple[str, str]]]:
    """Return each word in both scripts, under its first two Simplified characters."""
    lines = WORDS.read_text("utf-8").splitlines()
    words = " ".join(line for line in lines if not line.startswith("#"))
    forms: dict[str, list[tuple[str, str]]] = {}
    for spelling, word in zip(OpenCC("tw2s").convert(words).split(), words.split(), strict=True):
        forms.setdefault(spelling[:2], []).append((spelling, word))
    return forms
