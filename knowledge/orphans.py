"""No key cascades into the corpus database, so a deleted organisation's rows there are deleted by hand."""

from django.db.models import Max

from accounts.models import Organisation
from knowledge import store
from knowledge.crawling import crawls
from knowledge.crawling.models import Crawl
from knowledge.models import Storage
from knowledge.scans import jobs
from knowledge.scans.models import OcrJob


def delete_all(organisation_id: int) -> None:
    crawls.delete_all(organisation_id)  # First, so that none saves another document afterwards.
    jobs.delete_all(organisation_id)
    store.delete_all(organisation_id)


def sweep() -> None:
    """Finish the deletions that a crash cut short."""
    owners = {
        *Storage.objects.values_list("pk", flat=True),
        *Crawl.objects.values_list("organisation_id", flat=True).distinct(),
        *OcrJob.objects.values_list("organisation_id", flat=True).distinct(),
    }
    # Only gaps in the numbers count, or starting on an empty database by mistake would delete every document.
    newest = Organisation.objects.aggregate(newest=Max("pk"))["newest"] or 0
    for owner in owners.difference(Organisation.objects.values_list("pk", flat=True)):
        if owner < newest:
            delete_all(owner)
