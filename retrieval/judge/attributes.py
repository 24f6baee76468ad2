"""Reads a claim that gives a value for a topic, as "X的導演是Y" and "X的導演是誰？Y" do, in any order of words."""

import re

from retrieval.judge import cues
from retrieval.judge.clauses import MARK, Clause, clauses_of, marked, size_of
from retrieval.judge.figures import Agreement, compare
from retrieval.judge.quoting import excludes

_ANSWER = re.compile(r"(.{3,40}?(?:\?|[^\x00-\x7f](?=[ :])))[ :]*([^,;?]{1,40}?)[.。]?")
_EQUATION = re.compile(r"([^,;]{2,60}?)(?:(?<!不)是|为| is | was )([^,;?]{1,40}?)[.。]?")
_KIND_OF_VALUE = "(?:日期|时[间候]|年份|国家|地点|城市)(?![^是在什哪多?])"
_ASKING = re.compile(f"{_KIND_OF_VALUE}|什么|多少个?|哪[里个一]?|[是叫在有谁的了吗呢?《》 ]|{MARK}")
# An attribute in a claim, by its last two characters, may be any of the others in a source.
_ALIKE = ["导演|执导", "举办|举行", "办国|主办|举[办行]", "作者|作家", "发售|发行|上市", "始人|创[立办]"]
_LINK = r"[ :】\"“「《]*(?:[就则即被]?(?:是|[定订称名]?为|叫做?)| is | was |由|[位定]?[于在])?[ :\"“「《]*"
# The attribute is the topic's only after these words, or after the topic's own. A 副導演 is someone else.
_LEAD = r"(?:^|[,;。:【《 ]|由于|宣布|[时现候]任|原著|[该本][片书届剧]?|[及兼并])"
_BEATING = r"(?:[^,。不未没被]{0,12}(?:击败|战胜|力克)[^,。]{1,12},)?"
_GAINS = f"{_BEATING}(?:最终)?(?:成为|[夺获赢]得|当选|[担出]任)了?"
_BY = f"(?:[是于在由]{{0,2}}|搭载|采用|[于至到日 {MARK[1:-1]}]{{0,9}}在[^,;。不未没]{{0,12}}?(?=.{{2,9}}举[办行]))"
_SAME_CLAUSE = f"[^,;。不未没延迟消撤停重宣并后{MARK[1:-1]}]{{0,20}}"
_WITH_OTHERS = (
    r"(?:、[^,;。的不未没]{2,24}|[和与及][^,;。的不未没]{2,24}(?=共同|联合))?(?:共同|联合|编剧[并及兼和])?"
)
# A value or an attribute must be whole. 李明 is not 李明華, and the 冠軍 is not the 冠軍熱門.
_ENDS = r'(?= ?(?:[,;。、"“”」》]|\.(?!\S)|$|[和与及兼并]|[担出]任))'
_GOES_ON = (
    "(?=[是在于也将曾说]|表示|指出|主持|出席|今[天日])"  # After a title and a name, as in 導演李明表示.
)
_TITLE = re.compile("《[^《》]+》")


def attribute_agreement(claim: Clause, stated: str, before: str, after: str) -> Agreement | None:
    """The value must stand right beside the attribute in the sentence, and the rest of the topic in or near it."""
    if not (parts := _ANSWER.fullmatch(claim.text) or _EQUATION.fullmatch(claim.text)):
        return None
    sentence = marked(stated)
    if (" was " in claim.text) != (" was " in stated) or not re.search(
        rf"[的?]|\bthe |[^ -~] |{MARK}", claim.text
    ):
        return None  # 貓是動物 cannot be turned round.
    topic, value = (Clause(part, claim.known) for part in parts.groups())
    letters = (MARK if re.match(MARK, each) else re.escape(each) for each in value.text.replace(" ", ""))
    said = f"(?<![a-z])(?P<value>{' ?'.join(letters)})(?![a-z的之])"
    turned_round = rf"(?:^|[:把将]|每年的?) ?{said}{_LINK}{re.escape(topic.text)}(?:[,.。;]|$)"
    years = {figure.value for figure in topic.figures if figure.value > 1000}
    is_attribute = (parts.re is _ANSWER or "的" in topic.text) and value.text not in topic.text
    beside = _beside(topic, value, said, stated, before, after) if is_attribute else []
    for pattern in [turned_round, *beside]:
        for found in re.finditer(pattern, sentence.text):
            opening = clauses_of(Clause(sentence.text[: found.end()], sentence.known))
            rest = clauses_of(Clause(sentence.text[found.end() :], sentence.known))
            is_retracted = any(cues.RETRACTS.search(clause.text) for clause in rest)
            is_retracted |= any(cues.RELATES.search(clause.text) for clause in opening[:-1])
            if is_retracted or any(cues.casts_doubt(clause.text) for clause in opening):
                continue
            pairs = zip(value.figures, Clause(found["value"], sentence.known).figures, strict=True)
            differing = [pair for pair in pairs if compare(*pair) != "same"]
            dates = [figure for clause in opening for figure in clause.figures if figure.date]
            if not differing and not (years and dates and dates[-1].value not in years):
                return "same"
            if pattern is turned_round and len(differing) == 1:
                return "clash" if excludes(differing[0], claim.text, size_of(claim.words)) else None
    return None


def _beside(topic: Clause, value: Clause, said: str, stated: str, before: str, after: str) -> list[str]:
    """Return patterns for the value after the attribute and before it. The attribute ends the topic."""
    subject, sentence = _ASKING.sub("", topic.text), marked(stated)
    head = f"(?:{next((each for each in _ALIKE if each[:2] == subject[-2:]), re.escape(subject[-2:]))})"
    has_no_subject = re.match(f"{_LEAD}(?:[其该本]|最[后终],|{MARK}|{said}|{head})", sentence.text)
    context = marked(f"{before} {stated} {after}", asides=True) if has_no_subject else sentence
    has_words = all(word in context.words for word in topic.words if word.isascii() or word in subject[:-2])
    # The name must start a word there, since 南蘇丹 is not 蘇丹. Another work's title takes the attribute.
    name = subject[:-2][:4]
    is_named = re.search(rf"(?<![^\W在是为于的称年a-z\d]){re.escape(name)}", context.text)
    since = re.split("。 ?", before.rpartition(name or "。")[2])[1:]
    has_moved_on = name not in stated and any(map(cues.OWN_SUBJECT.match, since))
    titles = _TITLE.findall(sentence.text) or _TITLE.findall(before)[-1:]
    own_titles = [Clause(title, []).words for title in _TITLE.findall(topic.text)]
    is_own = all(Clause(title, []).words in own_titles for title in titles)
    is_topic = is_own if own_titles else topic.figures or (is_named and not has_moved_on)
    has_figures = {figure.value for figure in topic.figures} <= {figure.value for figure in context.figures}
    if not (3 <= len(subject) <= 20 and is_topic and has_words and has_figures):
        return []
    own = f"[{re.escape(topic.text)}的《》 本该此届次片{MARK[1:-1]}]{{0,30}}"
    is_date = [bool(figure.date) for figure in value.figures] == [True]
    between = (
        f"(?:[在于]{_SAME_CLAUSE})?(?:正式|全球)?"
        if is_date
        else f"{_WITH_OTHERS}(?:{_GAINS}|,是|{_LINK}){own}"
    )
    link = f"(?:(?:,[^,]{{0,20}})?,?发生[于在]{_SAME_CLAUSE}|{_LINK})" if is_date else _LINK
    value_after = f"{link}{said}(?![至到起前后以之~-])" if is_date else f"{link}{said}{_ENDS}"
    after_title = [] if value.figures else [f"{_LEAD}{own}{head}{said}{_GOES_ON}"]
    value_before = f"{_BY}{said}{between}{head}{_ENDS}"
    return [f"{_LEAD}{own}{head}{value_after}", f"{_LEAD}{own}{value_before}", *after_title]
