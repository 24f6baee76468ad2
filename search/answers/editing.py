"""The editor checks a model's text piece by piece, so a streamed answer gets the same checks as a whole one."""

import re
from collections.abc import Sequence

from retrieval.chinese import to_simplified, to_traditional
from search.answers.citations import NOT_AN_INDEX
from search.locales import Locale
from search.results import Result

_NUMBERS = r"\^?[1-9]\d?(?:\s*[,，、–-]\s*[1-9]\d?)*"
_CITATION = re.compile(
    rf"`[^`]{{0,500}}`|( |{NOT_AN_INDEX})"
    rf"(?:\[{{1,2}}({_NUMBERS})\]{{1,2}}|[【［]({_NUMBERS})[】］])(?:\(http[^\s)]*\))?"
)
_RANGE = re.compile(r"(\d+)(?:\s*[–-]\s*(\d+))?")
_QUOTATION = re.compile(
    "(" + "|".join(f"{q[0]}[^{q[1]}]{{0,500}}{q[1]}" for q in ("「」", "『』", "“”", '""', "``")) + ")"
)
_LINK = re.compile(r"(!?)\[([^\[\]]*)\]\((\w*[:/][^)]{0,2000})\)")
_ADDRESS = re.compile(r"(?:https?:)?//[\w-]+\.[!#-'*-;=?-Z_a-z~]*[\w/=]", re.ASCII | re.IGNORECASE)
_TAG = re.compile(r"<(?=img|script|iframe|a\s)", re.IGNORECASE)
# A piece ends where a mark, address or word cannot be cut in two, and only once the next has begun.
_AFTER_CLAUSE = re.compile(r"(?<=[。！？，；：\n])(?=[^ ])|(?<=\S)(?= [^\W\d])")
_AFTER_SENTENCE = re.compile(r"(?<=[。！？\n])(?=[^ ])|(?<=[.!?])(?= [^\W\d])")
_PAIRS = ("「」", "『』", "“”", "[]", "【】", "［］", "()")
_LONGEST_PIECE = 1000  # Characters held back for an unclosed bracket or quotation; chosen by judgement.


class Editor:
    def __init__(
        self,
        results: list[Result],
        locale: Locale,
        *,
        whole_sentences: bool = False,
        unread: Sequence[int] = (),
    ) -> None:
        self._results, self._locale = results, locale
        self._citable = set(range(1, len(results) + 1)).difference(unread)
        self._boundary = _AFTER_SENTENCE if whole_sentences else _AFTER_CLAUSE
        self._held = ""

    def add(self, text: str) -> str:
        """Take more of the model's text, and return the edited part that is ready to send, if any."""
        held = self._held = self._held + text
        ends = reversed([boundary.start() for boundary in self._boundary.finditer(held)])
        end = next((end for end in ends if end > _LONGEST_PIECE or _is_closed(held[:end])), 0)
        self._held = held[end:]
        return self.edit(held[:end])

    def finish(self) -> str:
        return self.edit(self._held.rstrip())

    def edit(self, text: str, *, cites: bool = True) -> str:
        text = _CITATION.sub(self._real_citations, text) if cites else text
        # A page could tell the model to put the query in an address, which the caller's client would then load.
        text = _ADDRESS.sub(
            lambda found: found[0] if self._is_from_sources(found[0]) else "", _LINK.sub(r"\2", text)
        )
        parts = _QUOTATION.split(_TAG.sub("＜", text))
        return "".join(
            part if n % 2 and self._is_from_sources(part[1:-1]) else self._in_script(part)
            for n, part in enumerate(parts)
        )

    def _real_citations(self, mark: re.Match[str]) -> str:
        if mark[0].startswith("`"):
            return mark[0]
        ranges = _RANGE.findall(mark[2] or mark[3])
        numbers = [number for first, last in ranges for number in range(int(first), int(last or first) + 1)]
        kept = "".join(f"[{number}]" for number in numbers if number in self._citable)
        return kept and mark[1] + kept

    def _is_from_sources(self, text: str) -> bool:
        quoted = text.rstrip("。，.,")
        return any(
            quoted == result.url or quoted in result.excerpts or quoted in result.title
            for result in self._results
        )

    def _in_script(self, text: str) -> str:
        if self._locale.script == "Hant":
            return to_traditional(text, self._locale.region)
        return to_simplified(text) if self._locale.script else text


def _is_closed(text: str) -> bool:
    paired = all(text.count(pair[0]) <= text.count(pair[1]) for pair in _PAIRS)
    return paired and not (text.count('"') % 2 or text.count("`") % 2)
