"""One mailbox has the default plan's monthly credits in one organisation.

They stay with that organisation whoever comes to own it, and can go to another in the month after it is deleted.
"""

from datetime import datetime

from django.db import connection
from django.db.models import Q
from django.utils import timezone
from django.utils.crypto import salted_hmac

from accounts.models import FreeCreditClaim, Organisation, User
from core import sql


def are_unclaimed(user: User) -> bool:
    claims = FreeCreditClaim.objects.filter(Q(user=user) | Q(address_digest=digest_of(user.email)))
    return not user.is_confined and not claims.exclude(released_at__lt=_start_of_month()).exists()


def reserve(user: User) -> bool:
    """Tell whether the credits are unclaimed, and lock the mailbox's claim until this transaction ends."""
    if connection.vendor == "postgresql":  # SQLite has one writer at a time.
        sql.one("SELECT pg_advisory_xact_lock(hashtextextended(%s, 0))", digest_of(user.email))
    return are_unclaimed(user)


def claim(user: User, organisation: Organisation) -> None:
    FreeCreditClaim.objects.create(user=user, organisation=organisation, address_digest=digest_of(user.email))


def release(instance: Organisation, **_signal: object) -> None:
    FreeCreditClaim.objects.filter(organisation=instance).update(released_at=timezone.now())


def remember_address(user: User) -> None:
    FreeCreditClaim.objects.filter(user=user).update(address_digest=digest_of(user.email))


def forget_lapsed() -> None:
    FreeCreditClaim.objects.filter(released_at__lt=_start_of_month()).delete()


def digest_of(email: str) -> str:
    """Hash the address so that all spellings of one mailbox agree: with a +tag or, at Gmail, with dots."""
    name, _at, domain = email.lower().rpartition("@")
    name = name.partition("+")[0] or name
    if domain in ("gmail.com", "googlemail.com"):
        name, domain = name.replace(".", ""), "gmail.com"
    return salted_hmac("free credits", f"{name}@{domain}", algorithm="sha256").hexdigest()


def _start_of_month() -> datetime:
    return timezone.now().replace(day=1, hour=0, minute=0, second=0, microsecond=0)
