"""A figure for one quarter or for each person, or one that is only forecast, reads much like the figure asked for."""

import re

# These patterns are for folded text.
_PART_OF_YEAR = re.compile(
    r"[一二三四1-4]季|[上下]半年|单月|\bq[1-4]\b|\bquarter(?:ly)?\b|\b(?:first|second) half\b"
)
_WHOLE_YEAR = re.compile(r"全年|\bfull[- ]year|\bwhole year")
_FOR_EACH = re.compile(r"人均|\bper (?:capita|head)\b")
_NOT_YET = re.compile(
    r"预[计估测]|计划[于在]|原定|原计划|有望"
    r"|\b(?:forecasts?|projected|(?:expected|planned|plans|scheduled) (?:to|for))\b"
)
_OLD_PLAN = re.compile(
    r"原本?(?:[预拟]?定|计[划画]|预计)|\boriginally (?:planned|scheduled|due|expected|set)\b"
)
_OUTCOME = re.compile(
    r"但|却|最[终后]|后[来因]|实际|延|改|推迟|提前|\b(?:but|however|instead|postponed|moved|delayed)\b"
)
_ASKS_FOR_PLAN = re.compile(r"原[本定先来]|计[划画]|预[计定]|最初|本来|\b(?:original|plan|schedul)")
_QUARTER = re.compile(
    r"(?<![前\d])([一二三四1-4])(?:季度|(?<=第.)季)|\bq([1-4])\b|\b(first|second|third|fourth)[- ]quarter"
)
_COMPARED = re.compile(r"[较比继]第?.季|\b(?:from|than|on|over|with) the \w+[- ]quarter")
_NUMBERS = {
    word: str(number)
    for words in ("一二三四", ("first", "second", "third", "fourth"))
    for number, word in enumerate(words, 1)
}


def has_other_scope(question: str, sentence: str) -> bool:
    """Say whether a sentence narrows or hedges its figure in a way that the question does not. Both are folded."""
    scopes = [_FOR_EACH, _NOT_YET, *([] if _WHOLE_YEAR.search(sentence) else [_PART_OF_YEAR])]
    return any(scope.search(sentence) and not scope.search(question) for scope in scopes)


def has_other_quarter(question: str, sentence: str) -> bool:
    """Say whether a sentence names only quarters that the question does not ask about. Both are folded."""
    asked, stated = _quarters(question), _quarters(_COMPARED.sub("", sentence))
    return bool(asked and stated and not asked & stated)


def is_only_old_plan(question: str, sentence: str) -> bool:
    """Say whether a sentence gives what was once planned without what came of it. Both are folded."""
    return bool(
        _OLD_PLAN.search(sentence) and not (_OUTCOME.search(sentence) or _ASKS_FOR_PLAN.search(question))
    )


def _quarters(folded: str) -> set[str]:
    return {_NUMBERS.get(word, word) for word in map("".join, _QUARTER.findall(folded))}
