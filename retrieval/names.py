"""These functions find names: `proper_nouns` all that may be one, and `exact_names` only those that surely are."""

import re
from collections.abc import Iterator

from retrieval.chinese import HAN, fold, has_han
from retrieval.tagging import NAME_TAGS, tagged_words

_FAMILY_NAMES = (
    "王李张刘陈杨黄赵吴徐孙朱胡郭何林罗郑梁谢宋唐许韩冯邓曹彭曾萧蔡潘董袁蒋杜叶苏魏吕沈姚卢廖赖洪邱庄周"
)
_PERSON = re.compile(rf"(?:[{_FAMILY_NAMES}]|欧阳|司马|诸葛)[{HAN}]{{2}}")
_SHORT_RUN = re.compile(rf"(?<![{HAN}])[{HAN}]{{2,10}}(?![{HAN}])")
_AFTER_A_NAME = "在有和"  # These words often follow one, and are seldom part of it.
_WITH_CAPITAL = re.compile(r"(?<![A-Za-z\d])[A-Za-z]*[A-Z][A-Za-z]+(?![A-Za-z\d])")
_WESTERN_NAME = re.compile(r"(?<![A-Za-z])[A-Z][a-z]+(?: [A-Z][a-z]+){1,3}(?![A-Za-z\d])")


def proper_nouns(text: str) -> Iterator[str]:
    """Yield, folded, each word that the tagger or a capital letter marks as a name."""
    words = tagged_words(fold(text)) if has_han(text) else []
    yield from (word for word, tag in words if tag.startswith(NAME_TAGS) and len(word) > 1)
    # A capital at the start of a sentence says nothing.
    yield from (found[0].lower() for found in _WITH_CAPITAL.finditer(text) if found.start() or has_han(text))


def exact_names(query: str, subject: list[str]) -> Iterator[str]:
    """Yield the folded names of people in a query, and any other name that is its whole `subject`.

    A result must have these as typed, since neither the models nor shared characters tell 張國華 from 張國榮.
    Capitals and a tagger both take many common words for names, so they are not believed within a longer subject.
    """
    whole = " ".join(subject)
    if not query.istitle():  # `Expense Policy` is no name.
        yield from (name for name in map(fold, _WESTERN_NAME.findall(query)) if name == whole)
    for run in _SHORT_RUN.findall(whole):
        if run == whole or _PERSON.search(run):
            names = _chinese_names(run[:2] + run[2:].rstrip(_AFTER_A_NAME), is_whole=run == whole)
            # 週 (week) folds to the family name 周, but 週工時 is nobody.
            yield from (name for name in names if not (name.startswith("周") and "週" in query))


def _chinese_names(run: str, *, is_whole: bool) -> list[str]:
    tagged = tagged_words(run)
    first, tag = tagged[0]
    if _PERSON.fullmatch(run) and (tag.startswith("nr") or len(first) == 1):
        return [run]
    if is_whole and first == run and tag.startswith(NAME_TAGS):
        return [run]
    # Before a lone character, the tagger may have taken half of the next word: 魏舒史/称 for 魏舒/史称.
    ends = [len(word) > 1 or word in _AFTER_A_NAME for word, _tag in tagged[1:]] + [True]
    ended = (each for each, is_end in zip(tagged, ends, strict=True) if is_end)
    return [word for word, tag in ended if tag.startswith("nr") and _PERSON.fullmatch(word)]
