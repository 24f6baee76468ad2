"""Folded text as the words that carry its meaning, with its figures and negations set apart."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from retrieval.chinese import CJK
from retrieval.judge.figures import Figure
from retrieval.judge.quantities import FIGURE, take_figures

_NOT, _NEVER = "¬", "¬¬"
_SAME_WORDS = {
    _NOT: "不 没 没有 未 尚未 无 非 not no",
    _NEVER: "未曾 从未 不曾 从不 从来没有 never",
    "": """的 了 有 也 亦 并 且 而 则 但 却 但是 然而 不过 此外 另外 已 已经 the and but however also moreover already
        do does did""",
    "是": "为",
    "在": "于",
    "和": "与 及 以及",
    "至": "到",
    "m": "米 公尺 meter meters metre metres",
    "km": "公里 千米 kilometer kilometers kilometre kilometres",
    "kg": "公斤 千克 kilogram kilograms",
    "cm": "公分 厘米 centimeter centimeters centimetre centimetres",
    "%": "percent",
    "have": "has",
    "a": "an",
    "什": "甚",
}
# Characters that the two scripts use differently, though each has both.
_SAME_WORDS |= dict(zip("借坐划分象它你账烟复炼沉", "藉座画份像牠妳帐菸覆链沈", strict=True))
_IRREGULAR = """win:won buy:bought sell:sold make:made take:took give:gave build:built pay:paid go:went lose:lost
    meet:met hold:held find:found write:wrote lead:led leave:left rise:rose fall:fell grow:grew begin:began"""
_BASE_FORMS = {past: base for base, past in (pair.split(":") for pair in _IRREGULAR.split())}
# Inflections only: a stemmer would make one word of "internal" and "international".
_INFLECTION = re.compile(r"(?<=[a-z]{3})(?:ie[sd]|y|e[sd]?|(?<!s)s)$")
_CANONICAL = {word: canonical for canonical, words in _SAME_WORDS.items() for word in words.split()}
# Words in which a negation or a weightless character is neither.
_WHOLE_WORDS = """非常 非洲 南非 东非 西非 北非 中非 除非 无论 无数 无锡 无线 无限 未来 未必 不仅 不但 不断 不久 不少
    不同 不管 不论 不列颠 差不多 不得不 不锈钢 淹没 沉没 没收 没落 所有 只有 有些 有人 有时 有的 目的 的确 合并"""
_LONG_WORDS = [word for word in [*_CANONICAL, *_WHOLE_WORDS.split()] if len(word) > 1 and not word.isascii()]
_TOKEN = re.compile(
    "|".join(sorted(_LONG_WORDS, key=len, reverse=True))
    + rf"|[{CJK}{FIGURE}%$€£¥+#<>=≠≤≥±^°‰]|not only|[^\W_{CJK}]+"
)
_RESPELLINGS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in {
        r"\bcan(?:no|['’])t\b": "can not",
        r"\bwon['’]t\b": "will not",
        r"n['’]t\b": " not",
        r"\bper cent\b": "%",
        r"\b(is|are|was|were|has|have|had|not) an?\b": r"\1",  # So that "has an effect" meets "has no effect".
        rf"\bon(?= {FIGURE})": "in",
        rf"(?<={FIGURE})(?:st|nd|rd|th)\b": "th",
        rf"(?<={FIGURE}) ?年": "",
        rf"(?<={FIGURE}) ?(?:[-–—~至到]|to) ?(?={FIGURE})": "至",
    }.items()
]
_LATIN_OR_FIGURE = re.compile(f"[a-z{FIGURE}]")


@dataclass(frozen=True, slots=True)
class Phrase:
    """`figures` and `negated` are keyed by index into `words`; a negation belongs to the word after it."""

    words: tuple[str, ...]
    figures: dict[int, Figure]
    negated: dict[int, bool]  # True for "never", which says more than "not".


def phrase_of(folded: str) -> Phrase:
    text, figures = take_figures(folded)
    for pattern, replacement in _RESPELLINGS if _LATIN_OR_FIGURE.search(text) else ():
        text = pattern.sub(replacement, text)
    words: list[str] = []
    negated: dict[int, bool] = {}
    for word in filter(None, map(_canonical, _TOKEN.findall(text))):
        if word in (_NOT, _NEVER) and len(words) not in negated:
            negated[len(words)] = word == _NEVER
        else:
            words.append(word)
    if len(words) in negated:
        del negated[len(words)]
        words.append(_NOT)
    places = [index for index, word in enumerate(words) if word == FIGURE]
    return Phrase(tuple(words), dict(zip(places, figures, strict=True)), negated)


def joined(phrases: Iterable[Phrase]) -> Phrase:
    words: list[str] = []
    figures: dict[int, Figure] = {}
    negated: dict[int, bool] = {}
    for phrase in phrases:
        figures |= {len(words) + index: figure for index, figure in phrase.figures.items()}
        negated |= {len(words) + index: is_never for index, is_never in phrase.negated.items()}
        words += phrase.words
    return Phrase(tuple(words), figures, negated)


@lru_cache(maxsize=20_000)
def _canonical(token: str) -> str:
    return _CANONICAL[token] if token in _CANONICAL else _INFLECTION.sub("", _BASE_FORMS.get(token, token))
