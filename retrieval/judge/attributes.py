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
_LEAD = r"(?:^|[,;。:【 ]|由于|宣布|[时现候]任|原著|最[后终],|[其该本][片书届剧]?|[及兼并])"
_BEATING = (
    r"(?:[^,。不未没被]{0,12}(?:击败|战胜|力克)[^,。]{1,12},[^,。不未没]{0,6}|[以在][^,。不未没]{0,20},)?"
)
_GAINS = f"{_BEATING}(?:最终)?(?:成为|[夺获赢]得|当选|[担出]任)了?"
_BY = f"(?:[是于在由]{{0,2}}|搭载|采用|[于至到日 {MARK[1:-1]}]{{0,9}}在[^,;。不未没]{{0,12}}?(?=.{{2,9}}举[办行]))"
_SAME_CLAUSE = f"[^,;。不未没{MARK[1:-1]}]{{0,20}}"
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
    years = {figure.value for figure in topic.figures if figure.value > 1000}
    is_attribute = (parts.re is _ANSWER or "的" in topic.text) and value.text not in topic.text
    for pattern in [turned_round, *(_beside(topic, value, said, sentence, around) if is_attribute else [])]:
        for found in re.finditer(pattern, sentence.text):
            # Doubt counts from the clauses before the match, or from those after it that take it back.
            before = clauses_of(Clause(sentence.text[: found.end()], sentence.known))
            after = clauses_of(Clause(sentence.text[found.end() :], sentence.known))
            if any(cues.casts_doubt(c.text) for c in before) or any(
                cues.RETRACTS.search(c.text) for c in after
            ):
                continue
            pairs = zip(value.figures, Clause(found["value"], sentence.known).figures, strict=True)
            differing = [pair for pair in pairs if compare(*pair) != "same"]
            dates = [figure for clause in before for figure in clause.figures if figure.date]
            if not differing and not (years and dates and dates[-1].value not in years):
                return "same"
            if pattern is turned_round and len(differing) == 1:
                return "clash" if excludes(differing[0], claim.text, size_of(claim.words)) else None
    return None


def _beside(topic: Clause, value: Clause, said: str, sentence: Clause, around: str) -> list[str]:
    """Return patterns for the value after the attribute and before it. The attribute ends the topic."""
    subject = _ASKING.sub("", topic.text)
    head = f"(?:{next((each for each in _ALIKE if each[:2] == subject[-2:]), re.escape(subject[-2:]))})"
    has_no_subject = re.match(f"{_LEAD}(?:[其该本]|{MARK}|{said}|{head})", sentence.text)
    context = marked(around, asides=True) if has_no_subject else sentence
    has_words = all(word in context.words for word in topic.words if word.isascii() or word in subject[:-2])
    has_figures = {figure.value for figure in topic.figures} <= {figure.value for figure in context.figures}
    if not (3 <= len(subject) <= 20 and has_words and has_figures):
        return []
    own = f"[{re.escape(topic.text)}的《》 本该此届次片{MARK[1:-1]}]{{0,30}}"
    openings = (re.escape(subject[at : at + 2]) for at in range(max(len(subject) // 2 - 2, 1)))
    owner = f"(?:{_LEAD}|{'|'.join(openings)}){own}"
    is_date = [bool(figure.date) for figure in value.figures] == [True]
    between = _SAME_CLAUSE if is_date else f"{_WITH_OTHERS}(?:{_GAINS}|,是|{_LINK}){own}"
    happened = "|发生" if is_date and "时" in topic.text else ""
    link = f"(?:(?:,[^,]{{0,20}})?,?发生[于在]{_SAME_CLAUSE}|{_LINK})" if is_date else _LINK
    return [f"{owner}{head}{link}{said}", f"{owner}{_BY}{said}{between}(?:{head}{happened})"]
