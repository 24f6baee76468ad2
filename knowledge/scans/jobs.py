"""These functions queue, read, list and cancel OCR jobs for a caller."""

from collections.abc import Iterable
from dataclasses import asdict, fields
from datetime import timedelta

from django.db import transaction
from django.db.models import Count, QuerySet, Sum
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from accounts.keys import Caller
from accounts.models import Scope
from core.errors import ApiError
from core.jobs.models import UNDER_WAY
from core.routing import CORPUS
from extraction.failures import PageFailure
from knowledge import store
from knowledge.adding.items import Item
from knowledge.drafts import Draft, hashed
from knowledge.matching import Policy
from knowledge.models import Document
from knowledge.scans.models import OcrFile, OcrJob, OcrPage

MAX_WAITING = 100  # Jobs of one organisation that have not ended.
MEGABYTES_WAITING = 256  # Of their files.
KEPT_FOR = timedelta(days=3)
_LISTED = 200  # Twice as many as can be waiting.

_FULL = _("%(files)s files or %(megabytes)s MB are waiting for OCR already; send it again when they are done")


def queue(caller: Caller, item: Item, policy: Policy) -> OcrJob | PageFailure:
    """Start a job for the item, or return the one that is under way for it already."""
    draft = item.content
    assert isinstance(draft, Draft)
    target = (
        hashed(draft.key)
        if draft.key
        else _by_name(draft.collection, draft.name_key)
        if policy.replace
        else ""
    )
    everyones = OcrJob.objects.filter(organisation_id=caller.organisation_id, status__in=UNDER_WAY)
    with transaction.atomic(using=CORPUS):
        waiting = _waiting_for(caller)
        # A running job locks its own row and then the storage, so the same order is kept here.
        rivals = (
            list(waiting.select_for_update().filter(target=target)) if target and not policy.add_only else []
        )
        store.lock(caller.organisation_id)
        alike = waiting.filter(digest=draft.scan_digest, name=item.name, target=target)
        for pk, stored in OcrFile.objects.filter(job__in=alike).values_list("pk", "draft"):
            if stored.get("filing") == asdict(draft.filing):
                return alike.get(pk=pk)
        totals = everyones.aggregate(files=Count("pk"), bytes=Sum("size", default=0))
        if (
            totals["files"] >= MAX_WAITING
            or totals["bytes"] + len(item.scan) > MEGABYTES_WAITING * store.MEGABYTE
        ):
            return PageFailure("ocr_queue_full", _FULL, files=MAX_WAITING, megabytes=MEGABYTES_WAITING)
        _stop(rivals)
        job = _create(caller, item, draft, policy, target)
    job.announce()
    return job


def supersede(caller: Caller, sent: Iterable[Document]) -> None:
    """Stop the jobs that would replace these documents, which have just been sent, even if they were unchanged."""
    targets = {key for document in sent for key in targets_of(document)}
    waiting = _waiting_for(caller).filter(result={})
    if stale := [pk for pk, target in waiting.values_list("pk", "target") if target in targets]:
        with transaction.atomic(using=CORPUS):
            _stop(waiting.select_for_update().filter(pk__in=stale))


def targets_of(document: Document) -> tuple[str | None, str]:
    """Return the values of `OcrJob.target` that stand for the document."""
    return document.identity, _by_name(document.collection, document.name_key)


def _by_name(collection: str, name_key: str) -> str:
    return hashed(f"{collection},{name_key}")


def _waiting_for(caller: Caller) -> QuerySet[OcrJob]:
    return OcrJob.visible_to(caller.organisation_id, caller.collections).filter(status__in=UNDER_WAY)


def _stop(jobs: Iterable[OcrJob]) -> None:
    for job in jobs:
        job.end("superseded")
        job.cancel()


def read(caller: Caller, uid: str) -> OcrJob:
    return _find(_jobs_of(caller), uid)


def newest(caller: Caller) -> list[OcrJob]:
    return list(_jobs_of(caller).order_by("-pk")[:_LISTED])


def cancel(caller: Caller, uid: str) -> OcrJob:
    with transaction.atomic(using=CORPUS):
        job = _find(_jobs_of(caller).select_for_update(), uid)
        job.cancel()
    return job


def prune() -> None:
    _delete(OcrJob.objects.filter(due_at=None, finished_at__lt=timezone.now() - KEPT_FOR))


def delete_all(organisation_id: int) -> None:
    _delete(OcrJob.objects.filter(organisation_id=organisation_id))


def _delete(jobs: QuerySet[OcrJob]) -> None:
    for job in jobs:  # One at a time, so that other writes get a turn.
        job.delete()


def _create(caller: Caller, item: Item, draft: Draft, policy: Policy, target: str) -> OcrJob:
    job = OcrJob.objects.create(
        organisation_id=caller.organisation_id,
        key_id=caller.key_id,
        member_id=caller.member_id,
        caller_collections=caller.collections,
        due_at=timezone.now(),
        name=item.name,
        size=len(item.scan),
        digest=draft.scan_digest,
        target=target,
        numbers=draft.document.scanned_pages,
    )
    described = {each.name: getattr(draft, each.name) for each in fields(draft) if each.name != "document"}
    OcrFile.objects.create(
        job=job,
        body=item.scan,
        draft=described | {"filing": asdict(draft.filing)},
        options={
            "policy": {"replace": policy.replace, "add_only": policy.add_only, "only": policy.only},
            "item": {"is_page": item.is_page, "redirected": item.redirected},
        },
    )
    # What an earlier job read of this file before it stopped is not read again.
    ended = OcrJob.visible_to(caller.organisation_id, caller.collections).filter(
        digest=job.digest, due_at=None
    )
    if earlier := ended.order_by("pk").last():
        job.pages_done = OcrPage.objects.filter(job=earlier, failure="").update(job=job)
        job.save()
    return job


def _jobs_of(caller: Caller) -> QuerySet[OcrJob]:
    caller.require(Scope.KNOWLEDGE_WRITE)
    return OcrJob.visible_to(caller.organisation_id, caller.collections)


def _find(jobs: QuerySet[OcrJob], uid: str) -> OcrJob:
    if job := uid.isprintable() and jobs.filter(uid=uid).first():
        return job
    raise ApiError("not_found", _("There is no such job, or it is no longer kept."))
