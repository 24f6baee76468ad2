"""The ledger and the log outlive users and organisations, without the words that could name them."""

from typing import Any

from django.db.models import QuerySet
from django.db.models.signals import pre_delete
from django.dispatch import receiver

from accounts.models import Organisation, User
from billing import log
from billing.models import Entry


@receiver(pre_delete, sender=User)
def _erase_queries(instance: User, **_signal: Any) -> None:
    for organisation_id, key_id in instance.keys.values_list("organisation", "pk"):
        log.requests_of(organisation_id, key_id).update(query="", wording="")


@receiver(pre_delete, sender=Organisation)
def _erase_reasons(instance: Organisation, **_signal: Any) -> None:
    """Blank the reasons for grants. Entries are otherwise append-only, so this bypasses their manager."""
    QuerySet(Entry).filter(account__organisation=instance, request_id="").exclude(reason="").update(reason="")
