"""A report says what came of adding documents, over however many requests that took.

It is kept in the session, so that its page can be reloaded and returned to without adding anything again.
"""

import secrets
from dataclasses import asdict, dataclass, field
from typing import Any, Self

from django.contrib import messages
from django.http import HttpRequest
from django.urls import reverse
from django.utils.http import urlencode
from django.utils.translation import gettext_lazy as _

from accounts.models import Membership
from core.errors import Message, fill

LINES_KEPT = 100  # Of each kind of remark. The rest are only counted.
_NAMESAKES_KEPT = 2000
_REPORTS_KEPT = 5  # Every page loads the session, so it must stay small.
_LONGEST_NAME = 200  # Characters.
_SESSION_KEY = "knowledge_reports"
_SUMMARY = _("Added: %(added)s. Updated: %(updated)s. Unchanged: %(unchanged)s. Credits spent: %(credits)s.")


@dataclass
class Report:
    membership_id: int
    token: str = field(default_factory=lambda: secrets.token_hex(8))
    credits: float = 0
    is_searchable: bool = True
    counts: dict[str, int] = field(default_factory=dict)  # By a result's status, or a remark's kind.
    remarks: dict[str, list[tuple[str, str]]] = field(default_factory=dict)  # Names and reasons, by kind.
    # The earlier documents of the same name, by the new one's id.
    namesakes: dict[str, list[str]] = field(default_factory=dict)

    @classmethod
    def find(cls, request: HttpRequest, membership: Membership, token: str | None) -> Self | None:
        kept = (cls(**each) for each in request.session.get(_SESSION_KEY, []))
        return next(
            (each for each in kept if (each.token, each.membership_id) == (token, membership.pk)), None
        )

    def take(self, reply: dict[str, Any]) -> None:
        self.credits = round(self.credits + reply["usage"]["credits"], 3)
        self.is_searchable = reply["searchable"]
        sent = {result.get("id") for result in reply["results"]}
        for result in reply["results"]:
            if result["status"] == "failed":
                self.remark("failed", result["name"], result["error"])
            else:
                self.count(result["status"])
            for warning in result.get("warnings", ()):
                self.remark("warned", result["name"], warning)
            earlier = [uid for uid in result.get("same_name_as", ()) if uid not in sent]
            if earlier and result["status"] == "added":
                self.count("namesakes")
                if len(self.namesakes) < _NAMESAKES_KEPT:
                    self.namesakes[result["id"]] = earlier

    def count(self, kind: str, more: int = 1) -> None:
        self.counts[kind] = self.counts.get(kind, 0) + more

    def remark(self, kind: str, name: str, reason: Message) -> None:
        self.count(kind)
        if len(lines := self.remarks.setdefault(kind, [])) < LINES_KEPT:
            lines.append((name[-_LONGEST_NAME:], str(reason)))

    @property
    def notices(self) -> list[tuple[str, Message]]:
        """Return what went well, each line with the level of its message."""
        counts = {status: self.counts.get(status, 0) for status in ("added", "updated", "unchanged")}
        notices: list[tuple[str, Message]] = []
        if any(counts.values()):
            notices.append(("success", fill(_SUMMARY, credits=f"{self.credits:g}", **counts)))
        if "queued" in self.counts:
            notices.append(
                ("info", _("Long scans are read in the background, and are added when they are done."))
            )
        if not self.is_searchable:
            notices.append(("info", _("The index is catching up, so search may not find them yet.")))
        return notices

    def keep(self, request: HttpRequest) -> str:
        """Store the report, and return the address that shows it."""
        request.session[_SESSION_KEY] = [*self._others(request), asdict(self)][-_REPORTS_KEPT:]
        return f"{request.path}?report={self.token}"

    def finish(self, request: HttpRequest, collection: str, page: str = "") -> str:
        """Return where to go next: if all went well, to the page or else the list, and otherwise to the report."""
        if self.remarks or self.namesakes:
            return self.keep(request) + (f"&{urlencode({'collection': collection})}" if collection else "")
        request.session[_SESSION_KEY] = self._others(request)
        for level, notice in self.notices:
            messages.add_message(request, messages.DEFAULT_LEVELS[level.upper()], notice)
        return page or reverse("knowledge") + (
            f"?{urlencode({'collection': collection})}" if collection else ""
        )

    def _others(self, request: HttpRequest) -> list[dict[str, Any]]:
        return [each for each in request.session.get(_SESSION_KEY, []) if each["token"] != self.token]
