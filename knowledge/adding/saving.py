"""This module saves items, and says what became of each."""

from dataclasses import dataclass
from typing import Any

from django.utils.translation import gettext_lazy as _

from core.errors import Message, fill
from extraction.failures import PageFailure
from knowledge import store
from knowledge.access import documents_within
from knowledge.adding.items import Item
from knowledge.adding.refetching import screened
from knowledge.drafts import MAX_TITLE, Draft
from knowledge.matching import Policy
from knowledge.scans.models import OcrJob

_FULL = _("the organisation's %(megabytes)s MB of storage is full")
_AMBIGUOUS = _("several documents have this name, so none was replaced; delete the one that you mean first")
_EXISTS = _("it would replace a stored document, and you may only add")
_ID_TAKEN = _(
    "Its id belongs to another document, “%(title)s”, from another file, so both were kept. "
    "To replace across files, name the field external_id."
)
_ID_REPLACED = _("It replaced “%(title)s”, which had the same id.")
MOVED = _("It was in the collection “%(name)s”, and has moved.")
_IN_SEVERAL = _(
    "several collections have this document, so none was replaced; name the collection that you mean"
)
_TITLE_CUT = fill(_("Its title was cut to %(limit)s characters."), limit=MAX_TITLE)


@dataclass(frozen=True, slots=True)
class ItemResult:
    name: str
    outcome: store.Saved | OcrJob | PageFailure
    warnings: tuple[Message, ...] = ()
    same_name_as: tuple[str, ...] = ()

    @property
    def status(self) -> str:
        if isinstance(self.outcome, store.Saved):
            return self.outcome.state
        return "failed" if isinstance(self.outcome, PageFailure) else "queued"

    @property
    def is_charged(self) -> bool:
        return self.status in ("added", "updated")

    @property
    def uid(self) -> str | None:
        return self.outcome.document.uid if isinstance(self.outcome, store.Saved) else None

    def as_json(self) -> dict[str, Any]:
        entry: dict[str, Any] = {"name": self.name, "status": self.status}
        extras: dict[str, Any] = {"same_name_as": self.same_name_as, "warnings": self.warnings}
        if isinstance(outcome := self.outcome, PageFailure):
            entry |= {"error": outcome.message, "error_code": outcome.code}
        elif isinstance(outcome, OcrJob):
            entry["job_id"] = outcome.uid
        else:
            found = outcome.document
            entry |= {"id": found.uid, "title": found.title, "url": found.url, "collection": found.collection}
            extras["external_id"] = found.external_id
        return entry | {name: value for name, value in extras.items() if value}


def save_items(
    organisation_id: int, items: list[Item], storage_megabytes: int, policy: Policy
) -> list[ItemResult]:
    items = screened(documents_within(organisation_id, policy.collections), items, is_forced=policy.replace)
    drafts = [item.content for item in items if isinstance(item.content, Draft)]
    outcomes = iter(
        store.save_many(organisation_id, drafts, storage_megabytes=storage_megabytes, policy=policy)
    )
    return [
        _result(item, item.content, next(outcomes), storage_megabytes)
        if isinstance(item.content, Draft)
        else ItemResult(item.name, item.content)
        for item in items
    ]


def _result(item: Item, draft: Draft, outcome: store.Saved | store.NotSaved, megabytes: int) -> ItemResult:
    if isinstance(outcome, store.Saved):
        warnings = (*item.warnings, *_warnings(draft, outcome))
        return ItemResult(item.name, outcome, warnings, outcome.match.namesakes)
    if isinstance(outcome, store.SeveralNamesakes):
        why = _IN_SEVERAL if outcome.share_identity else _AMBIGUOUS
        return ItemResult(item.name, PageFailure("ambiguous_name", why), same_name_as=outcome.uids)
    if isinstance(outcome, store.MayNotReplace):
        return ItemResult(item.name, PageFailure("already_exists", _EXISTS))
    return ItemResult(item.name, PageFailure("storage_full", _FULL, megabytes=megabytes))


def _warnings(draft: Draft, saved: store.Saved) -> list[Message]:
    warnings: list[Message] = [_TITLE_CUT] if len(draft.document.title or "") > MAX_TITLE else []
    if holder := saved.match.id_taken_by:
        warnings.append(fill(_ID_TAKEN, title=holder.title))
    if (was := saved.match.earlier) and was.collection != saved.document.collection:
        warnings.append(fill(MOVED, name=was.collection))
    # Two files may use one id by chance, so a replacement that looks like another document is named.
    earlier = saved.match.earlier if saved.state == "updated" and draft.is_row and draft.key else None
    if earlier and (earlier.title, earlier.source) != (saved.document.title, saved.document.source):
        warnings.append(fill(_ID_REPLACED, title=earlier.title))
    return warnings
