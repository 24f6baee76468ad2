"""This module finds what a question is about, which is what a pronoun in the next one stands for."""

import re
from dataclasses import dataclass, replace
from itertools import groupby, pairwise

from retrieval.chinese import has_han
from search.planning.parts.words import Kind, Word, folded_in_place, words_of

# These patterns are for folded text.
_FILLER = re.compile(
    r"i|tell|explain|give|show|list|describe|please|me|us|more|ok|okay|so|then|now|also|like|get|[a-z]+'[a-z]+"
    r"|请|请问|告诉|介绍|一下|帮|想|知道|说说|那|那么|钱|块|元|岁|天|人|几.?|是|多少钱|.?多[大高长远久重深宽快贵]|办|去|做|用"
)
# These are asked about a thing too, beside those that the splitting rules know.
_ATTRIBUTE = re.compile("门票|门票价格|开放时间|营业时间|交通|历史|规模|气候|气温")
_LONGEST_ATTRIBUTE = 3  # Chinese characters. A longer word that ends like one, such as 光合作用, is a thing.
_WHO = re.compile(r"谁|哪一?位|\bwho\b")
# The answer to such a question is a thing with a name of its own, and the next question is about that.
_ASKS_FOR_A_THING = re.compile(
    r"最.{1,8}(?:是|叫|在)(?:哪|什么)|哪.{0,6}最|首都|\bcapital\b"
    r"|\b(?:what|which)\b.*\bthe (?:\w+est|most|least|first)\b"
)
_ASKING = re.compile(
    r"^(?:(?:what|which|who|where)(?:['’]s| (?:is|are|was|were))|tell me(?: about)?) |^(?:请问|谁是|什么是)"
    r"|[是叫在]?(?:谁|哪.{0,3}|什么(?:名字)?)[呢啊]?\W*$|\W+$"
)
_ACTION = re.compile(
    r"\b(?:(?:how|where|when) (?:(?:do|can|should) (?:i|we|you)|to)|^(?:can|should) (?:i|we)) (.+?)\W*$"
)
# In "a visa for Canada", the name only tells which visa. In "the population of Canada", it is the topic.
_THING_WITH_A_NAME = re.compile(r"\ban? (?:[a-z]+ ){1,3}?(?:for|to|in|from|at) (?:[a-z]+ ){0,2}$")


def _kind_of(word: Word, before: Word | None) -> Kind:
    if _FILLER.fullmatch(word.text) or (before and before.text == "how"):  # As in "how tall".
        return Kind.FUNCTION
    if _ATTRIBUTE.fullmatch(word.text):
        return Kind.ATTRIBUTE
    if word.kind is Kind.ATTRIBUTE and has_han(word.text) and len(word.text) > _LONGEST_ATTRIBUTE:
        return Kind.COMMON
    is_part_of_a_name = before and before.kind is Kind.NAME and word.text.isdigit() and len(word.text) < 4
    return Kind.NAME if is_part_of_a_name else word.kind  # As in 台北101.


@dataclass(frozen=True, slots=True)
class ChatQuestion:
    text: str
    folded: str  # It has the text's own offsets.
    words: list[Word]

    @classmethod
    def of(cls, text: str) -> "ChatQuestion":
        words = words_of(text)
        plain = [
            replace(word, kind=_kind_of(word, before)) for before, word in pairwise([None, *words]) if word
        ]
        return cls(text, folded_in_place(text), plain)

    def of_kind(self, *kinds: Kind) -> list[Word]:
        return [word for word in self.words if word.kind in kinds]

    def phrases(self) -> list[list[Word]]:
        """Return the runs of words that may name a thing, those with a name first."""
        kinds = {Kind.NAME, Kind.COMMON}
        if not has_han(self.text) and self.of_kind(Kind.NAME):
            kinds = {Kind.NAME}  # An English verb cannot be told from a common noun.
        elif not self.of_kind(*kinds):
            kinds = {Kind.VERB}
        runs = [list(run) for is_in, run in groupby(self.words, lambda word: word.kind in kinds) if is_in]
        return sorted(runs, key=lambda run: all(word.kind is not Kind.NAME for word in run))

    def topic(self, *, is_person: bool | None = None) -> str:
        """Return the words to put in a pronoun's place. `is_person` is None if the pronoun does not tell."""
        asks_who = bool(_WHO.search(self.folded))
        if (asks_who and is_person is not False) or (not asks_who and _ASKS_FOR_A_THING.search(self.folded)):
            return self._description()
        phrases = self.phrases()
        named = [run for run in phrases if any(word.kind is Kind.NAME for word in run)]
        if named and not is_person and (thing := _THING_WITH_A_NAME.search(self.folded[: named[0][0].start])):
            return self.text[thing.start() : named[-1][-1].end]
        return ("" if has_han(self.text) else " ").join(
            self.text[run[0].start : run[-1].end] for run in named or phrases
        )

    def action(self) -> str:
        """Return what an English question asks how to do, such as "move to Canada", or else nothing."""
        return self.text[slice(*found.span(1))] if (found := _ACTION.search(self.folded)) else ""

    def _description(self) -> str:
        kept = list(self.text)
        for asking in _ASKING.finditer(self.folded):
            kept[asking.start() : asking.end()] = [""] * len(asking[0])
        described = re.sub("(?i)^who ", "the person who ", "".join(kept))
        return re.sub("^[誰谁](.+?)的?$", r"\1的人", described)
