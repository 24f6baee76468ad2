from collections import Counter
from itertools import compress

from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from core.batches import in_batches
from core.errors import Message, fill
from knowledge import likeness
from knowledge.crawling import saving
from knowledge.crawling.models import Crawl, Finding, HeldPage
from knowledge.crawling.stops import Stop

_KINDS = {
    "vanished": (Finding.GONE,),
    "unreadable": (Finding.BARRED,),
    "shrunk": (Finding.SHRUNK,),
    "alike": (Finding.ALIKE, Finding.COPY),
}
_CHANGE = _(
    "Of %(pages)s saved pages, %(vanished)s vanished, %(unreadable)s could not be read, %(shrunk)s shrank by half "
    "and %(alike)s became alike. Their documents were kept, and they were not charged."
)


def held_pages(crawl: Crawl) -> QuerySet[HeldPage]:
    return HeldPage.objects.filter(page__crawl=crawl).order_by("page__number")


def judge(crawl: Crawl, stop: Stop) -> None:
    """Either set `site_change`, or leave held only the pages that may be saved."""
    _compare_held_pages(crawl)
    judged = crawl.saved.exclude(finding="").exclude(finding=Finding.BARRED, is_excused=True)
    found = Counter(judged.values_list("finding", flat=True))
    change = {kind: sum(found[each] for each in findings) for kind, findings in _KINDS.items()}
    # A page that did not answer says nothing either way.
    answered = found.total() - found[Finding.DOWN]
    is_down = likeness.is_over_a_third(found[Finding.DOWN], found.total())
    crawl.walk_stop = Stop.SITE_UNAVAILABLE if is_down else stop
    if likeness.is_over_a_third(sum(change.values()), answered):
        raise_alarm(crawl, answered, **change)
        return
    if is_down:  # What a failing site says of its other pages is not to be trusted either.
        held_pages(crawl).delete()
        return
    crawl.has_alerted, crawl.alert_due_at = False, None
    gone = crawl.saved.filter(finding=Finding.GONE)
    saving.remove(crawl, gone.filter(last_finding=Finding.GONE))
    crawl.counts["missing"] = gone.count()
    # A site that broke near the end of the run has only a few pages alike, so those need a second run too.
    newly_alike = crawl.saved.filter(finding=Finding.ALIKE).exclude(last_finding=Finding.ALIKE)
    held_pages(crawl).filter(page__document_uid__in=newly_alike.values("document_uid")).delete()


def raise_alarm(crawl: Crawl, pages: int, **change: int) -> None:
    crawl.site_change = {"pages": pages, **dict.fromkeys(_KINDS, 0), **change}
    if not crawl.has_alerted:
        crawl.has_alerted, crawl.alert_due_at = True, timezone.now()


def accept(crawl: Crawl) -> None:
    """Remove the pages that are gone or are copies. Those that cannot be read stay, and stop no more runs."""
    crawl.has_alerted, crawl.alert_due_at = False, None
    if crawl.walk_stop:
        saving.remove(crawl, crawl.saved.filter(finding__in=(Finding.GONE, Finding.COPY)))
        crawl.saved.filter(finding=Finding.BARRED).update(is_excused=True)
    else:  # The start page leads to another site, which has yet to be walked.
        crawl.saved.all().delete()
        crawl.site_change, crawl.is_accepted = {}, False


def explained(crawl: Crawl) -> Message:
    return fill(_CHANGE, **crawl.site_change)


def _compare_held_pages(crawl: Crawl) -> None:
    """Note the findings that show only when pages are compared with each other."""
    copies = crawl.pages.filter(details__has_key="copy_of").values_list("details", flat=True)
    copied = {details["copy_of"] for details in copies}
    held = list(
        held_pages(crawl).exclude(fingerprint="").values_list("page__document_uid", "page__digest", "samples")
    )
    changes = [samples for _uid, _digest, samples in held]
    shrunk = list(compress((uid for uid, _digest, _samples in held), likeness.lost_own_text(changes)))
    verdicts = likeness.became_alike(changes)
    alike = [
        uid
        for (uid, digest, _s), is_alike in zip(held, verdicts, strict=True)
        if is_alike or digest in copied
    ]
    for finding, uids in ((Finding.SHRUNK, shrunk), (Finding.ALIKE, alike)):
        for some in in_batches(uids):
            crawl.saved.filter(document_uid__in=some).update(finding=finding)
