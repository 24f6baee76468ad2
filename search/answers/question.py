"""A question pins down names, years and codes, and asks for one kind of thing."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

from retrieval.bm25 import Terms
from retrieval.chinese import CJK, fold, has_han
from retrieval.codes import model_numbers
from retrieval.everyday.cantonese import in_standard_chinese
from retrieval.everyday.thesaurus import Thesaurus, is_in_thesaurus
from retrieval.glossary import Glossary
from retrieval.names import proper_nouns
from retrieval.tagging import PERSON_OR_PLACE_TAGS, tagged_words
from search.answers.days import days_asked, spellings_of_days
from search.answers.offices import office_asked

_LONGEST_EVERYDAY = 12  # Chinese characters or English words, without empty ones. The better of 12 and 15.
_SHORTEST_RESPELT = 4  # Characters of a code. Written apart, A4 would be in "a 4-day week".

# All patterns here are for folded text, which is in lower case and Simplified characters.
_EMPTY_WORDS = re.compile(
    r"为什么|为何|什么样?|甚么|怎么样?|怎样|如何|有?多[少久大高长远重]|哪里|哪些|哪一?[个位种项]?|请问|是否|[何几谁吗呢的了是]"
    r"|\b(?:how (?:many|much|long|often)|my|me|we|our|you|your|should|would|could|there|get|am)\b"
)

_YEAR = re.compile(r"(?<![\da-z.])(?<![\da-z]-)(?:1\d|20)\d\d(?![\d.]?\d|[a-z])")
_RELATIVE_YEAR = re.compile(r"[去今明同次翌]年|\b(?:last|this|next) year")
# Each tells one of a series from the others: iPhone 15, 第38條, 民國112年, the E of CEO, 女單, 殘奧會.
_IN_SERIES = [
    re.compile(r"(?<![a-z])(?P<series>[a-z]{2,20}) ?(?P<which>\d{1,3}(?:\.\d+)?)(?!\d|,\d)"),
    re.compile(r"第 ?(?P<which>\d+) ?(?P<series>[条届章季集版期])"),
    re.compile(r"(?P<series>民国) ?(?P<which>\d+) ?年"),
    re.compile(r"(?<![a-z])(?P<series>c)(?P<which>[efimot])o(?![a-z])"),
    re.compile(r"(?<![男女])(?P<which>[男女])子?(?P<series>[单双篮足排]|[主配]角)"),
    re.compile(r"(?P<which>残?)(?P<series>奥)运?会"),
]
_CONDITION = re.compile(r"\b(?:when|if|while) (?:the|our|a) c[efimot]o\b")
_QUOTED = re.compile(r'[《「『“"]([^》」』”"]{2,30})[》」』”"]')
_WESTERN_PLACE = re.compile(r"\b(?:(?:(?:North|South|East|West)(?:ern)?|New|Equatorial) )?[A-Z][a-z]+")
_QUALIFIER = re.compile(r"[东西南北新内外白]|赤道|巴布亚新|\w+ ")
_KIND_OF_PLACE = re.compile(r"(?<=..)(?:共和国|王国|[国省州市县区])$")
_UNIT = re.compile(rf"[{CJK}]|[a-z\d]+")
_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")

_NUMERAL = "〇零一二两三四五六七八九十百千万亿半"
_AMOUNT = re.compile(
    rf"(?<![\d月])(?!\d{{4}}年|\d+月){_NUMBER.pattern}|(?!一[个些种般直定样起致份])[{_NUMERAL}]+.|免费"
    r"|\b(?:one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen|\w{3,5}ty|hundred|thousand"
    r"|million|half|once|twice|free|zero|hourly|daily|weekly|monthly|yearly)\b"
)
_TIME = re.compile(
    rf"[\d{_NUMERAL}元]+\s?(?:[年月日号点时]|世纪)|\d\d[:/.-]\d|\d{{4}}|..(?:时期|年间|年代|时代|朝|期间|之[前后])"
    r"|[周每][一二三四五六日天周月年]|星期.|\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.? ?\d"
    r"|\b(?:\w+day|century|after|before|when|if|once|every|until|during|\d+ ?[ap]m)\b"
)
ASKS_TIME = re.compile(
    r"哪一?[年天日]|何[年时]|什么时[候间]|几[月号点]|[西公]元几|民国几|(?<!多长)(?<!多少)时间\W*$|日期"
    r"|\bwhen(?:'s| (?:is|are|was|were|do|does|did|will|would|can|could|should|must|has|have|to)\b|\W*$)|^when\b[^,]*$"
    r"|\b(?:what|which) (?:year|date)"
)
ASKS_AMOUNT = re.compile(
    r"多少|几(?![乎何])|多[大高长远久重深宽]|(?:[数量率额价费]|价格|收入|营收|[高长深宽速温]度|面积|人口)(?:是|为|为何)?\W*$"
    r"|\bhow (?:many|much|long|often|old|tall|high|far|big|large)\b|\b(?:price|cost|height|population)\W*$"
    r"|\bwhat (?:is|was) the (?:price|cost|height|population) of\b"
)
_ASKS_NAME = re.compile(
    r"谁|哪一?位|哪一?个人|何人|\bwhom?\b|哪里|哪儿|何处|何地|在哪(?![一个年])|地点|哪一?[个座]?(?:国|城市|地)"
)


def _tagged(folded: str) -> list[tuple[str, str]]:
    return tagged_words(folded) if has_han(folded) else []


def has_name(text: str) -> bool:
    return any(proper_nouns(text))


def _forms(name: str) -> list[str]:
    """Chinese names are shortened freely, so any two neighbouring characters of one stand for it."""
    return [a + b for a, b in pairwise(_KIND_OF_PLACE.sub("", name))] if has_han(name) else [name]


def _places(text: str) -> set[str]:
    """Return the names that may be places, each in full: 南蘇丹 and South Sudan, and not the Sudan in them."""
    words = [("", ""), *_tagged(fold(text))]
    chinese = {
        _KIND_OF_PLACE.sub("", (before if before in ("东", "西", "南", "北") else "") + word)
        for (before, _), (word, tag) in pairwise(words)
        if tag in PERSON_OR_PLACE_TAGS and len(word) > 1
    }
    return chinese | {name.lower() for name in _WESTERN_PLACE.findall(text)}


def _districts(folded: str) -> list[str]:
    return [word for word, tag in _tagged(folded) if tag == "ns" and len(word) > 2 and word[-1] in "市县省"]


def _bodies(folded: str) -> list[str]:
    return [word for word, tag in _tagged(folded) if tag == "nt" and len(word) > 3]


def _is_part_of(short: str, long: str) -> bool:
    """几内亚 is part of 赤道几内亚 and 几内亚比绍, and Sudan of South Sudan."""
    if long.endswith(short):
        return bool(_QUALIFIER.fullmatch(long.removesuffix(short)))
    return has_han(short) and long.startswith(short) and len(long) > len(short) + 1


def _in_series(folded: str) -> set[tuple[str, str]]:
    return {(found["series"], found["which"]) for rule in _IN_SERIES for found in rule.finditer(folded)}


def _matches(pattern: re.Pattern[str]) -> Callable[[str], list[str]]:
    return lambda text: pattern.findall(fold(text))


_KINDS = [
    (ASKS_TIME, _matches(_TIME)),
    (ASKS_AMOUNT, _matches(_AMOUNT)),
    (_ASKS_NAME, proper_nouns),
]


@dataclass(frozen=True)
class _Wordings:
    """This class gives the synonyms of a question's words, and the other ways of writing its codes and days."""

    glossary: Glossary | None

    def synonyms(self, folded: str) -> list[tuple[str, tuple[str, ...]]]:
        words = Thesaurus(self.glossary).synonyms(folded) if self.glossary else []
        codes = [code for code in model_numbers(folded) if len(code.typed) >= _SHORTEST_RESPELT]
        respelt = [(code.typed, tuple(gap.join(code.parts) for gap in ("", *"-_ "))) for code in codes]
        return [*words, *respelt, *spellings_of_days(folded)]


class Question:
    def __init__(self, text: str, glossary: Glossary | None) -> None:
        self.text = text = in_standard_chinese(text)
        self.folded = folded = fold(text)
        self.terms = Terms(content_of(folded) or text, _Wordings(glossary))
        self.years = set(_YEAR.findall(folded))
        self.days = days_asked(folded)
        self.office = office_asked(folded)
        self.codes = set(model_numbers(folded))
        # The tagger takes some common words, such as 特休, for names.
        nouns = proper_nouns(unicodedata.normalize("NFKC", text))
        self._names = {name for name in nouns if not (has_han(name) and is_in_thesaurus(name))}
        self._forms_of_names = [*map(_forms, self._names), *([title] for title in _QUOTED.findall(folded))]
        is_pinned = self._forms_of_names or self.years or self.codes
        # "Who signs off an order?" is seldom in its document's words, and the reranker then underrates the answer.
        self.is_everyday = not is_pinned and len(_UNIT.findall(content_of(folded))) <= _LONGEST_EVERYDAY
        self._districts = _districts(folded)
        self._bodies = _bodies(folded)
        self._places = _places(text)
        # "In 3 days" names nothing.
        self._members = {
            (series, which)
            for series, which in _in_series(folded)
            if series in self._names or series == "c" or has_han(text) or folded.startswith(series)
        }
        if _CONDITION.search(folded):  # "Who signs when the CEO is away?" is not about the CEO.
            self._members = {each for each in self._members if each[0] != "c"}
        self._things = next((things for asks, things in _KINDS if asks.search(folded)), None)

    def lacks_kind(self, sentence: str) -> bool:
        """Say whether the question asks for a time, an amount or a name, and the sentence brings no new one."""
        return bool(self._things and all(thing in self.folded for thing in self._things(sentence)))

    def names_in(self, folded: str) -> list[bool]:
        """Say for each of the question's names whether the text has it."""
        return [any(form in folded for form in forms) for forms in self._forms_of_names]

    def lacks_code(self, folded: str) -> bool:
        """KX-2067 is also written KX2067 or kx 2067, but KX-20671 is another code."""
        return not all(re.search(code.pattern, folded) for code in self.codes)

    def has_other_code(self, folded: str) -> bool:
        """Whether the text has a code of the same family, as KX-2001 is to KX-2067."""
        families = {code.family for code in self.codes}
        return any(code.family in families for code in set(model_numbers(folded)) - self.codes)

    def has_other_member(self, folded: str, context: str) -> bool:
        """Whether the text names another of a series, as iPhone 14 is to iPhone 15, and the context lacks ours."""
        others = {series for series, _which in _in_series(folded)} & {
            series for series, _which in self._members
        }
        near = {
            (series, form) for series, which in _in_series(context) for form in (which, which.split(".")[0])
        }
        return bool(others) and not self._members & near

    def has_other_place(self, text: str, context: str) -> bool:
        """Whether the text has a place whose name holds one of ours or is held by it, and the context lacks ours."""
        folded = fold(context)
        if not any(ours[:2] in folded or ours[-2:] in folded for ours in self._places):
            return False  # This spares most sentences the tagging.
        named = _places(text) - self._places
        for ours in self._places:
            longer = [name for name in named if _is_part_of(ours, name)]
            has_ours = folded.count(ours) > sum(map(folded.count, longer))
            if not has_ours and (longer or any(_is_part_of(name, ours) for name in named)):
                return True
        return False

    def has_other_district(self, folded: str, context: str) -> bool:
        """Whether the text names another city or county, as 台北市 is to 新北市, and the context lacks ours."""
        lacking = {name[-1] for name in self._districts if name[:-1] not in context and name[-1] in folded}
        return bool(lacking) and any(name[-1] in lacking for name in _districts(folded))

    def has_other_body(self, folded: str, context: str) -> bool:
        """Whether the text names a like body, as 中國電信 is to 中國聯通, and the context lacks ours."""
        return any(
            (ours[:2] == other[:2] or ours[-2:] == other[-2:]) and other not in self.folded
            for ours in self._bodies
            if ours not in context and (ours[:2] in folded or ours[-2:] in folded)
            for other in _bodies(folded)
        )

    def has_other_year(self, folded: str) -> bool:
        years = set(_YEAR.findall(folded))
        return bool(self.years and years and not self.years & years and not _RELATIVE_YEAR.search(folded))

    def is_in_language_of(self, text: str) -> bool:
        return _is_cjk(self.text) == _is_cjk(text)


def content_of(folded: str) -> str:
    content = _EMPTY_WORDS.sub(" ", folded)
    return content if any(map(str.isalnum, content)) else ""


def _is_cjk(text: str) -> bool:
    """Chinese holds many Latin names, and English few Chinese ones, so a tenth of the text is enough."""
    return 10 * len(re.findall(f"[{CJK}]", text)) > len(text)
