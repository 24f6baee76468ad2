"""Sentences that a page sets out only to deny, as fact checks do."""

import re
from collections.abc import Callable

from retrieval.judge import cues
from retrieval.passages import sentence_spans

_REACH = 160
_MYTH = (
    r"(?:网[路络]|常见的?|不实|错误的?)?(?:谣言|谣传|迷思|误解|误区|传言|传闻|网传|流言|假消息|假新闻|假讯息)(?:内容)?"
    r"|(?:错误|不实)的?(?:说法|观念|[讯信消]息)"
    r"|(?:(?:the|an?) (?:[a-z-]+ ){0,2}|common |popular |urban |false )?"
    r"(?:myth|rumou?r|hoax|misconception|lie|legend|claim|fake news)s?"
)
_FALSE = (
    r"(?:部分|完全)?(?:错误?|假|不实|不正确|不属实|不对|并非如此|并非事实|不是真的|不是事实)的?"
    r"|(?:(?:mostly|partly|completely|totally|simply|entirely) )?"
    r"(?:false|untrue|wrong|incorrect|fake|misleading|baseless|unfounded|nonsense|debunked|not (?:true|so|the case"
    r"|correct|accurate))"
)
# A label and nothing more: under "Myth: ..." comes the correction.
_HEADING = re.compile(rf"\W*(?:{_MYTH}|{_FALSE})[ #]{{0,2}}[\d一二三四五六七八九十]{{0,3}}[^\w.。!?]*")
_RATING = re.compile(
    rf"\W*(?:(?:verdict|rating|ruling|fact[ -]check|fact|查核结果|查证结果|结论|真相|事实|判定)\W{{1,4}})?"
    rf"(?:(?:{_FALSE})(?:[^\w:]*$|[,!。.])|(?:{_MYTH})[.。!])"
)
_DENIAL_OF_THAT = re.compile(
    r"\W*(?:(?:但是?|然而|不过|其实|事实上|实际上|经查证?|but|however|yet|in fact|actually|no)\W{0,2}){0,2}"
    r"(?:(?:这|此|该|以上|上述)(?:[一个种项则些类样]的?){0,2}(?:说法|[讯消信]息|传言|传闻|内容|观念|说)?|(?=[纯并]))"
    r"(?:其实|完全|根本|纯粹|早已|已经|[只都全也已并]){0,2}(?:[是为]|纯属|被|遭到?|证实){0,3}(?:一?[个则种])?"
    rf"(?:(?:[^\W不非]{{1,12}}的)?(?:{_MYTH})|{_FALSE}|推翻|驳斥|[没毫]?[有无](?:科学)?[根依]据)(?!\w)"
    r"|\W*(?:(?:but|however|yet|in fact|actually|no|except),? )?"
    r"(?:(?:(?:none of )?(?:that|this)|it|(?:that|this|the|these|such) (?:claim|statement|idea|belief|story|rumou?r)s?)"
    r"(?:,? (?:however|of course|though),?)?"
    r"(?:['’]s| is| was| are| were| ha(?:s|ve)(?: since| long)? been| turned out to be)"
    rf"(?: (?:just|only|simply|actually|in fact))? ?(?:{_MYTH}|{_FALSE}"
    r"|n['’]t (?:true|so|the case|correct|accurate)|disproved|refuted|retracted)"
    r"(?! ?(?:that|to|for|of)\b)\b|none of (?:that|this|it) is true|or so\b)"
)


def retraction_of(plain: str, start: int, end: int, spell: Callable[[str], str]) -> str | None:
    """The heading just above the sentence or the sentence just after it, folded, if that calls it false."""
    if cues.REPORTS.search(spell(plain[start:end])):
        return None  # "Many believe so" stays true when what they believe is false.
    before, after = plain[max(start - _REACH, 0) : start].rstrip(), plain[end : end + _REACH]
    heading = spell(before.rpartition("\n")[2])
    if _HEADING.fullmatch(heading):
        return heading
    following = next((spell(after[left:right]) for left, right in sentence_spans(after)), "")
    return following if _RATING.match(following) or _DENIAL_OF_THAT.match(following) else None
