"""These rules complete a follow-up in Chinese or English. They leave alone any question that they do not know."""

import re
from collections.abc import Sequence
from itertools import filterfalse

from retrieval.chinese import fold, has_han
from search.planning.follow_ups.topics import ChatQuestion
from search.planning.parts.items import likeness
from search.planning.parts.vocabulary import ASKS
from search.planning.parts.words import Kind, Word

_LONGEST = 200  # Characters. A longer message is prose, which brings its own context.

# These patterns are for folded text.
_COURTESY = re.compile(
    r"(?:(?:hi|hello|ok(?:ay)?|thanks?|you|great|[你您]好|[谢多感]谢你?|好的?|了解|嗯)\W*+)++"
)
_LEAD = re.compile(
    r"(?:(?:and|so|then|ok(?:ay)?|thanks)\b|好的|谢谢|那么|那(?![个里儿边些座家本部位])|还有|至于|[\s,.!。])*"
)
_WHAT_ABOUT = re.compile(r"(?:what|how) about (?P<english>.+?)\W*|(?P<chinese>.{1,20}?)(?:的话)?呢\W*")
_PREPOSITION = re.compile(r"(?:(?:in|for|at|on|of|the|its|his|her|their) |如果是?|换成|在|[它他她]们?的)*")
_PRONOUN = re.compile(
    r"\b(?:(?P<owner>its|his|their|her(?= \w))|he|she|him|her|they|them|(?:this|that) one"
    # In "is it safe to swim" and "what time is it", the word stands for nothing.
    r"|(?<!time is )it(?!(?: \w+)? (?:to|that)\b| takes?\b| (?:rain|snow))|(?:this|that)(?=\W*$)"
    r"|(?P<place>(?<!is )(?<!are )(?<!was )(?<!were )there(?! (?:is|are|was|were|be)\b)))\b"
    r"|(?<![其吉利维排])[它他她牠]们?|[这那][里儿边]|(?:[这那][个座家本部位间款项]|^该)"
)
_PERSON = re.compile(r"he|she|him|his|her|[他她]|.位")
_CLAUSE_END = re.compile(r"[,;?.。]|\b(?:and|but|if|when|because)\b")
# A verb with no subject is about the topic only in such a question. 怎麼減肥 is about nothing else.
_ASKS_OF_AN_EVENT = re.compile(r"什么时候|何时|哪一?年|几点|的\W*$")
_ASKS_THE_EFFORT = re.compile(r"how (?:much|long) (?:does|will|would) it (?:cost|take)\W*")
_ABOUT_THE_SPEAKERS = re.compile(r"\byour?\b|[你您]")
_TIME = re.compile(r"\d|[今明去前后昨][天年]|today|tomorrow|yesterday|(?:last|next|this) (?:year|month|week)")


def by_rules(question: str, earlier: Sequence[str]) -> str:
    if len(question) > _LONGEST or _is_courtesy(question):
        return question
    context = ""
    for text in filterfalse(_is_courtesy, (*earlier, question)):
        is_usable = context and max(len(context), len(text)) <= _LONGEST
        context = _completed(ChatQuestion.of(text), ChatQuestion.of(context)) if is_usable else text
    return context or question


def _is_courtesy(text: str) -> bool:
    return bool(_COURTESY.fullmatch(fold(text)))


def _completed(whole: ChatQuestion, before: ChatQuestion) -> str:
    lead = _end_of(_LEAD, whole.folded)
    asked = ChatQuestion.of(whole.text[lead:])
    about = _WHAT_ABOUT.fullmatch(asked.folded)
    start, end = about.span(about.lastgroup or 0) if about else (0, len(asked.text.rstrip("?？.。 ")))
    is_fragment = about or re.search("and|那", whole.folded[:lead])
    if is_fragment and not (ASKS.search(asked.folded[start:end]) or _is_a_clause(asked)):
        start += _end_of(_PREPOSITION, asked.folded[start:end])
        return _substituted(ChatQuestion.of(asked.text[start:end]), before)
    if _ASKS_THE_EFFORT.fullmatch(asked.folded) and (action := before.action()):
        return f"{asked.text[:end]} to {action}{asked.text[end:]}"
    if pronoun := _loose_pronoun(asked):
        return _with_topic(asked, pronoun, before) or whole.text
    if _lacks_a_subject(asked) and (topic := before.topic()):
        return _joined(topic, asked.text)
    return whole.text


def _end_of(pattern: re.Pattern[str], text: str) -> int:
    return found.end() if (found := pattern.match(text)) else 0


def _is_a_clause(asked: ChatQuestion) -> bool:
    return bool(re.match(r"(?:is|are|was|were|do|does|did|can|will)\b", asked.folded))


def _substituted(new: ChatQuestion, before: ChatQuestion) -> str:
    """Put the new words in the place of those that they are most like: 高雄 for 台北, or 2020 for 2024."""
    content = [word for word in new.words if word.is_content]
    if not content:
        return before.text
    has_name = bool(new.of_kind(Kind.NAME))
    if _TIME.match(new.folded):
        times = [word for word in before.words if _TIME.match(word.text)]
        return _replaced(before, times[:1], new.text) if times else _joined(new.text, before.text)
    if content[-1].kind is Kind.ATTRIBUTE:
        return new.text if has_name else _joined(before.topic(), new.text)
    phrases = before.phrases()
    if has_name and (names := before.of_kind(Kind.NAME)):
        nearest = max(names, key=lambda name: likeness(name, content[-1]))
        whole = next(run for run in phrases if nearest in run)
        return _replaced(before, [word for word in whole if word.kind is Kind.NAME], new.text)
    if phrases and (has_han(before.text) or not before.of_kind(Kind.NAME)):
        return _replaced(before, max(phrases, key=lambda run: likeness(run[-1], content[-1])), new.text)
    return _joined(before.topic(), new.text)


def _replaced(question: ChatQuestion, words: list[Word], text: str) -> str:
    return question.text[: words[0].start] + text + question.text[words[-1].end :]


def _loose_pronoun(asked: ChatQuestion) -> re.Match[str] | None:
    """Return the first pronoun, unless the question itself has something earlier for it to stand for."""
    if not (pronoun := _PRONOUN.search(asked.folded)):
        return None
    ahead = [word for word in asked.words if word.is_content and word.end <= pronoun.start()]
    has_clause = ahead and _CLAUSE_END.search(asked.folded, ahead[0].end, pronoun.start())
    return None if has_clause or any(word.kind is Kind.NAME for word in ahead) else pronoun


def _with_topic(asked: ChatQuestion, pronoun: re.Match[str], before: ChatQuestion) -> str:
    if not (topic := before.topic(is_person=bool(_PERSON.fullmatch(pronoun[0])))):
        return ""
    topic = f"{topic}'s" if pronoun["owner"] else f"in {topic}" if pronoun["place"] else topic
    end = (
        pronoun.start()
        if re.match("[这那][个座家本部位间款项]..", asked.folded[pronoun.start() :])
        else pronoun.end()
    )
    return asked.text[: pronoun.start()] + topic + asked.text[end:]


def _lacks_a_subject(asked: ChatQuestion) -> bool:
    if _ABOUT_THE_SPEAKERS.search(asked.folded):
        return False
    content = [word.kind for word in asked.words if word.is_content]
    if _ASKS_OF_AN_EVENT.search(asked.folded) and content[-1:] == [Kind.VERB]:
        content.pop()
    return set(content) <= {Kind.ATTRIBUTE} and bool(content or ASKS.search(asked.folded))


def _joined(first: str, second: str) -> str:
    return (first + second if has_han(first[-1:]) and has_han(second[:1]) else f"{first} {second}").strip()
