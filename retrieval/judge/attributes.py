"""Reads a claim that gives a value for a topic, as "X的導演是Y" and "X的導演是誰？Y" do, in any order of words."""

import re

from retrieval.judge.clauses import MARK, Clause, marked, size_of
from retrieval.judge.figures import Agreement, compare
from retrieval.judge.quoting import excludes

_MOST_MISSING = (
    0.15  # The share of the topic's words that may be absent. Chosen on rgb-fact-zh's tuning rows.
)
_ANSWER = re.compile(r"(.{3,40}?(?:\?|[^\x00-\x7f](?=[ :])))[ :]*([^,;?]{1,40}?)[.。]?")
_EQUATION = re.compile(r"([^,;]{2,60}?)(?:(?<!不)是|为| is | was )([^,;?]{1,40}?)[.。]?")
_ASKING = re.compile(
    r"(?:日期|时[间候]|年份|国家|地点|城市)(?![^是在什哪多?])|什么|多少个?|哪[里个一]?|[是叫在有谁的了吗呢?《》 ]"
)
_VERBS = {
    "导演": "执导",
    "举办": "主办|举行",
    "办国": "主办|举办",
    "作者": "作家|创作",
    "发售": "发行|上市",
    "始人": "创[立办建]",
}
_LINK = r"[ :】\"“「《]*(?:[就则即被]?(?:是|[定订称名]?为|叫做?)| is | was |由|[位定]?[于在])?[ :\"“「《]*"
# The attribute is the topic's only after these words, or after the topic's own. A 副導演 is someone else.
_LEAD = r"(?:^|[,;。:【 ]|由于|[时现候]任|原著|最[后终],|[其该本][片书届剧]?|[及兼并])"
_GAINS = r"(?:[以在击战][^,。不未没]{0,20},)?(?:最终)?(?:成为|[夺获赢]得|当选|[担出]任)了?"
_WITH_OTHERS = r"(?:[、和与及][^,;。的不未没]{2,24})?(?:共同|联合|编剧[并及兼和])?"


def attribute_agreement(claim: Clause, stated: str, around: str) -> Agreement | None:
    """The value must stand right beside the attribute in the sentence, and the rest of the topic `around` it."""
    if not (parts := _ANSWER.fullmatch(claim.text) or _EQUATION.fullmatch(claim.text)):
        return None
    sentence = marked(stated)
    topic, value = (Clause(part, claim.known) for part in parts.groups())
    letters = (MARK if re.match(MARK, each) else re.escape(each) for each in value.text.replace(" ", ""))
    said = f"(?<![a-z])(?P<value>{' ?'.join(letters)})(?![a-z的之])"
    turned_round = rf"(?:^|[,:把将]|每年的?) ?{said}{_LINK}{re.escape(topic.text)}(?:[,.。;]|$)"
    asked = {figure.value for figure in topic.figures if figure.value > 1000}  # Years.
    is_attribute = (parts.re is _ANSWER or "的" in topic.text) and value.text not in topic.text
    for pattern in [turned_round, *(_beside(topic, value, said, sentence, around) if is_attribute else [])]:
        for found in re.finditer(pattern, sentence.text):
            pairs = zip(value.figures, Clause(found["value"], sentence.known).figures, strict=True)
            differing = [pair for pair in pairs if compare(*pair) != "same"]
            years = [
                f.date[0] for f in Clause(sentence.text[: found.end()], sentence.known).figures if f.date
            ]
            if not differing and not (asked and years and years[-1] not in asked):
                return "same"
            if (
                pattern is turned_round
                and len(differing) == 1
                and excludes(*differing[0], claim.text, size_of(claim.words))
            ):
                return "clash"
    return None


def _beside(topic: Clause, value: Clause, said: str, sentence: Clause, around: str) -> list[str]:
    """Return patterns for the value after the attribute and before it. The attribute ends the topic."""
    subject = _ASKING.sub("", topic.text)
    head = f"(?:{re.escape(subject[-2:])}|{_VERBS.get(subject[-2:], '(?!)')})"
    own = rf"(?:[{re.escape(subject)}的《》 ]|{MARK}|[本该此][届次片]?)"
    has_no_subject = re.match(f"{_LEAD}(?:[其该本]|{MARK}|{said}|{head})", sentence.text)
    if not (
        3 <= len(subject) <= 20
        and _is_about(topic, subject, marked(around, asides=True) if has_no_subject else sentence)
    ):
        return []
    names = "|".join(re.escape(subject[at : at + 2]) for at in range(max(len(subject) // 2 - 2, 1)))
    owner, aside = f"(?:{_LEAD}|{names}){own}{{0,30}}", rf"(?:(?!{MARK})[^,;。不未没]){{0,20}}"
    is_date = [bool(figure.date) for figure in value.figures] == [True]
    between = aside if is_date else f"{_WITH_OTHERS}(?:{_GAINS}|{_LINK}){own}{{0,30}}"
    return [
        f"{owner}{head}(?:发生)?{_LINK}{said}",
        f"{owner}(?:[是于在由]{{0,2}}|搭载|采用){said}{between}{head}",
    ]


def _is_about(topic: Clause, subject: str, text: Clause) -> bool:
    words = [word for word in topic.words if word.isascii() or word in subject[:-2]]
    missing = [word for word in words if word not in text.words]
    has_figures = {figure.value for figure in topic.figures} <= {figure.value for figure in text.figures}
    return has_figures and not any(map(str.isascii, missing)) and len(missing) <= _MOST_MISSING * len(words)
