"""A question is cut into words, and each word is given the kind that the splitting rules need."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto

from retrieval.chinese import fold, has_han
from retrieval.tagging import NAME_TAGS, PERSON_OR_PLACE_TAGS, dictionary_words, tagged_words
from search.planning.parts import vocabulary

_LONGEST = 200  # Characters. A longer text is prose, whose "and" seldom joins questions.

_SIGN_OF_PARTS = re.compile(
    r"[和與与及跟、]|[還还]有|同埋|同.+嘅|男女|冠[亞亚]|[開开][閉闭]幕|[?？,，;；].*\w"
    r"|(?i:(?<![a-z])(?:and|vs|versus)(?![a-z]))"
)
_VERSUS = re.compile(rf"(?<![a-z])(?:{'|'.join(vocabulary.VERSUS)})(?![a-z])", re.IGNORECASE)
# These are kept whole: a quotation, an address, an operator such as site:, and a fixed phrase.
_WHOLE = re.compile(
    rf"《[^》]*》|〈[^〉]*〉|「[^」]*」|『[^』]*』|“[^”]*”|\"[^\"]*\"|`[^`]*`|\([^)]*\)|[a-z]+:[!-~]+|{vocabulary.FIXED}"
)
_LATIN = r"[a-z\d]+(?:(?:[-./&_]|['’](?!s\b)|(?<=\d),(?=\d{3}(?!\d)))[a-z\d]+)*[+#%]*"
_COUNTED = re.compile(rf"第?\d[-\d]* ?{vocabulary.MEASURE}")
# The dictionary would take these into an unknown name beside them.
_ALONE = r"(?<![但还就于可总或凡要倒])是(?![否不])|(?<![现存正实所内外潜自旨])在(?![线职地校场意])|嘅|得主"
_PIECE = re.compile(rf"{_COUNTED.pattern}|{_LATIN}|['’]s\b|{_ALONE}|(?:(?!{_ALONE}|第\d)[^\W\da-z_])+|\S")
_NAME_TAGS = (*NAME_TAGS, "j")  # An abbreviation counts as a name here.
_REGIONS = ("内地", "大陆", "国内", "海外", "全球")  # They stand in a list as the name of a place does.
_FUNCTION_TAGS = ("p", "c", "u", "y", "r")  # Prepositions, conjunctions, two kinds of particle, and pronouns.


class Kind(Enum):
    NAME = auto()
    NUMBER = auto()
    ATTRIBUTE = auto()  # Something that is asked about a thing, such as its price.
    VERB = auto()  # Only in Chinese, where it may also serve as a noun.
    COMMON = auto()
    OF = auto()  # 的 or 's
    AND = auto()
    FUNCTION = auto()  # A word or mark that is never inside an item of a list.


@dataclass(frozen=True, slots=True)
class Word:
    text: str  # In lower case and Simplified characters.
    start: int
    end: int
    kind: Kind

    @property
    def is_content(self) -> bool:
        return self.kind not in (Kind.OF, Kind.AND, Kind.FUNCTION)


def may_have_parts(question: str) -> bool:
    """This test takes microseconds, and spares most questions the rest."""
    return len(question) <= _LONGEST and bool(_SIGN_OF_PARTS.search(question))


def is_comparison(question: str) -> bool:
    return bool(_VERSUS.search(question))


def folded_in_place(text: str) -> str:
    """Fold the text without changing its length, so that offsets hold in the text as it was typed."""
    return "".join(folded if len(folded := fold(each)) == 1 else each for each in text)


def words_of(text: str) -> list[Word]:
    words: list[Word] = []
    for word in _pieces(text):
        if words and (kind := _kind_if_joined(words[-1], word)):
            start = words.pop().start
            word = Word(folded_in_place(text[start : word.end]), start, word.end, kind)
        words.append(word)
    return words


def opens_with_place(word: Word) -> bool:
    """The dictionary has 日本首相 as one common word."""
    return has_han(word.text) and next(_chinese(word.text[:2], 0)).kind is Kind.NAME


def _pieces(text: str) -> Iterator[Word]:
    folded, done = folded_in_place(text), 0
    for whole in (*_WHOLE.finditer(folded), None):
        for piece in _PIECE.finditer(folded, done, whole.start() if whole else len(folded)):
            if _COUNTED.fullmatch(piece[0]):
                yield Word(piece[0], *piece.span(), Kind.NUMBER)
            elif has_han(piece[0]):
                yield from _chinese(piece[0], piece.start())
            else:
                yield Word(piece[0], *piece.span(), _kind_of_latin(text, piece))
        if whole:
            yield Word(whole[0], *whole.span(), Kind.NAME)
            done = whole.end()


def _chinese(run: str, start: int) -> Iterator[Word]:
    for text, tag in tagged_words(run):
        # 诺贝尔物理学奖 is one word in the dictionary, but shares its name with a 化学奖 that follows.
        heads = (tagged_words(text[:size]) for size in (4, 3) if len(text) - size > 2)
        head = next(
            (each[0] for each in heads if len(each) == 1 and each[0][1] in PERSON_OR_PLACE_TAGS), None
        )
        # A guess at an unknown name may swallow the conjunction before it.
        if text[1:] and start and dictionary_words(text)[0] in ("和", "与", "及"):
            head = text[0], "c"
        word, tag = head or (text, tag)
        yield Word(word, start, start + len(word), _kind_of_chinese(word, tag))
        yield from _chinese(text[len(word) :], start + len(word)) if head else ()
        start += len(text)


def _kind_of_chinese(text: str, tag: str) -> Kind:
    if text in vocabulary.CONJUNCTIONS:
        return Kind.AND
    if text in ("的", "嘅"):
        return Kind.OF
    if (
        vocabulary.FUNCTION_WORD.fullmatch(text)
        or tag.startswith(_FUNCTION_TAGS)
        or vocabulary.ASKS.match(text)
    ):
        return Kind.FUNCTION
    if vocabulary.ATTRIBUTE.search(text):
        return Kind.ATTRIBUTE
    if tag.startswith(_NAME_TAGS) or text in _REGIONS:
        return Kind.NAME
    return {"m": Kind.NUMBER, "t": Kind.NUMBER, "v": Kind.VERB}.get(tag, Kind.COMMON)


def _kind_of_latin(question: str, piece: re.Match[str]) -> Kind:
    text, typed = piece[0], question[piece.start() : piece.end()]
    if text in vocabulary.CONJUNCTIONS:
        return Kind.AND
    if text[1:] == "s" and not text[0].isalnum():
        return Kind.OF
    if text.isdigit():
        return Kind.NUMBER
    is_abbreviation = typed.isupper() and not question.isupper() and (len(text) > 1 or piece.start() > 0)
    if not text[0].isalnum() or (vocabulary.FUNCTION_WORD.fullmatch(text) and not is_abbreviation):
        return Kind.FUNCTION
    if vocabulary.ATTRIBUTE.search(text) and not has_han(question):
        return Kind.ATTRIBUTE
    return Kind.NAME if typed != text or has_han(question) or not text.isalpha() else Kind.COMMON


def _kind_if_joined(first: Word, second: Word) -> Kind | None:
    """Return the kind of the two as one word, such as iPhone 15 or 2024年, or None if they are two."""
    if not (first.is_content and second.is_content):
        return None
    if first.kind is Kind.NAME and first.text[-1].isascii() and second.text.isascii():
        is_model = second.kind is Kind.NUMBER and len(second.text) < 4
        return Kind.NAME if is_model or second.kind is Kind.NAME else None
    if (
        has_han(first.text)
        and first.kind is not Kind.NUMBER
        and second.text.isdigit()
        and len(second.text) < 3
    ):
        return Kind.NAME
    # The dictionary cuts a name that it does not know into single characters.
    if len(first.text) == 1 and has_han(first.text) and not _COUNTED.match(second.text):
        return second.kind if second.kind in (Kind.ATTRIBUTE, Kind.NUMBER) else Kind.NAME
    if len(second.text) == 1 and has_han(second.text):
        return Kind.ATTRIBUTE if second.kind is Kind.ATTRIBUTE else first.kind
    return None
