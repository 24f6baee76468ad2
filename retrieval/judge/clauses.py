"""Turns claims and sources alike into clauses: words in one spelling, with figures and negations set apart."""

import re
from dataclasses import dataclass
from functools import cached_property

from retrieval.chinese import CJK
from retrieval.glossary.lexicon import key_of
from retrieval.judge import cues
from retrieval.judge.figures import FIGURES, Figure, figure_of
from retrieval.visible import visible
from retrieval.wording import Wording

FIGURE = "#"  # This word stands for each figure.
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
    r"\b(?!(?:In|On|At|By|Of|From|Since|Only|About|Over|The|Some|Around|Nearly|Almost|Just|All"
    r"|Jan|Feb|Ma[ry]|Apr|Ju[nl]|Aug|Sep|Oct|Nov|Dec)[a-z]*\b)"
    r"([a-z]{0,9}[A-Z][A-Za-z]{0,20}|flight|route|chapter|section|article|room|version|type|phase)[ -]?(?=\d)",
    re.ASCII,
)
# In each group, the first word stands for the others. ¬ is a negation, and what _ stands for is left out.
_SAME_WORDS = """¬ 不 没 没有 未 尚未 无 非 not no, 是 为, 在 于, 和 与 及 以及, 至 到 to, have has, % percent,
    m 米 公尺 meters metres, km 公里 千米 kilometers kilometres, kg 公斤 千克 kilograms, buy bought, win won,
    借 藉, 划 画, 分 份, 象 像, 它 牠, _ 的 了 有 也 亦 并 且 而 则 但 却 但是 然而 此外 已 已经 正式
    the and but however also do does did officially"""
_CANONICAL = {word: group[0].strip("_") for group in map(str.split, _SAME_WORDS.split(",")) for word in group}
_NO_NEGATIONS = (
    "非[常洲]|[南东西北中除]非|无[论数锡线限]|无人[机车]|差点没|未[来必]|不[仅但断久少同管论]|[淹沉]没|只有"
)
_WORD = re.compile(
    "|".join(word for word in _CANONICAL if len(word) > 1 and not word.isascii())
    + rf"|{_NO_NEGATIONS}|{MARK}|(?<={MARK})[/:](?={MARK})|[{CJK}%$€£¥+<>=≠≤≥±^°]|[^\W{CJK}]+"
)
_INFLECTION = re.compile(r"(?<=[a-z]{3})(?:ie[sd]|y|e[sd]?|(?<!s)s)$")  # A stemmer would join too many words.
_PAUSE = re.compile(
    rf"[,;。!?]|(?<!{MARK}):|:(?!{MARK})|\.(?: |$)|——|(?<=(?:研究|调查|数据|结果|报告)(?:显示|表明|指出|发现))"
    r"|(?<=found that)|(?<=show[sn] that)| (?=and (?:is|are|was|were|has|have|had|it|he|she|they|[a-z]{3,}ed)\b)"
)
_ASIDE = re.compile(r"\([^()]{0,300}+\)")
# A claim may leave these out: an event's date, what follows that in English, a pronoun, and the 樓 of 樓高.
_OMISSIBLE = [
    re.compile(rf"(?:^|[于在]) ?{MARK}(?![代前后以之至到起间底初末的和与及、度\-~])| (?:in|on) {MARK}$"),
    re.compile(rf"(?<= [io]n {MARK}) (?:for|by|after|following|as|at|in|near|with|under) .*"),
    re.compile("^[全总楼塔桥山身](?=[高长宽重])|^(?:[他她它]|(?:it|he|she) )"),
]
_COPULA = re.compile(r"(?<![不但于就还要或总别其])是|位于| (?:is|was) ")


def unmarked(text: str) -> str:
    """Put spaces over Markdown's marks, link targets and struck-out words, so that offsets hold."""
    return _MARKUP.sub(lambda markup: " " * len(markup[0]), text)


def spelled(plain: str, wording: Wording) -> str:
    text = re.sub("[⁰¹²³⁴⁵⁶⁷⁸⁹½¼¾]", r"^\g<0>", _NAME_BEFORE_NUMBER.sub(r"\1 §", visible(plain)))
    text = re.sub(r"(?<=[A-Z])#|(?<=[\d ][kKMG])b\b|(?<=[\d ]m)W", r"\g<0>^", text)  # C#, Mb and mW.
    text = re.sub(r"\bcan(?:no|['’])t\b", "can not", wording.fold(key_of(text)))
    text = re.sub(r"\b(is|are|was|were|has|have|had|not) an?\b", r"\1", re.sub(r"n['’]t\b", " not", text))
    return " ".join(text.split())


@dataclass(frozen=True)
class Clause:
    text: str
    known: list[Figure]  # The figures that the marks in `text` stand for.

    @cached_property
    def _tokens(self) -> list[str]:
        words = (_CANONICAL.get(word, word) for word in _WORD.findall(self.text))
        return [_INFLECTION.sub("", word) for word in words if word]

    @cached_property
    def words(self) -> list[str]:
        return [FIGURE if re.match(MARK, token) else token for token in self._tokens if token != "¬"]

    @cached_property
    def figures(self) -> list[Figure]:
        return [self.known[ord(mark) - _FIRST_MARK] for mark in re.findall(MARK, self.text)]

    @cached_property
    def negations(self) -> list[int]:
        """Return the places in `words` that a negation stands before."""
        places = (at for at, token in enumerate(self._tokens) if token == "¬")
        return [at - count for count, at in enumerate(places)]

    @cached_property
    def shorter(self) -> list["Clause"]:
        """Return the shorter clauses that it implies. "Earned $5 in 2020" holds only with its date."""
        is_event = not (self.negations or cues.casts_doubt(self.text)) and all(f.date for f in self.figures)
        return [Clause(rule.sub("", self.text), self.known) for rule in _OMISSIBLE[0 if is_event else 2 :]]

    @cached_property
    def subject(self) -> "Clause | None":
        """Return the X of "X is a ...", of which the next clauses go on to speak."""
        is_plain = not (self.negations or cues.GOVERNS.search(self.text) or cues.RELATES.search(self.text))
        copula = is_plain and _COPULA.search(self.text)
        return Clause(self.text[: copula.start()], self.known) if copula else None

    @property
    def is_frame(self) -> bool:
        is_date = len(self.words) <= 2 and any(figure.date for figure in self.figures)
        return is_date or bool(cues.FRAME.match(self.text))


def marked(folded: str, *, asides: bool = False) -> Clause:
    """Return a sentence with marks for its figures. Without `asides`, brackets stay only if they cast doubt."""
    text = folded if asides else _ASIDE.sub(lambda aside: aside[0] * cues.casts_doubt(aside[0][1:-1]), folded)
    known: list[Figure] = []

    def mark(match: re.Match[str]) -> str:
        known.append(figure_of(match))
        return chr(_FIRST_MARK + len(known) - 1) + "%" * bool(match["percent"] or match["tenths"])

    return Clause(re.sub(rf"\bon (?={MARK})", "in ", FIGURES.sub(mark, text)), known)


def clauses_of(sentence: Clause) -> list[Clause]:
    clauses = (Clause(text.strip(' "“”’「」『』'), sentence.known) for text in _PAUSE.split(sentence.text))
    return [clause for clause in clauses if clause.words]


def size_of(words: list[str]) -> float:
    """Count words, taking a Chinese character as half of one."""
    return sum(1 if word.isascii() else 0.5 for word in words if word != FIGURE)
