"""Official sites print their dates with a label, such as 發布日期 or "Last updated", often below the text."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from itertools import islice

from selectolax.lexbor import LexborHTMLParser, LexborNode

from extraction.metadata.strings import tidy
from extraction.nodes import ancestors, outermost
from retrieval.dates import DateMention, mentions

_MAX_ZONES = 2000
_MAX_DAYS = 10  # A page that labels as many different days is a list.
_MAX_LABELS = 30  # Of one wording.
_OTHER_PEOPLES = (
    "aside, nav, li:has(a), script, [class*=related], [class*=recommend], [class*=comment], [id*=comment], "
    "[class*=review], [class*=card]"
)


@dataclass(frozen=True)
class DateLabel:
    ending: re.Pattern[str]  # Matches the end of the text before a date.
    stems: tuple[str, ...]  # Plain words are found many times faster than a pattern, over a whole page.
    start: re.Pattern[str]  # Matches from two characters before a stem.
    verb: str  # A pattern for what follows the date in 於…發布.

    def first_date(self, lines: Iterable[str]) -> date | None:
        found = (mention for line in lines for mention in mentions(line))
        return next((mention.day for mention in found if self._labels(mention)), None)

    def days_in(self, text: str) -> set[date]:
        starts = [
            max(0, match.start() - 2)
            for stem in self.stems
            if stem[-1] in text and stem in text  # One character is found five times faster.
            for match in islice(re.finditer(stem, text), _MAX_LABELS)
        ]
        lines = (tidy(text[start : start + 300])[:60] for start in starts if self.start.match(text, start))
        return {day for line in lines if (day := self.first_date([line]))}

    def _labels(self, mention: DateMention) -> bool:
        if mention.before.strip() in ("于", "於"):
            return bool(re.match(rf"[日\d: ]*{self.verb}", mention.after))
        return bool(self.ending.search(mention.before[-50:]))


_PUBLICATION = (
    r"(?:[發发][布佈表稿文]|刊[登出]|上[版稿架]|[張张][貼贴]|公[告布佈]|出版|建[立檔档]|[創创]建)"
    r"(?:日期|[時时][間间]|[於于])"
)
_REVISION = r"(?:修[改訂订]|[異异][動动]|更新)(?:日期?|[時时][間间]|[於于])|更新"
_BEFORE_THE_DATE = r"(?: on| at| online)?\W*(?:\w+day\W*)?$"

PUBLISHED = DateLabel(
    ending=re.compile(
        rf"(?:{_PUBLICATION}|[發发][布佈表]|\b(?:published|posted|publication date|publish date)){_BEFORE_THE_DATE}",
        re.I,
    ),
    stems=("日期", "时间", "時間", "表于", "表於", "布于", "布於", "佈於", "Published", "Posted"),
    start=re.compile(rf".?{_PUBLICATION}|.{{0,2}}P[a-z]+[\s:]", re.S),
    verb="[發发][布佈表]",
)
UPDATED_IN_CHINESE = DateLabel(
    ending=re.compile(rf"(?:{_REVISION})\W*$"),
    stems=("更新", "修改", "修訂", "修订", "異動"),
    start=re.compile(rf".{{0,2}}(?:{_REVISION})", re.S),
    verb="更新",
)
UPDATED_IN_ENGLISH = DateLabel(
    ending=re.compile(rf"\b(?:updated|modified|last update){_BEFORE_THE_DATE}", re.I),
    stems=("Updated", "Last "),
    start=re.compile(r".{0,2}(?:Updated|Last (?:[Uu]pdate|[Mm]odified))", re.S),
    verb="更新",
)


class PrintedDates:
    def __init__(self, tree: LexborHTMLParser, heading: LexborNode | None) -> None:
        self._tree = tree
        self._heading = heading

    def only(self, label: DateLabel, *, outside: str = "") -> date | None:
        """Return the day with this label, if it is the only one outside lists, comments and the CSS `outside`."""
        days = label.days_in(self._text)
        if not 0 < len(days) < _MAX_DAYS or self._others_texts is None:
            return None
        for text in self._others_texts:
            days -= label.days_in(text)
        for zone in self._tree.css(outside)[:_MAX_LABELS] if outside and len(days) > 1 else ():
            days -= label.days_in(zone.text(separator=" "))
        return days.pop() if len(days) == 1 else None

    @cached_property
    def _text(self) -> str:
        return self._tree.body.text(separator=" ") if self._tree.body else ""

    @cached_property
    def _others_texts(self) -> list[str] | None:
        around_heading = {above.mem_id for above in ancestors(self._heading)}
        zones = [
            zone
            for zone in self._tree.css(_OTHER_PEOPLES)
            if zone.mem_id not in around_heading and zone.tag not in ("html", "body")
        ]
        return [zone.text(separator=" ") for zone in outermost(zones)] if len(zones) <= _MAX_ZONES else None
