import re
from functools import lru_cache
from itertools import product

from papers.matching.words import FILLERS, is_latin, is_respelling, plain_words
from retrieval.chinese import fold

_LONGEST_NAME = 300  # Characters that are compared.
_LEAST_WORDS_OF_A_PART = 4  # With fewer, "Physical Review" would be a part of "Physical Review Letters".
_LEAST_CHARACTERS_OF_A_PART = 6  # The same, for Chinese.
_LETTERS_OF_AN_ACRONYM = range(3, 11)
_LONGEST_CONTRACTION = 6  # Letters. With more, "Ecology" would stand for "Ecotoxicology".
_QUALIFIER = re.compile(r"[(（]|:|：| = | - ")
_NUMBERING = re.compile(r"\d+(?:st|nd|rd|th)?")
_UNSAID = FILLERS | {"part", "de", "la", "du", "des", "der", "fur", "und", "et", "d", "l"}


@lru_cache(10_000)
def can_be_one_venue(one: str, other: str) -> bool:
    """Either may be abbreviated, be translated, or lack a qualifier such as "(London, England)"."""
    (whole, bare), (other_whole, other_bare) = _forms(one), _forms(other)
    if not (whole and other_whole) or is_latin(whole) != is_latin(other_whole):
        return True
    # Two qualifiers in brackets, or two after colons, name two series unless they agree.
    marks = {found[0] if (found := _QUALIFIER.search(fold(name))) else "" for name in (one, other)}
    pairs = [(whole, other_whole), *([(bare, other_bare)] if len(marks) > 1 else [])]
    return any(_stands_for(*pair) or _stands_for(*pair[::-1]) for pair in pairs if all(pair))


def _forms(name: str) -> list[list[str]]:
    texts = (name[:_LONGEST_NAME], _QUALIFIER.split(name[:_LONGEST_NAME])[0])
    return [
        [word for word in plain_words(text) if word not in _UNSAID and not _NUMBERING.fullmatch(word)]
        for text in texts
    ]


def _stands_for(short: list[str], long: list[str]) -> bool:
    if "".join(short) == "".join(long):
        return True
    spare = len(long) - len(short)
    may_be_part = len(short) >= (_LEAST_WORDS_OF_A_PART if is_latin(short) else _LEAST_CHARACTERS_OF_A_PART)
    starts = range(spare + 1) if may_be_part or not spare else ()
    if any(all(map(_abbreviates, short, long[start:])) for start in starts):
        return not _is_another_series(short, long)
    return _is_acronym(short, long)


def _is_another_series(short: list[str], long: list[str]) -> bool:
    """One more word makes another journal, as in "American Journal of Medical Genetics B"."""
    return len(long) == len(short) + 1 and is_latin(short) and all(map(_abbreviates, short, long))


def _abbreviates(short: str, long: str) -> bool:
    """Accept "sci" for "science", and "natl" for "national"."""
    if len(short) > _LONGEST_CONTRACTION:
        return long.startswith(short) or is_respelling(short, long)
    letters = iter(long)
    return short[0] == long[0] and all(letter in letters for letter in short)


def _is_acronym(short: list[str], long: list[str]) -> bool:
    """Accept names such as "PNAS", "Proc. CVPR" and "NeurIPS"."""
    *before, letters = short
    if len(letters) not in _LETTERS_OF_AN_ACRONYM or not {"proc", "proceedings", "ieee", "acm"} >= {*before}:
        return False
    initials = "".join(word[0] for word in long)
    return any(
        long[start].startswith(letters[:size]) and initials.startswith(letters[size:], start + 1)
        for start, size in product(range(len(long)), range(1, len(letters) - 1))
    )
