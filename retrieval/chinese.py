"""These functions tell Traditional characters from Simplified, and convert between them."""

import re
import unicodedata
from functools import cache, partial

from opencc import OpenCC

from retrieval.traditional import known_words

HAN = "\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"
KANA = "\u3041-\u30fa\u30fc"
HANGUL = "\uac00-\ud7af"
CJK = HAN + KANA + HANGUL

_HAN = re.compile(f"[{HAN}][{HAN}]*")  # With a + instead, re loses its quick scan for the first character.
_COMMON_PUNCTUATION = [(mark, unicodedata.normalize("NFKC", mark)) for mark in "，：；！？（）…"]


@cache
def _converter(name: str) -> OpenCC:
    return OpenCC(name)


def _convert(name: str, text: str) -> str:
    # OpenCC drops everything after a NUL.
    return "\0".join(map(_converter(name).convert, text.split("\0"))) if has_han(text) else text


def has_han(text: str) -> bool:
    return not text.isascii() and bool(_HAN.search(text))


def fold(text: str) -> str:
    """Return one spelling for comparison, whatever the case, width or script. Its length may differ."""
    if text.isascii():
        return text.lower()
    # NFKC is many times quicker on text that it need not change, and these are in nearly every sentence.
    for wide, narrow in _COMMON_PUNCTUATION:
        text = text.replace(wide, narrow)
    # Taiwan writes 著 where the Mainland writes 着, and t2s leaves both.
    return _convert("t2s", unicodedata.normalize("NFKC", text).casefold()).replace("着", "著")


def script_of(text: str) -> str | None:
    """Return `Hant` or `Hans`, whichever has more characters of its own, or None if the text could be either."""
    traditional, simplified = _script_counts(text)
    return None if traditional == simplified else "Hant" if traditional > simplified else "Hans"


def to_simplified(text: str) -> str:
    return _convert("tw2s", text) if _script_counts(text)[0] else text


def to_traditional(text: str, region: str | None = None) -> str:
    traditional, simplified = _script_counts(text)
    if traditional and not simplified:
        return text  # Converting again would turn 里長 into 裡長.
    for_hong_kong = region in ("HK", "MO")
    convert = partial(
        _convert_strays if traditional > simplified else _convert, "s2hk" if for_hong_kong else "s2tw"
    )
    pieces, done = [], 0
    for start, word in known_words(text):
        pieces += [
            convert(text[done:start]),
            _convert("t2hk", _convert("tw2t", word)) if for_hong_kong else word,
        ]
        done = start + len(word)
    converted = "".join(pieces) + convert(text[done:])
    # 臺 is the official form, but people write and search for 台.
    return converted if "臺" in text else converted.replace("臺", "台")


def _convert_strays(name: str, text: str) -> str:
    """Convert only the characters that cannot be Traditional, in a text that mostly is."""
    pairs = zip(text, _convert(name, text), strict=True)
    return "".join(new if new != old and _script_of_character(old) == "Hans" else old for old, new in pairs)


def _script_counts(text: str) -> tuple[int, int]:
    scripts = list(map(_script_of_character, "".join(_HAN.findall(text))))
    return scripts.count("Hant"), scripts.count("Hans")


@cache
def _script_of_character(character: str) -> str | None:
    if _convert("t2s", character) != character:
        return "Hant"
    # 台, 里 and 后 stand for others in Simplified text, but are also everyday Traditional characters.
    everyday_traditional = b"\xa4\x40" <= character.encode("big5", "ignore") <= b"\xc6\x7e"
    return "Hans" if not everyday_traditional and _convert("s2tw", character) != character else None
