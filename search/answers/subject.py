"""A page names its subject in its title, and seldom again in the sentence that answers a question about it."""

import re

from retrieval.bm25 import is_stop_word
from retrieval.chinese import CJK, fold, has_han
from retrieval.tagging import tagged_words
from search.answers.question import Question, content_of

_WORD = re.compile(rf"[^\W{CJK}]+")
_GAP = "\0"
_AROUND_GAPS = re.compile(
    rf"(?:\b(?:of|for|with|at|in|on|from|to) )?(?:\b(?:the|an?) )?{_GAP}(?:[ -]*{_GAP})*(?:'s|的)?"
)
_SHORTEST_INITIALS = 3


def without_subject(question: Question, title: str) -> str:
    """Return the question without the title's words, unless nothing would be left to ask."""
    title, text = fold(title), question.text
    words = _WORD.findall(title)
    initials = "".join(word[0] for word in words)

    def is_in_title(word: str) -> bool:
        if has_han(word):
            return len(word) > 1 and word in title
        is_initials = word.isupper() and len(word) >= _SHORTEST_INITIALS and fold(word) in initials
        return is_initials or (len(word) > 1 and fold(word) in words and not is_stop_word(fold(word)))

    if has_han(text):
        gapped = "".join(_GAP if is_in_title(word) else word for word, _tag in tagged_words(question.folded))
    else:
        gapped = _WORD.sub(lambda word: _GAP if is_in_title(word[0]) else word[0], text)
    rest = " ".join(_AROUND_GAPS.sub("", gapped).split()).replace(" ?", "?")
    asks = any(has_han(word) or not is_stop_word(word) for word in re.findall(r"\w+", content_of(fold(rest))))
    return rest if asks else text
