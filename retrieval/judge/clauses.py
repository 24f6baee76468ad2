"""A sentence as its clauses, and the shorter ways in which each can truthfully be repeated."""

import re
from decimal import Decimal
from functools import cached_property
from itertools import pairwise

from retrieval.judge import cues
from retrieval.judge.phrases import Phrase, phrase_of

_ASIDE = r"\([^()]{0,300}+\)"
# A comma within brackets, a number or a date ends no clause.
_PAUSE = re.compile(
    rf"{_ASIDE}|(?<![\d.])\d{{1,3}}(?:,\d{{3}})+(?!\d)|\d:\d|://"
    r"|\b(?:jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec)[a-z.]*(?: \d\d?(?:st|nd|rd|th)?)?, \d{4}\b"
    r"|(?P<pause>(?:(?<=研究|调查|数据|结果|报告)(?:显示|表明|指出|发现)|(?<!be )\b(?:show[sn]|showed|found|announced"
    r"|confirmed) that\b)(?![的了])|[,;:]|—{2}| (?=and (?:is|are|was|were|has|have|had|it|he|she|they|[a-z]{3,}ed)\b))"
)
_BRACKETS = re.compile(_ASIDE)
_WHEN = re.compile(
    r"(?:^|[于在]) ?\d{4} ?年(?: ?\d\d? ?月(?: ?\d\d? ?日)?)?(?![\d 代前后以之至到起间底初末的和与及、度\-~])"
    r"| in \d{4}\W*$"
)
# Whatever follows "was built in 1889" adds to it, and cannot narrow it.
_AFTER_EVENT = re.compile(
    r"\b((?:born|died|built|founded|established|opened|completed|published|released|launched) in \d{4})"
    r" (?:for|by|after|following|as|at|in|near|with|under) .*"
)


class Clause:
    def __init__(self, text: str) -> None:
        self.text = text
        self.phrase = phrase_of(text)

    @cached_property
    def forms(self) -> list[Phrase]:
        """Itself; then without its asides, and without the date or the circumstances of its event."""
        bare = _BRACKETS.sub(
            lambda aside: aside[0] if cues.QUALIFIES.search(aside[0][1:-1]) else "", self.text
        )
        texts = [bare]
        # "Did not happen in 2020" and "earned $5 in 2020" hold only with their dates.
        if not self.phrase.negated and all(figure.is_date for figure in self.phrase.figures.values()):
            texts += [
                _WHEN.sub("", bare),
                bare if cues.QUALIFIES.search(bare) else _AFTER_EVENT.sub(r"\1", bare),
            ]
        shorter = [phrase_of(text) for text in dict.fromkeys(texts) if text != self.text]
        return [form for form in [self.phrase, *shorter] if form.words]

    @cached_property
    def subject(self) -> Phrase | None:
        """The X of "X is a ...", of which the next clauses go on to speak."""
        copula = cues.COPULA.search(self.text)
        if not copula or self.phrase.negated or cues.GOVERNS.search(self.text):
            return None
        subject = phrase_of(_BRACKETS.sub("", self.text[: copula.start()]))
        return subject if subject.words else None

    @property
    def is_frame(self) -> bool:
        is_only_date = bool(self.dates) and len(self.phrase.words) <= 3
        return is_only_date or (bool(cues.FRAME.search(self.text)) and len(self.phrase.figures) <= 1)

    @property
    def dates(self) -> set[Decimal]:
        """The years that it names, or the months where it names no year."""
        return {figure.value for figure in self.phrase.figures.values() if figure.is_date}


def clauses_of(folded: str) -> list[Clause]:
    cuts = [0, *(match.end() for match in _PAUSE.finditer(folded) if match["pause"]), len(folded)]
    # A quotation may close after its comma, in front of the next clause.
    texts = (folded[start:end].lstrip('"”’」』') for start, end in pairwise(cuts))
    clauses = (Clause(text.strip(" .。!,;:—")) for text in texts)
    return [clause for clause in clauses if clause.phrase.words]
