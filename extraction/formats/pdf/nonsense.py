"""This module notices text that decodes to nonsense, because a font has no map to Unicode or a wrong one.

The shares here were chosen by judgement, to lie far from what real text has.
"""

import re
import unicodedata
from functools import cache
from itertools import pairwise

import numpy as np

from extraction.formats.pdf.characters import Characters, Glyphs, letters_of, spaced_text, stretches

UNKNOWN = "\ufffd"

_SHORTEST_STRETCH = 4  # Different glyphs. Fewer are a formula's signs, bullets or leaders.
_LOST_PAGE = 0.3  # The share of nonsense at which a page is not worth reading from its text.
_ENOUGH = 30  # Characters or words, for a share of them to mean something.
_SAMPLE = 1500  # Characters of a page that are judged.

_NO_CHARACTER = re.compile("[\ue000-\uf8ff\ufffd\U000f0000-\U0010ffff]")
_HAN = re.compile("[\u3400-\u9fff]")
_WORD_OR_FIGURE = re.compile(
    r"(?<!\S)[(\[“\"]?(?:(?=[a-zA-Z]*[aeiouyAI])[A-Z]?[a-z]*(?:[-'][a-z]+)*|[-+]?\d+(?:[.,:/-]\d+)*%?)"
    r"[)\]”\".,;:?!]{0,2}(?!\S)"
)
_AS_LATIN_1 = re.compile("[\xa1-\xff]{5,}")  # Chinese or Cyrillic bytes read as Western ones.
_FIRST_CODES = re.compile(r"[!\"#$%&'()*+]")  # A subset font numbers its glyphs from "!" in order of use.
_IN_ORDER_OF_USE = re.compile(r'!"[!"]*#[!-#]*\$[!-$]*%[!-%]*&[!-@]*')
_LONG_WORD = re.compile(r"(?<!\S)[a-z]{5,}(?!\S)")
_VOWEL = re.compile("[aeiouy]")
_OTHER_LETTERS = re.compile("[\u0100-\u1dff]{2,}")


def mark_unmapped(glyphs: Glyphs, characters: Characters) -> None:
    """Write `UNKNOWN` for words in a font with no map, unless its own codes spell words, as old TeX's do."""
    for found in _IN_ORDER_OF_USE.finditer(letters_of(glyphs)):
        if len(set(found[0])) < len(found[0]):  # A printed list of ASCII repeats nothing.
            glyphs["code"][slice(*found.span())] = ord(UNKNOWN)
    if not characters.are_unmapped(glyphs[::_SHORTEST_STRETCH]).any():
        return
    is_unmapped = characters.are_unmapped(glyphs)
    if _is_legible(spaced_text(glyphs[is_unmapped])):
        return
    unmapped = (
        glyphs["code"][start:end] for start, end in stretches(np.diff(is_unmapped)) if is_unmapped[start]
    )
    if any(len(set(codes.tolist())) >= _SHORTEST_STRETCH for codes in unmapped):
        glyphs["code"][is_unmapped] = ord(UNKNOWN)


def _is_legible(text: str) -> bool:
    legible = sum(map(len, _WORD_OR_FIGURE.findall(text))) + sum(map(_is_common, _HAN.findall(text)))
    return legible > 0.55 * (len(text) - text.count(" "))


def is_nonsense(text: str) -> bool:
    """Tell whether so much of a page's text is nonsense that the page must be read as a picture."""
    limit = _LOST_PAGE * (len(text) - text.count(" "))
    if text.count(UNKNOWN) > limit or len(_NO_CHARACTER.findall(text)) > max(limit, _SHORTEST_STRETCH * 2):
        return len(set(_NO_CHARACTER.findall(text))) >= _SHORTEST_STRETCH or UNKNOWN in text
    sample = text[max(0, len(text) - _SAMPLE) // 2 :][:_SAMPLE]
    signs = (_has_random_han, _has_western_bytes, _has_glyph_numbers, _has_no_vowels, _has_jumbled_scripts)
    return any(sign(sample) for sign in signs)


def _has_random_han(text: str) -> bool:
    """Under half of all Han characters are in everyday use, and they make up nearly all of any real text."""
    han = _HAN.findall(text)
    is_much = len(han) >= max(_ENOUGH, _LOST_PAGE * len(text))
    return is_much and sum(map(_is_common, han)) < 0.55 * len(han)


@cache
def _is_common(han: str) -> bool:
    """These are the first levels of the standards of China, Taiwan and Japan."""
    levels = (("gb2312", b"\xb0", b"\xd8"), ("big5", b"\xa4", b"\xc7"), ("euc_jp", b"\xb0", b"\xd0"))
    return any(first <= han.encode(encoding, "ignore") < end for encoding, first, end in levels)


def _has_western_bytes(text: str) -> bool:
    found = "".join(_AS_LATIN_1.findall(text))
    return len(found) > _LOST_PAGE * len(text) and len(set(found)) > 12


def _has_glyph_numbers(text: str) -> bool:
    found = _FIRST_CODES.findall(text)
    is_much = len(found) > max(_ENOUGH / 2, 0.25 * len(text)) and len(set(found)) > 9
    return is_much and "!" in text and not re.search("[a-z]{3}", text)


def _has_no_vowels(text: str) -> bool:
    words = set(_LONG_WORD.findall(text))
    is_much = len(words) >= _ENOUGH / 3 and sum(map(len, words)) > 0.1 * len(text)
    return is_much and sum(not _VOWEL.search(word) for word in words) > 0.35 * len(words)


def _has_jumbled_scripts(text: str) -> bool:
    """The numbers of a large font's glyphs, read as characters, change alphabet at nearly every letter."""
    pairs = [pair for word in _OTHER_LETTERS.findall(text) for pair in pairwise(map(_script, word))]
    is_much = len(pairs) >= max(_ENOUGH / 2, 0.1 * len(text))
    return is_much and sum(one != other and "" not in (one, other) for one, other in pairs) > len(pairs) / 2


@cache
def _script(letter: str) -> str:
    name = unicodedata.name(letter, "UNASSIGNED").split()[0].partition("-")[0]
    return "" if name in ("COMBINING", "MODIFIER") else name
