"""This module tells whether a sentence gives a claim's value to its topic, in whatever order of words.

The source is written with one letter for each word, and patterns over the letters say when the value belongs to the
attribute. "《X》是科幻片，由Y執導" is `TLn,AVH`. `topics` lists the joining words, whose letters are the rest.

    V  the value        H  the attribute      T  another word of the topic     Y  the topic's own date
    D  another year     F  another figure     W  another work's title          !  a word that undoes an event
    v  a verb, adverb   x  a modifier, or a stray character of a longer name
    p  a particle       n  any other word
"""

import re
from dataclasses import dataclass
from itertools import islice

from retrieval.judge import cues
from retrieval.judge.clauses import MARK, Clause, clauses_of, marked, size_of
from retrieval.judge.figures import Agreement, compare
from retrieval.judge.quoting import excludes
from retrieval.judge.topics import LETTER_OF, TITLE, ValueClaim, loosely, spellings, tagged

_MOST_MENTIONS = 4  # Of the value in one sentence, which bounds the time that a repetitive one takes.
_NAME_AFTER = r"H(?:[TY']*[LA]+|'?T+)V(?=[,+G]|$)|HV(?![xF])"  # 導演是Y, 導演Y表示
_SUBJECT = (
    r"(?:[,LAS+'][nTYD]*|[xp][vn])V(?:\+[nvx]{1,3})*"  # The value, as no verb's object, and others beside it.
)
_GAINS = r"(?:(?:p?F[xpF'nvL]*)?B[nvx]+,?)?G[TYF'xp]*H(?![nxF'])"  # Y以3比1擊敗新竹隊，奪得冠軍
_ACTS = r"(?:A[DF]|[nv]\+)?H(?![nxFA]|'W)"  # Y執導
_BINDINGS = {
    "name": rf"{_NAME_AFTER}|{_SUBJECT}(?:{_GAINS}|[TY]*{_ACTS}|,?L[TY']*H(?![nxF'])|,?LH'T+(?![nx]))"  # Y是X的首都
    r"|A[nvF]*VH(?!'W)",  # 在Y舉行
    "doer": rf"{_SUBJECT}(?:{_GAINS}|{_ACTS})|HAV(?=[,+A]|$)",
    "object": _NAME_AFTER,
    "figure": r"H[TL']*(?:v~)?V(?![~F])|(?<!~)V[nx]?'?T*H(?![xF])",  # 營收達Y, Y個議席
    "date": r"H[TLA]*V|H(?:[,+][^,]*){0,3},?(?:OA*V|[LA]VO)"  # 上映日期為Y, X發生於Y
    r"|(?<!~)V(?:~[DF]x?)?[nxpF]*,?[TYnxpA'+]*(?<!Tn)H(?![nF]|'W)",  # Y在台灣上映
}
# After these, the word before the attribute is a unit, a place or the subject's kind, and not another owner.
_NO_OWNER = {"figure": "V[nx]?'?T*$", "date": "V(?:[^,]*|.*A[^,]*)$", "doer": "TL[^,]*$"}
_UNDOING = re.compile("^(?:重[新映]|延[后期迟]|推迟|取消|再度|不再|庆祝|续[集作]|前传|never$)|兼[前副]$")
_MODIFIER = re.compile("其$|上届|代理|助理|[a-z]")  # Any English word may be one, or part of a longer name.
_NOT_YET = re.compile("预[测计估]|有望|目标|提名|候选")
_SHORTER_PERIOD = re.compile(rf"[上下]半年|季度|{MARK}个月")


def value_agreement(claim: Clause, stated: str, before: str, after: str) -> Agreement | None:
    """The value must be bound to the attribute in the sentence, and the rest of the topic be in or near it."""
    if not (given := ValueClaim.of(claim)) or (" is " in claim.text and " was " in stated):
        return None
    sentence, topic = marked(stated), re.escape(given.topic.text)
    turned_round = rf"(?:^|[:把将]|每年的?) ?\0[ :]*(?:[即被]?(?:是|[定订称]?为)|is) ?{topic}(?:[,.。;]|$)"
    for found in islice(re.finditer(loosely(given.value.text), sentence.text), _MOST_MENTIONS):
        parts = (sentence.text[: found.start()], found[0], sentence.text[found.end() :])
        opening, value, rest = (Clause(part, sentence.known) for part in parts)
        pairs = zip(given.value.figures, value.figures, strict=True)
        differing = [pair for pair in pairs if compare(*pair) != "same"]
        if len(differing) > 1 or _is_in_doubt(opening, rest):
            continue
        if re.search(turned_round, f"{opening.text}\0{rest.text}"):
            is_clash = differing and excludes(differing[0], claim.text, size_of(claim.words))
            return "clash" if is_clash else None if differing else "same"
        if (
            given.has_attribute
            and not differing
            and not (given.kind == "figure" and value.figures[0].date)
            and len(given.words) > 1
            and given.is_covered_by(marked(f"{before} {stated} {after}", asides=True))
            and _Passage.of(given, marked(before), opening, rest).binds()
        ):
            return "same"
    return None


def _is_in_doubt(opening: Clause, rest: Clause) -> bool:
    return (
        any(cues.casts_doubt(each.text) or cues.RELATES.search(each.text) for each in clauses_of(opening))
        or any(cues.RETRACTS.search(each.text) for each in clauses_of(rest))
        or bool(_NOT_YET.search(opening.text[-20:] + rest.text.split(",")[0]))
    )


def _lettered(text: Clause, given: ValueClaim) -> list[tuple[str, str]]:
    """Return each word of a text with its letter."""
    own = "|".join(map(spellings, [given.attribute, *sorted(given.words, key=len, reverse=True)]))
    words = []
    for at, piece in enumerate(re.split(f"({TITLE}|{own})", text.text)):
        if at % 2 == 0:
            words += [(word, _letter(Clause(word, text.known), tag, given)) for word, tag in tagged(piece)]
        elif piece[0] == "《":
            words.append((piece, "T" if re.search(loosely(piece), given.topic.text) else "W"))
        else:
            words.append((piece, "H" if re.fullmatch(spellings(given.attribute), piece) else "T"))
    return [(word, letter) for word, letter in words if letter]


def _letter(word: Clause, tag: str, given: ValueClaim) -> str:
    for figure in word.figures:
        if given.names(figure):
            return "Y" if figure.date else "T"
        return "D" if figure.date and figure.value else "F"
    if word.negations[:1] == [0] or _UNDOING.search(word.text):
        return "!"
    if word.text in LETTER_OF:
        return LETTER_OF[word.text]
    if _MODIFIER.match(word.text):
        return "x"
    if tag in ("v", "d"):
        return "v"
    return "n" if word.text[1:] else "p" if tag[0] in "pcrum" else "x"


@dataclass(frozen=True)
class _Passage:
    """A passage is the sentence that holds the value, after those before it, with a letter for each word."""

    given: ValueClaim
    words: tuple[str, ...]
    shape: str

    @classmethod
    def of(cls, given: ValueClaim, before: Clause, opening: Clause, rest: Clause) -> "_Passage":
        earlier, first, last = (_lettered(each, given) for each in (before, opening, rest))
        words, letters = zip(*earlier, ("。", ","), *first, ("", "V"), *last, strict=True)
        return cls(given, words, "".join(letters))

    def binds(self) -> bool:
        for found in re.finditer(f"(?=({_BINDINGS[self.given.kind]}))", self.shape):
            attribute = found.start() + found[1].index("H")
            end = max(attribute, self.shape.index("V"))
            is_undone = re.search("![^,]*$", self.shape[:end])
            if not (is_undone or self._is_another_time(end) or self._is_anothers(attribute, end)):
                return True
        return False

    def _is_another_time(self, end: int) -> bool:
        if self.given.kind == "date" or not any(figure.date for figure in self.given.topic.figures):
            return False
        dated = max(self.shape.rfind("Y", 0, end), self.shape.rfind("D", 0, end), 0)
        period = _SHORTER_PERIOD.search("".join(self.words[dated:end]))
        # A title is still won, and a post still held, in a later year. An amount is of the year last named.
        reaches = self.given.kind == "figure" or not re.search("[,S]", self.shape[dated:end])
        return (self.shape[dated] == "D" and reaches) or bool(
            period and period[0] not in self.given.topic.text
        )

    def _is_anothers(self, attribute: int, end: int) -> bool:
        """Tell whether the attribute belongs to something other than the topic's subject, which is its first word."""
        subject, shape, kind = spellings(self.given.words[0]), self.shape, self.given.kind
        mentions = [at for at in range(attribute) if re.fullmatch(subject, self.words[at].strip("《》"))]
        since, is_work = max(mentions, default=0), "《" in self.given.topic.text
        if "W" in shape[since:end] if is_work else mentions and self._ends_a_longer_name(since):
            return True
        if mentions and self._has_moved_on(since, end, is_work=is_work):
            return True
        owner = len(shape[:attribute].rstrip("TY'")) - 1
        is_free = _NO_OWNER.get(kind) and re.search(_NO_OWNER[kind], shape[:attribute])
        is_owned = shape[owner] in ("nxWFv" if kind == "figure" else "xW" if is_work else "nxWF")
        return is_owned and not is_free and not (mentions and since > owner)

    def _ends_a_longer_name(self, at: int) -> bool:
        """Tell whether the word is only the end of a name, as in 南蘇丹 and 赤道幾內亞."""
        letter = self.shape[at - 1 : at]
        joined = [tag for _word, tag in tagged(self.words[at - 1] + self.words[at])]
        return letter == "x" or (letter == "n" and joined == ["ns"])  # The dictionary has it as one place.

    def _has_moved_on(self, since: int, end: int, *, is_work: bool) -> bool:
        """Tell whether the text turns from the subject to its sequel, to a partner, or to a subject of its own."""
        shape, words = self.shape[since:end], self.words[since:end]
        if is_work:
            return bool(re.fullmatch("T+n+[^,T]*", shape))
        opens_sentence = any(word == "。" and shape[at + 1 : at + 2] == "n" for at, word in enumerate(words))
        is_bare = self.given.kind == "name" and not re.search("T[^,]*$", shape)
        between = re.split("[,;。]", "".join(words))[1:-1]
        return (is_bare and (opens_sentence or bool(re.match(r"T+\+", shape)))) or any(
            map(cues.OWN_SUBJECT.match, between)
        )
