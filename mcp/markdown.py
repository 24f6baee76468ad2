"""A tool's result is Markdown of a bounded size, in which only Kaiwu's own words can begin a line."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate

from django.utils.translation import gettext_lazy as _

from billing.admission import Receipt
from core.api.views import to_json
from core.errors import ApiError, Message, fill
from extraction.cutting import cut
from extraction.formats.sections import autolink

_LONGEST_TITLE = 120  # Characters. This and the next two are by judgement.
_LONGEST_LINE = 400  # Characters.
_LEAST_SHARE = 60  # Characters. However small the limit, every source then says something.
_MARKUP = re.compile(r"[\\\[\]<>`]")
_CUT = _("Cut. Raise max_chars to see it all.")
_LEFT_OUT = _("Only the first %(shown)s of these %(count)s fit. Raise max_chars to see the rest.")


@dataclass(frozen=True, slots=True)
class ResultPart:
    head: str  # Kaiwu writes this, and it is never cut.
    text: str = ""  # This comes from a source, so it is quoted.
    # This gives the note to add when only so many characters of the text are shown.
    read_on: Callable[[int], Message] = lambda _shown: _CUT
    continues: bool = False  # This is true if the source goes on after the end of `text`.
    weight: int = 1


def one_line(text: Message, most: int = _LONGEST_LINE) -> str:
    line = " ".join(str(text).split())
    return line if len(line) <= most else f"{line[: most - 1]}…"


def source_head(number: int, title: str | None, url: str, *facts: "Message | None") -> str:
    return " · ".join(
        [f"{_heading(number, title)}\n{autolink(url)}", *(one_line(fact) for fact in facts if fact)]
    )


def titled(number: int, title: str | None, *facts: object) -> str:
    return f"{_heading(number, title)}\n{' · '.join(one_line(str(fact)) for fact in facts if fact)}"


def _heading(number: int, title: str | None) -> str:
    return f"## [{number}] {quoted_name(title or '')}".rstrip()


def quoted_name(text: str) -> str:
    """Return someone else's name for a thing as one escaped line in quotation marks, or "" if it is blank."""
    name = _MARKUP.sub(r"\\\g<0>", one_line(text, _LONGEST_TITLE))
    return f"“{name.replace('”', '″')}”" if name else ""


def closing(remarks: Iterable["Message | None"], receipt: Receipt | None, request_id: str) -> list[str]:
    cost: Message = _("Nothing was charged.")
    if receipt and not receipt.balance.unmetered:
        spent, left = receipt.credits, receipt.balance.credits_remaining
        cost = fill(_("Credits: %(spent)s spent, %(left)s left."), spent=spent, left=left)
    notes = [str(fill(_("Note: %(note)s"), note=one_line(remark))) for remark in remarks if remark]
    return [*notes, f"{cost} ({request_id})"]


def refusal(error: ApiError, request_id: str) -> str:
    lines = [f"{error.code}: {one_line(error.message, 2000)}"]
    # Waiting brings no credits, unless calls in flight are about to give some back.
    if error.retry_after and ("credits_needed" not in error.details or error.retry_after == 1):
        lines.append(str(fill(_("Wait %(seconds)s seconds before trying again."), seconds=error.retry_after)))
    if error.details:
        lines.append(one_line(to_json(error.details).decode(), 2000))
    return "\n".join([*lines, f"{_('Nothing was charged.')} ({request_id})"])


def document(sections: Sequence[ResultPart], last_lines: Sequence[str], limit: int) -> str:
    end = "\n".join(last_lines)
    if whole := _whole(sections, end, limit):
        return whole
    room = limit - len(end) - sum(map(_frame_size, sections))
    return "\n\n".join([*map(_render, sections, _shares(sections, room)), end])


def listing(
    sections: Sequence[ResultPart], last_lines: Sequence[str], limit: int, least_share: int = _LEAST_SHARE
) -> str:
    """Render a document, leaving out its last sections if there is no room for each to have `least_share`."""

    def ending(shown: int) -> list[str]:
        note = [str(fill(_LEFT_OUT, shown=shown, count=len(sections)))] if shown < len(sections) else []
        return [*note, *last_lines]

    if whole := _whole(sections, "\n".join(last_lines), limit):
        return whole
    sizes = accumulate(_least_size(section, least_share) for section in sections)
    fitting = (count for count, size in enumerate(sizes, 1) if size + len("\n".join(ending(count))) <= limit)
    shown = max(fitting, default=1)
    return document(sections[:shown], ending(shown), limit)


def _whole(sections: Sequence[ResultPart], end: str, limit: int) -> str:
    """Render the sections uncut, or return "" if they do not fit."""
    if sum(len(section.text) for section in sections) > limit:
        return ""
    whole = "\n\n".join([*(_render(section, None) for section in sections), end])
    return whole if len(whole) <= limit else ""


def _least_size(section: ResultPart, share: int) -> int:
    return _frame_size(section) + min(len(_quoted(section.text[:share])), share)


def _frame_size(section: ResultPart) -> int:
    note = len(str(section.read_on(len(section.text)))) + len("\n\n\n") if section.text else 0
    return len(section.head) + note + len("\n\n")


def _shares(sections: Sequence[ResultPart], room: int) -> list[int]:
    """Divide the room by weight. What a short text leaves over goes to the longer ones."""
    shares = [len(_quoted(section.text[: max(room, _LEAST_SHARE) + 1])) for section in sections]
    weight = sum(section.weight for section in sections)
    for index in sorted(range(len(sections)), key=lambda index: shares[index] / sections[index].weight):
        shares[index] = min(shares[index], max(room * sections[index].weight // weight, _LEAST_SHARE))
        room, weight = room - shares[index], weight - sections[index].weight
    return shares


def _render(section: ResultPart, share: int | None) -> str:
    if not section.text:
        return section.head
    shown = section.text if share is None else _beginning(section.text, share)
    more = section.continues or len(shown) < len(section.text)
    return f"{section.head}\n{_quoted(shown)}" + (f"\n\n{section.read_on(len(shown))}" if more else "")


def _beginning(text: str, share: int) -> str:
    """Return as much of the text as fits the share once it is quoted."""
    most = share
    while (size := len(_quoted(shown := cut(text, max_chars=most).text))) > share and most > 1:
        most = max(len(shown) * share // size, 1)
    return shown


def _quoted(text: str) -> str:
    return "\n".join([f"> {line}" if line else ">" for line in text.splitlines()])
