"""Finds the numbers and dates in folded text, with the words that bound them."""

import re
from dataclasses import replace
from decimal import Decimal

from retrieval.judge.figures import REPUBLIC_EPOCH, Bound, Figure
from retrieval.judge.numerals import HAN_DIGITS, ORDINALS, SMALL, TENS, value_of

FIGURE = "\ue000"  # Stands in the text for each figure taken out of it.

_BEFORE = {
    Bound.ABOUT: "大约|大概|(?<![纽条合公契盟预节制缔签])约|将近|接近|(?<![附最邻靠])近|about|around|approximately"
    "|roughly|nearly|almost|circa",
    Bound.AT_MOST: "[不未]超过|不多于|不高于|至多|最多|at most|up to|no more than|not more than",
    Bound.AT_LEAST: "不少于|不低于|至少|最少|at least|no less than|no fewer than",
    Bound.OVER: "超过|多于|高于|大于|逾|more than|greater than|over|above",
    Bound.UNDER: "不到|不足|不满|未满|少于|低于|小于|less than|fewer than|under|below",
}
_BOUND_BEFORE = re.compile(
    "(?<![a-z])(?:{})[为有是达在于]? *(?P<currency>[$€£¥]?)$".format(
        "|".join(f"(?P<{bound.name}>{words})" for bound, words in _BEFORE.items())
    )
)
_BOUND_AFTER = re.compile(
    r"(?P<unit> ?[^\W\d]{0,3}?|%)(?:(?P<ABOUT>左右)|(?P<AT_LEAST>[或及]?以上)|(?P<AT_MOST>[或及]?以[下内]))"
)
_DEADLINE_BEFORE = re.compile(r"\b(?:before|after|until|since|by) $")
_DEADLINE_AFTER = re.compile("[之以]?[前后起]")

_D = f"[{''.join(HAN_DIGITS)}]"
_ARABIC = r"(?:\d{1,3}(?:,\d{3}){1,6}(?!\d)|\d{1,24})(?:\.\d{1,24})?|(?<![\w.])\.\d{1,24}"
_POWER = "[十百万亿]|千(?![米克瓦卡])|兆(?![瓦赫字比位帕])"  # In 千米 and 兆瓦 they belong to the unit.
_SCALE = f"(?:{_POWER}){{1,3}}"
_LARGE = r"(?:hundred|thousand|million|billion|trillion)\b"
_BELOW_100 = rf"(?:(?:{'|'.join(TENS)})(?:[- ](?:{'|'.join(list(SMALL)[1:10])}))?|{'|'.join(SMALL)})\b"
_ENGLISH = rf"\b(?:{_BELOW_100}|a(?= {_LARGE}))(?:(?: {_LARGE}){{1,2}}(?: (?:and )?{_BELOW_100})?){{0,5}}"
_DIGITS = rf"(?:{_ARABIC})(?: *{_SCALE}(?:\d{{1,4}}{_SCALE}){{0,3}}(?:(?<=[万亿])\d{{1,4}}(?:,\d{{3}})?)?| +{_LARGE})?"
_HAN = rf"(?:{_D}|[十廿卅]|[百千](?=[人名年元]))(?:{_D}|{_POWER}){{0,20}}(?:点{_D}{{1,8}}(?![十刻分]|{_D})[万亿]?)?"
_COUNT = r"\d{1,4}|[一二三四五六七八九十廿卅]{1,3}"
_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec"
_MONTH = (
    r"\b(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?"
    r"|oct(?:ober)?|(?:nov|dec)(?:ember)?)\b\.?"
)
_DAY = r"\d{1,2}(?:st|nd|rd|th)?\b"
_FIGURE = re.compile(
    rf"(?=[\d.\-−负百千民中西公十廿卅{''.join(HAN_DIGITS)}]|\b[adefjmnostz])(?:"
    rf"(?P<numeric_date>\d{{4}}(?P<mark>[-/.])\d\d?(?P=mark)\d\d?)(?!\d)"
    rf"|(?P<english_date>(?:{_DAY} (?:of )?{_MONTH}|{_MONTH} {_DAY})(?:,? \d{{4}}\b)?|{_MONTH},? \d{{4}}\b)"
    rf"|(?:(?P<republic>(?:中华)?民国)|[西公]元)? *(?P<year>\d{{1,4}}|(?<=民国)元|{_HAN}) *年"
    rf"(?: *(?P<month>{_COUNT}) *月(?: *(?P<day>{_COUNT}) *[日号])?)?"
    rf"|(?P<lone_month>{_COUNT}) *月(?: *(?P<its_day>{_COUNT}) *[日号])?"
    rf"|(?:(?<=\bin )|(?<=since )|(?<=until ))(?P<named_month>{_MONTH})(?!,? \d)"
    rf"|(?<=the )(?P<ordinal>{'|'.join(ORDINALS)})\b"
    rf"|(?P<percent>百分之 *)?(?P<minus>(?<![a-z\d%)\-年月日])[-−](?=\d)|负(?=\d)|零下)?"
    rf"(?:(?P<digits>{_DIGITS})|(?P<english>{_ENGLISH})|(?P<han>{_HAN}|(?<=分之)百))"
    rf"(?P<more>[多余馀](?P<then>[万亿])?)?(?P<tenths>成(?![为立功员本长绩分])(?P<odd>[1-9一二三四五六七八九])?)?)"
)
# A Chinese numeral counts something only before a measure word or after one of these.
_MEASURE = re.compile(
    "[个位名人次届座条家所间种类项件本部册卷篇首张只头匹辆架艘台栋层楼岁天日周季期代世号倍元块角吨斤克米里尺吋寸"
    "亩度级等章节集场局轮枚颗粒棵株支枝把份批组队军师团国省州县市区镇乡村站线路段任胜败负票席户口门科款点时秒页字句"
    "大小子女册套片幅封杯瓶碗道处线°%]|分[钟之]|公[里尺斤分顷升吨克]|千[米克瓦卡]|平方|立方|[美欧日港][元币]|英[里尺镑]|[毫厘]"
)
_COUNTS_NEXT = re.compile("(?:第|星期|礼拜|周|分之)$")
_WORD_ENDING_IN_ONE = re.compile("[统唯惟同每另这那哪某单万逐专划不]一$")
_IDIOM = re.compile("一(?:度|时|点|部分|大|小|道|路|口|头|片|等)|十字|三角|四处|二次元|两岸")


def take_figures(folded: str) -> tuple[str, list[Figure]]:
    """The text with `FIGURE` in place of each figure, and the figures in order."""
    pieces, figures, copied_to = [], [], 0
    for match in _FIGURE.finditer(folded):
        if match.start() < copied_to or (match["han"] and not _is_number(match)):
            continue
        figure, unit = _date(match) or _number(match)
        before, end = folded[copied_to : match.start()], match.end()
        if bounded := _BOUND_BEFORE.search(before, max(len(before) - 20, 0)):
            figure = replace(figure, bound=_bound_of(bounded))
            before = before[: bounded.start()] + bounded["currency"]
        trailing = _BOUND_AFTER.match(folded, end)
        if trailing and figure.bound in (Bound.EXACT, _bound_of(trailing)):
            figure = replace(figure, bound=_bound_of(trailing))
            unit, end = unit + trailing["unit"], trailing.end()
        if figure.finer and (_DEADLINE_BEFORE.search(before[-8:]) or _DEADLINE_AFTER.match(folded, end)):
            figure = replace(figure, is_deadline=True)
        pieces += [before, FIGURE, unit]
        figures.append(figure)
        copied_to = end
    return "".join(pieces) + folded[copied_to:], figures


def _bound_of(match: re.Match[str]) -> Bound:
    return next(Bound[name] for name, words in match.groupdict().items() if words and name.isupper())


def _is_number(match: re.Match[str]) -> bool:
    """一些, 十分 and 統一 hold numerals but are ordinary words."""
    text, (start, end) = match.string, match.span("han")
    if match["percent"] or match["minus"] or _COUNTS_NEXT.search(text, max(start - 2, 0), start):
        return True
    if _IDIOM.match(text, start) or _WORD_ENDING_IN_ONE.match(text, max(start - 1, 0), end):
        return False
    is_compound = end - start > 1 and re.search("[十百千万亿]", match["han"])
    is_answer = end == len(text) and text.endswith(("为", "是", "达"), 0, start)
    return bool(is_compound or is_answer or match["tenths"] or _MEASURE.match(text, end))


def _number(match: re.Match[str]) -> tuple[Figure, str]:
    if match["ordinal"]:
        return Figure(*value_of(match["ordinal"])), "th "
    spelling = match["digits"] or match["han"] or match["english"].removeprefix("a ")
    value, step = value_of(spelling + (match["then"] or ""))
    if match["tenths"]:
        value, step = value * 10 + (value_of(match["odd"])[0] if match["odd"] else 0), Decimal(1)
    figure = Figure(
        -value if match["minus"] else value,
        step,
        Bound.OVER if match["more"] else Bound.EXACT,
        is_date=bool(
            re.fullmatch(r"1\d{3}|20\d\d", match[0]) and not _MEASURE.match(match.string, match.end())
        ),
    )
    return figure, "%" if match["percent"] or match["tenths"] else ""


def _date(match: re.Match[str]) -> tuple[Figure, str] | None:
    """With the unit that stays in the text: none for a year, so that 2024-03-05 reads like 2024年3月5日."""
    if match["numeric_date"]:
        return _from_parts(*match["numeric_date"].split(match["mark"])), ""
    if english := match["english_date"] or match["named_month"]:
        return _english_date(english)
    if match["lone_month"]:
        return _from_parts(match["lone_month"], match["its_day"]), "月"
    if not match["year"]:
        return None
    date = _from_parts(match["year"].replace("元", "1"), match["month"], match["day"])
    if match["republic"]:
        return replace(date, value=date.value + REPUBLIC_EPOCH), ""
    return date, ""


def _english_date(text: str) -> tuple[Figure, str]:
    month = next(str(number) for number, name in enumerate(_MONTHS.split(), 1) if name in text)
    numbers = {len(digits) == 4: digits for digits in re.findall(r"\d+", text)}
    year, day = numbers.get(True), numbers.get(False)
    return _from_parts(year, month, day), "" if year else "月"


def _from_parts(*spellings: str | None) -> Figure:
    largest, *finer = (value_of(spelling)[0] for spelling in spellings if spelling)
    return Figure(largest, finer=tuple(map(int, finer)), is_date=True)
