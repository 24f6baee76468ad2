"""This module turns a text into clauses: words in one spelling, with figures and negations set apart."""

import re
from dataclasses import dataclass
from functools import cached_property

from retrieval.chinese import CJK
from retrieval.glossary.lexicon import key_of
from retrieval.judge import cues
from retrieval.judge.figures import FIGURES, Figure, figure_of
from retrieval.visible import visible
from retrieval.wording import Wording

_FIRST_MARK = 0xE000  # In a clause's text, its sentence's figures are private-use characters from here on.
MARK = "[\ue000-\uf8ff]"
_TARGET = r"\((?:[^()\n]|\([^()\n]{0,200}\)){0,2000}+\)"
_MARKUP = re.compile(
    rf"!\[[^\[\]\n]{{0,500}}+\]{_TARGET}|\[\^?\d{{1,3}}\](?!\()|\]{_TARGET}|\[(?=[^\[\]\n]{{0,500}}+\]\()"
    rf"|~~[^~\n]{{1,500}}+~~|[*`_§]+|^ {{0,8}}(?:[-+>]|#{{1,6}}|\d{{1,2}}[.)]) |[\ud800-\udfff]|{MARK}",
    re.MULTILINE,
)
# A number after a name is part of the name: the iPhone 15 is another thing than the iPhone 16.
_NAME_BEFORE_NUMBER = re.compile(
    r"\b(?!(?:In|On|At|By|Of|From|Since|Only|About|Over|The|Some|Around|Nearly|Almost|Just|All)\b"
    r"|(?:Jan|Feb|Ma[ry]|Apr|Ju[nl]|Aug|Sep|Oct|Nov|Dec)[a-z]*\b)"
    r"([a-z]{0,9}[A-Z][A-Za-z]{0,20}|flight|route|chapter|section|article|room|version|type|phase)[ -]?(?=\d)",
    re.ASCII,
)
# In each group, the first word stands for the others. ¬ is a negation, and what _ stands for is left out.
_SAME_WORDS = """¬ 不 没 没有 未 尚未 无 非 not no, 是 为, 在 于, 和 与 及 以及, 至 到 to, % percent,
    m 米 公尺 meters metres, km 公里 千米 kilometers kilometres, kg 公斤 千克 kilograms,
    借 藉, 划 画, 分 份, 象 像, 它 牠, _ 的 了 有 也 亦 并 且 而 则 但 却 但是 然而 此外 the and but however also"""
_SAME = {word: group[0].strip("_") for group in map(str.split, _SAME_WORDS.split(",")) for word in group}
_NO_NEGATIONS = (
    "非[常洲]|[南东西北中除]非|无[论数锡线限]|无人[机车]|差点没|未[来必]|不[仅但断久少同管论]|[淹沉]没|只有"
)
_WORD = re.compile(
    "|".join(word for word in _SAME if len(word) > 1 and not word.isascii())
    + rf"|{_NO_NEGATIONS}|{MARK}|(?<={MARK})[/:](?={MARK})|[{CJK}%$€£¥+<>=≠≤≥±^°]|[^\W{CJK}]+"
)
_PAUSE = re.compile(
    rf"[,;。!?]|(?<!{MARK}):|:(?!{MARK})|\.(?: |$)|——|(?<=(?:研究|调查|数据|结果|报告)(?:显示|表明|指出|发现))"
    r"|(?<=found that)|(?<=show[sn] that)| (?=and (?:is|are|was|were|has|have|had|it|he|she|they|[a-z]{3,}ed)\b)"
)
_ASIDE = re.compile(r"\(([^()]{0,300}+)\)")


def unmarked(text: str) -> str:
    """Put spaces over Markdown's marks, link targets and struck-out words, so that offsets hold."""
    return _MARKUP.sub(lambda markup: " " * len(markup[0]), text)


def spelled(plain: str, wording: Wording) -> str:
    text = re.sub("[⁰¹²³⁴⁵⁶⁷⁸⁹½¼¾]", r"^\g<0>", _NAME_BEFORE_NUMBER.sub(r"\1 §", visible(plain)))
    text = re.sub(r"(?<=[A-Z])#|(?<=[a-z] )A\b|(?<=[\d ][kKMG])b\b|(?<=[\d ]m)W", r"\g<0>^", text).replace(
        "#^", "^"
    )  # C#, hepatitis A, Mb and mW.
    text = re.sub(r"n['’]t\b", " not", re.sub(r"\bcan(?:no|['’])t\b", "can not", wording.fold(key_of(text))))
    return " ".join(re.sub("(?<![^,;])[全总楼塔桥山身](?=[高长宽重])", "", text).split())


@dataclass(frozen=True)
class Clause:
    text: str
    known: list[Figure]  # The figures that the marks in `text` stand for.

    @cached_property
    def tokens(self) -> list[str]:
        text = re.sub(r"\b(is|are|was|were|has|have|had|not) an?\b|\bdo (?=not)", r"\1", self.text)
        words = _WORD.findall(re.sub(r"\bdoes not (\w+)", r"not \1s", text))
        return ["#" if re.match(MARK, word) else same for word in words if (same := _SAME.get(word, word))]

    @cached_property
    def words(self) -> list[str]:
        return [token for token in self.tokens if token != "¬"]

    @cached_property
    def figures(self) -> list[Figure]:
        return [self.known[ord(mark) - _FIRST_MARK] for mark in re.findall(MARK, self.text)]

    @property
    def written(self) -> str:
        text = re.sub(MARK, lambda mark: self.known[ord(mark[0]) - _FIRST_MARK].spelling, self.text)
        return re.sub("[§^]", "", text)

    @cached_property
    def parts(self) -> list["Clause"]:
        parts = (Clause(text.strip(' "“”’「」『』'), self.known) for text in _PAUSE.split(self.text))
        return [part for part in parts if part.words]


def marked(folded: str, *, asides: bool = False) -> Clause:
    """Return a sentence with marks for its figures. Without `asides`, brackets stay only if they cast doubt."""
    text = _ASIDE.sub(lambda it: f",{it[1]}," if cues.DOUBT.search(it[1]) else it[0] * asides, folded)
    known: list[Figure] = []

    def mark(match: re.Match[str]) -> str:
        figure, is_in_title = figure_of(match), re.match("[^《]*》", text[match.end() :][:30])
        if is_in_title or (re.fullmatch("[一-龥]|one", match[0]) and not figure.is_measure):
            return match[0]  # These are words, as in 《三體》, 張三 and 一些.
        known.append(figure)
        return chr(_FIRST_MARK + len(known) - 1) + "%" * bool(match["percent"] or match["tenths"])

    return Clause(re.sub(rf"\bon (?={MARK})", "in ", FIGURES.sub(mark, text)), known)
