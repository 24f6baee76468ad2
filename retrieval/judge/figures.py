"""Reads numbers and dates by their value, so that 三千九百五十二 is 3,952 and 民國113年 is 2024."""

import re
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal

from retrieval.dates import MONTH_PATTERN, REPUBLIC_EPOCH, month_number

Agreement = Literal["same", "clash", "unclear"]

_WORDS = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
    seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety"""
_VALUES = dict(zip(_WORDS.split(), [*range(20), *range(20, 100, 10)], strict=True))
_SPELLED = rf"\b(?:{'|'.join(_VALUES)})\b(?:(?<=ty)[ -](?:{'|'.join(list(_VALUES)[1:10])})\b)?"
_TO_DIGITS = str.maketrans("〇○零一二两三四五六七八九点", "0001223456789.", ",")
_SCALES = {"十": 10, "百": 100, "千": 1000, "万": 10**4, "亿": 10**8, "兆": 10**12}
_SCALES |= {"hundred": 100, "thousand": 1000, "million": 10**6, "billion": 10**9, "trillion": 10**12}
_SCALE = "(?:[十百万亿]|千(?![米克瓦卡])|兆(?![瓦赫字比位帕]))"  # In 千米 and 兆瓦 they belong to the unit.
_HAN = "[〇○零一二两三四五六七八九]"
_COUNT = rf"(?:\d{{1,4}}|(?:{_HAN}|[十百]){{1,6}})"
_NUMBER = (
    rf"(?:(?:\d{{1,3}}(?:,\d{{3}}){{1,6}}(?!\d)|\d{{1,24}})(?:\.\d{{1,24}})?|(?<![\w.])\.\d{{1,24}}"
    rf"|{_SPELLED}(?: hundred (?:and )?{_SPELLED})?)"
    rf"(?: ?{_SCALE}{{1,3}}(?:\d{{1,4}}{_SCALE}?){{0,3}}| (?:hundred|thousand|[mb]illion|trillion)\b)?"
    rf"|(?:{_HAN}|十|[百千](?=[人名年元]))(?:{_HAN}|{_SCALE}){{0,20}}(?:点{_HAN}{{1,8}}[万亿]?)?"
)
_BOUNDS = {
    "about": "大约|大概|(?<![纽条合公契盟预节制缔签])约|将近|接近|about |around |approximately |roughly |nearly ",
    "over": "(?<![不未])(?:超过|多于|高于|大于|逾)|(?<!no )(?<!not )more than |over ",
    "under": "不到|不足|未满|(?<!不)(?:少于|低于|小于)|(?<!no )(?<!not )(?:less|fewer) than ",
}
_DAY = r"(?:st|nd|rd|th)?\b"
FIGURES = re.compile(
    rf"(?:{'|'.join(f'(?P<{bound}>{words})' for bound, words in _BOUNDS.items())})?(?:"
    rf"(?P<iso>\d{{4}}[-/]\d\d?[-/]\d\d?)(?!\d)"
    rf"|(?P<english>(?:\d\d?{_DAY} (?:of )?{MONTH_PATTERN}|{MONTH_PATTERN}\.? \d\d?{_DAY})(?:,? \d{{4}}\b)?"
    rf"|{MONTH_PATTERN},? \d{{4}}\b|(?<=\bin ){MONTH_PATTERN})"
    rf"|(?:(?:(?P<republic>(?:中华)?民国)|[西公]元|(?=\d{{3}}|{_HAN}{{4}})) ?(?P<year>{_COUNT}) ?年|(?={_COUNT} ?月))"
    rf"(?: ?(?P<month>{_COUNT}) ?月(?: ?(?P<day>{_COUNT}) ?[日号])?)?"
    rf"|(?P<label>§|(?<=第))?(?P<percent>百分之)?(?P<minus>(?<![a-z\d%)\-年月日])(?<!\d )[-−–]|零下)?"
    rf"(?<![a-z\d])(?P<number>{_NUMBER})(?P<tenths>(?<![\d十百千万]{{2}})成(?:{_HAN}|(?=[的以左多,。]|$)))?"
    r"(?P<more>[多余])?)"
)
# A number is known to measure something only before one of these. Otherwise it may be a name, as in 波音737 and 三重.
_UNIT = re.compile(
    r" ?(?:[个位名人座家所间种项件本部册篇首张只辆架艘栋层岁天年周倍元吨斤克米里尺度枚颗棵票席户秒页字°%]|次$"
    r"|公(?![车交路园])|分钟|小时|千[米克瓦]|平方|立方|[美欧日港][元币]|英[里尺镑]|[毫厘])| [a-z]{2}|[,.;。]|$"
)
_INEXACT = re.compile(r" ?[^\W\d]{0,3}?(?:左右|以[上下内])|[之以元]?[前后起]")
_LIMIT = re.compile(r"(?:[至最][少多]有?|(?:at least|at most|up to) \$?)$")


@dataclass(frozen=True, slots=True)
class Figure:
    value: Decimal  # A date's is its year, or 0.
    step: Decimal = Decimal(1)  # What its last written place is worth: 1,000 in 1.2萬.
    bound: str = ""  # A key of `_BOUNDS`, or "vague".
    date: tuple[int, ...] = ()  # Year, month and day, with 0 for each that is not given.
    is_measure: bool = False


def figure_of(match: re.Match[str]) -> Figure:
    is_limit = _LIMIT.search(match.string, max(match.start() - 10, 0), match.start())
    bound = next((name for name in _BOUNDS if match[name]), "over" if match["more"] else "")
    bound = bound or ("vague" if _INEXACT.match(match.string, match.end()) or is_limit else "")
    if not (spelling := match["number"]):
        date = _date(match)
        return Figure(Decimal(date[0]), bound=bound, date=date)
    value, step = _value_of(spelling)
    if match["tenths"]:  # 三成五 is 35%.
        value = value * 10 + int(match["tenths"][1:].translate(_TO_DIGITS) or 0)
    following = match.string[match.end() : match.end() + 4]
    is_year = re.fullmatch(r"1\d{3}|20\d\d", spelling) and following[:1].isascii() and match["label"] is None
    is_measure = bool(_UNIT.match(following)) and match["label"] is None and spelling not in ("一", "one")
    is_measure |= match["label"] == "" and bool(
        re.match("[大高长](?![学道街中速])", following)
    )  # It is a rank.
    date = (int(value), 0, 0) if is_year else ()
    return Figure(-value if match["minus"] else value, step, bound, date, is_measure)


def _date(match: re.Match[str]) -> tuple[int, ...]:
    if match["iso"]:
        return tuple(map(int, re.split("[-/]", match["iso"])))
    if text := match["english"]:
        numbers = {len(digits) == 4: int(digits) for digits in re.findall(r"\d+", text)}
        return numbers.get(True, 0), month_number(text), numbers.get(False, 0)
    year, month, day = (int(_value_of(match[part] or "0")[0]) for part in ("year", "month", "day"))
    return year + (REPUBLIC_EPOCH if match["republic"] else 0), month, day


def _value_of(spelling: str) -> tuple[Decimal, Decimal]:
    digits, terms, step = spelling.translate(_TO_DIGITS), list[Decimal](), Decimal(1)
    for part in re.findall(r"\d*\.?\d+|[a-z]+|[^\s.-]", digits.replace(" and ", " ")):
        if scale := _SCALES.get(part):
            smaller = [term for term in terms if term < scale] or [Decimal(1)]
            terms = [*(term for term in terms if term >= scale), sum(smaller, Decimal(0)) * scale]
            step *= scale
        else:
            terms.append(Decimal(_VALUES.get(part, part)))
            step = Decimal(1).scaleb(int(terms[-1].as_tuple().exponent))
    if short := re.search("([百千万])[1-9]$", digits):  # 三千五 is 3,500.
        terms[-1] *= _SCALES[short[1]] // 10
    return sum(terms, Decimal(0)), step if step < 1 or step >= 1000 else Decimal(1)


def compare(claimed: Figure, stated: Figure) -> Agreement:
    gap, is_same_bound = stated.value - claimed.value, claimed.bound == stated.bound
    if claimed.date and stated.date:
        if abs(gap) == REPUBLIC_EPOCH or not is_same_bound:  # 113年 may be 民國113年.
            return "unclear"
        pairs = list(zip(claimed.date, stated.date, strict=True))
        if any(ours and theirs and ours != theirs for ours, theirs in pairs):
            return "clash"
        is_implied = all(ours == theirs or not (ours or claimed.bound) for ours, theirs in pairs)
        return "same" if is_implied else "unclear"
    if is_same_bound and not gap:  # Version 3.1 is not 3.10.
        return "same" if claimed.step == stated.step or max(claimed.step, stated.step) >= 1 else "unclear"
    is_close = abs(gap) <= abs(stated.value) / 10
    if claimed.bound or stated.bound:
        fits = {"about": True, "over": gap > 0, "under": gap < 0}.get(claimed.bound)
        if not stated.bound and fits is not None:
            return "clash" if not fits else "same" if is_close else "unclear"
        is_ruled_out = not claimed.bound and {"over": gap > 0, "under": gap < 0}.get(stated.bound)
        is_far = (
            is_same_bound and claimed.bound == "about" and abs(gap) > max(claimed.value, stated.value) / 2
        )
        return "clash" if is_ruled_out or is_far else "unclear"
    may_be_rounded = claimed.step != stated.step and abs(gap) < max(claimed.step, stated.step) and is_close
    last_place = Decimal(1).scaleb(int(claimed.value.normalize().as_tuple().exponent))
    if claimed.value >= 10_000:  # Large counts are often rounded without a word: 2342萬 becomes 2300萬.
        may_be_rounded |= abs(gap) * 2 < last_place and abs(gap) <= abs(stated.value) / 50
    return "unclear" if may_be_rounded or bool(claimed.date) != bool(stated.date) else "clash"
