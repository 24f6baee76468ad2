import re
from enum import IntEnum, auto

from papers.matching.words import FILLERS, is_latin, is_respelling, plain_words

_LONGEST_TITLE = 600  # Characters that are compared, which bounds the cost of a comparison.
_LEAST_WORDS_OF_AN_OPENING = 3  # With fewer, "Sleep" would be a shortened "Sleep and memory".
_LEAST_CHARACTERS_OF_AN_OPENING = 6  # The same, for Chinese.
_LEAST_WORDS_TO_SPARE_ONE = 5  # With fewer, "Linear models" would be "Generalized linear models".
_LEAST_CHARACTERS_TO_SPARE_ONE = 10  # The same, for Chinese.
_ARTICLES = frozenset({"a", "an"})
# Words that make another work of a title: its opposite, its sequel, or a notice about it.
_OTHER_WORK = re.compile(
    r"\b(?:non|非)\b|\b(?:part \w{1,5}|ii|iii|iv|[上中下续二三])$"
    r"|^(?:erratum|corrigendum|(?:author |publisher )?correction|reply|comment on|勘 误|更 正)\b"
)
_PART_BREAK = re.compile(r"[:：?？!()（）\[\]【】=|—]|\. | [-–]+ ")
_ENGLISH = FILLERS - {"in"}
# Common small words of the other languages in the Latin alphabet.
_NOT_ENGLISH = re.compile(
    r"\b(?:de[lrsmn]?|d[aiu]s?|dos|die|l[aeo]s?|el|il|e[nmt]|y|und?|une|una|fur|von|zu[mr]|bei|mit|im|eine?[rns]?"
    r"|sur|pour|dans|chez|para|por|sobre|con|della|nel|het|een|van|voor|och|og|ve|dan|pada|w|na)\b"
)


class Likeness(IntEnum):
    DIFFERENT = auto()
    REWORDED = auto()  # Half of the words are shared, but each has some that the other lacks.
    UNKNOWN = auto()  # One is missing, a guess, or in another language.
    ALIKE = auto()  # They differ by a subtitle, a label, a few more words or their spelling.
    SAME = auto()


class Title:
    def __init__(self, text: str) -> None:
        self.words = plain_words(text[:_LONGEST_TITLE])
        self.letters = "".join(self.words)  # Stripped markup often takes a space with it.
        self.parts = {"".join(plain_words(part)) for part in _PART_BREAK.split(text[:_LONGEST_TITLE])}
        self.terms = set(self.words) - FILLERS
        self.marks = set(_OTHER_WORK.findall(" ".join(self.words)))
        self.is_latin = is_latin(self.words)
        self.is_english = not _ENGLISH.isdisjoint(self.words)
        self.is_foreign = not self.is_english and bool(_NOT_ENGLISH.search(" ".join(self.words)))


def likeness(one: Title, other: Title) -> Likeness:
    if not (one.letters and other.letters):
        return Likeness.UNKNOWN
    if one.letters == other.letters:
        return Likeness.SAME
    short, long = sorted((one, other), key=lambda title: (len(title.letters), title.letters))
    alike = Likeness.ALIKE if one.marks == other.marks else Likeness.REWORDED
    if short.letters in long.parts or _opens(short, long):
        return alike
    if one.is_latin != other.is_latin or one.is_foreign != other.is_foreign:
        return Likeness.UNKNOWN
    missing = _missing(short, long)
    if not missing and 2 * len(short.terms) > len(long.terms) and _can_spare(short, long):
        return alike
    is_reworded = 2 * (len(short.terms) - len(missing)) >= max(len(short.terms), len(long.terms) / 2)
    return Likeness.REWORDED if is_reworded else Likeness.DIFFERENT


def _opens(short: Title, long: Title) -> bool:
    count = len(short.words)
    least = _LEAST_WORDS_OF_AN_OPENING if short.is_latin else _LEAST_CHARACTERS_OF_AN_OPENING
    return count >= least and long.words[:count] == short.words


def _can_spare(short: Title, long: Title) -> bool:
    """Exports drop a formula or a name in italics from a long title. In a short one, every word counts."""
    least = _LEAST_WORDS_TO_SPARE_ONE if short.is_latin else _LEAST_CHARACTERS_TO_SPARE_ONE
    return len(short.terms) >= least or len(long.terms - _ARTICLES) <= len(short.terms - _ARTICLES)


def _missing(short: Title, long: Title) -> list[str]:
    extra = long.terms - short.terms
    return [word for word in short.terms - long.terms if not any(is_respelling(word, each) for each in extra)]
