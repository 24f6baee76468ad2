"""The worker emails an organisation's managers when 80% and 100% of the month's credits are used."""

import logging
from collections.abc import Callable
from datetime import timedelta
from smtplib import SMTPDataError, SMTPRecipientsRefused

from django.conf import settings
from django.core.mail import send_mail
from django.db.models import Case, Exists, F, OuterRef, QuerySet, When
from django.utils import timezone, translation
from django.utils.translation import gettext as _

from accounts.models import MANAGERS, Membership, User
from billing.models import Account, CreditAlert
from billing.units import CREDIT, end_of, month_of, rounded_down, rounded_up

logger = logging.getLogger(__name__)

WARNING = 80  # Per cent of the month's credits.
EXHAUSTED = 100
RETRY_AFTER = timedelta(minutes=5)


def send_due() -> None:
    _queue()
    due = CreditAlert.objects.filter(due_at__lte=timezone.now()).order_by("due_at", "pk")
    for alert in due.select_related("account__organisation", "user"):
        try:
            _send_once(alert)
        except OSError as error:
            logger.error("An email about credits could not be sent, and will be tried again: %s", error)
            if not isinstance(error, SMTPRecipientsRefused | SMTPDataError):
                return  # The mail server is down, and other jobs must not wait for a timeout each.


def _queue() -> None:
    now = timezone.now()
    credits = F("allowance") + F("granted")
    # Less than one credit is shown as none, and pays for almost no call.
    percent = Case(When(used__gt=credits - CREDIT, then=EXHAUSTED), default=WARNING)
    told = CreditAlert.objects.filter(
        account=OuterRef("pk"), month=month_of(now), percent__gte=OuterRef("percent")
    )
    accounts = (
        Account.objects.filter(
            month=month_of(now), used__gt=0, plan__unmetered=False, organisation__isnull=False
        )
        .alias(share=F("used") * 100)
        .filter(share__gte=credits * WARNING)
        .annotate(percent=percent)
        .exclude(Exists(told))
    )
    alerts = [
        CreditAlert(
            account=account, month=account.month, percent=account.percent, user_id=user_id, due_at=now
        )
        for account in accounts
        for user_id in _managers(account).values_list("user", flat=True)
    ]
    CreditAlert.objects.bulk_create(alerts, ignore_conflicts=True)


def _managers(account: Account) -> QuerySet[Membership]:
    members = Membership.objects.filter(organisation=account.organisation_id, user__is_active=True)
    return members.filter(role__in=MANAGERS)


def _send_once(alert: CreditAlert) -> None:
    """Claim the alert by postponing it, then send it. Only one worker's update matches, and a crash is retried."""
    now, row = timezone.now(), CreditAlert.objects.filter(pk=alert.pk)
    if not row.filter(due_at=alert.due_at).update(due_at=now + RETRY_AFTER):
        return
    if (
        alert.user
        and alert.month == month_of(now)
        and _managers(alert.account).filter(user=alert.user).exists()
    ):
        mail_to(alert.user, lambda: _wording(alert))
    row.update(due_at=None)


def mail_to(reader: User, wording: Callable[[], tuple[str, str]]) -> None:
    """Send a subject and a body in the reader's language, or else in both the server's and English."""
    languages = [reader.language] if reader.language else dict.fromkeys([settings.LANGUAGE_CODE, "en"])
    subjects, bodies = zip(*(translation.override(each)(wording)() for each in languages), strict=True)
    send_mail(" · ".join(subjects), "\n\n\n".join(bodies), None, [reader.email])


def _wording(alert: CreditAlert) -> tuple[str, str]:
    account = alert.account
    facts = {
        "percent": alert.percent,
        "organisation": account.organisation,
        "used": f"{rounded_up(account.used):,}",
        "left": f"{rounded_down(account.allowance + account.granted - account.used):,}",
        "day": end_of(alert.month).date().isoformat(),
    }
    subject = _("Kaiwu: %(percent)s%% of this month's credits are used")
    state = _("%(organisation)s has used %(used)s credits this month, and has %(left)s left.")
    advice = _(
        "Without credits, paid calls are refused until the reset on %(day)s at 00:00 UTC. "
        "This server's operator can grant more."
    )
    return subject % facts, f"{state % facts}\n{advice % facts}\n\n{settings.KAIWU_OWN_URL}/dashboard"
