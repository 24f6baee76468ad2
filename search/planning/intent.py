"""A query's words often say how recent a page it wants, and whether it wants news."""

import re
from dataclasses import dataclass

from django.utils import timezone

from retrieval.chinese import fold

_ROC_OFFSET = 1911  # Year 1 of the Republic of China was 1912.
# These are matched against folded text, so they are written in Simplified characters. The narrowest window comes first.
_THIS = "(?<![日基成资样版课剧脚])本"
_WINDOWS = {
    "day": r"(?<![如至当古])今[天日晚早夜晨](?!头条)|即时(?![通翻])|实时(?:新闻|行情|路况)"
    r"|\b(?:today|tonight|breaking news)\b",
    "week": rf"{_THIS}(?:周|星期)|(?<![线网加以])[这上]个?(?:周|星期|礼拜)(?![期围边长])|昨[天日晚]|前天(?!气)"
    r"|近日(?![本点])|这几天|\b(?:yesterday|(?:this|last|past) week)\b",
    "month": rf"{_THIS}月|[这上]个月|最新|最近(?!邻)|近期|近况"
    r"|\b(?:latest|newest|recent(?:ly)?|(?:this|last|past) month)\b",
    "year": r"今年|本年度|\b(?:this|past) year\b",
}
_WINDOW_PATTERNS = {name: re.compile(pattern) for name, pattern in _WINDOWS.items()}
_NEWS = re.compile(
    r"新闻(?![系学稿台])|消息(?![队推框])|快讯|头条|时事|记者会|灾情|战况|选情|开票|\b(?:news|headlines)\b"
)
_EVENTS = re.compile(
    r"台风|地震|疫情|停班|停课|选举|股价|股市|汇率|油价|发布|宣布|进展|事故|比分|战争|冲突|局势"
)
_YEAR = re.compile(r"(?<![\d.])(?:(19\d\d|20\d\d)(?=\s?年|\s|$))")
# Without 民國, three digits are a year of the Republic only before a month or the like, or as a word of their own.
_BARE = r"1(?:0[1-9]|[12]\d)"
_ROC_YEAR = re.compile(
    rf"民[國国]\s*(\d{{1,3}})\s*(?=年)|(?<![\d.元前])({_BARE})\s*(?=[學学]年|年(?:度|\s*\d\d?月))"
    rf"|(?<!\S)({_BARE})(?=年(?![前後后來来間间的歷历老終终]|一遇|校[慶庆]))"
)
_FILLER = re.compile(
    r"有?(?:什么|哪些|甚么)|发生|[的了有吗呢啊事]|\b(?:what|is|s|are|the|any|happened|in|on)\b|\W"
)
_NEEDS_READING = re.compile(
    r"为什么|为何|如何|怎[么样]|比较|差[异别]|区别|优缺点|原因|步骤|教[学程]|分析|\b(?:why|how|vs|versus|compare|explain|difference)\b"
)


@dataclass(frozen=True, slots=True)
class Intent:
    news: bool = False
    time_range: str | None = None
    year: int | None = None


def infer(query: str) -> Intent:
    folded = fold(with_common_era(query))
    this_year = timezone.now().year
    years = [int(year) for year in _YEAR.findall(folded)] or [this_year - 1] * ("去年" in folded)
    window = next((name for name, pattern in _WINDOW_PATTERNS.items() if pattern.search(folded)), None)
    if years and max(years) < this_year - 1:
        window = None  # "The latest of 2019" is not recent.
    elif this_year in years:
        window = window or "year"
    news = bool(_NEWS.search(folded) or (window not in (None, "year") and _EVENTS.search(folded)))
    return Intent(news, window, years[0] if len(set(years)) == 1 else None)


def without_recency(query: str) -> str | None:
    """Return the query without the words that only ask for something recent, which old headlines hold too.

    Return None if nothing is left, as in 今天有什麼新聞.
    """
    subject = fold(query)
    for pattern in (*_WINDOW_PATTERNS.values(), _NEWS):
        subject = pattern.sub(" ", subject)
    return " ".join(subject.split()) if _FILLER.sub("", subject) else None


def with_common_era(query: str) -> str:
    """Rewrite 民國113年 as 2024年."""
    return _ROC_YEAR.sub(lambda year: str(int(year[1] or year[2] or year[3]) + _ROC_OFFSET), query)


def needs_reading(query: str) -> bool:
    """Tell whether snippets are unlikely to be enough."""
    return bool(_NEEDS_READING.search(fold(query)))
