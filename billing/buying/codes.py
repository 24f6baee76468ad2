"""A code is shown once, stored as a hash, and redeemed once."""

import calendar
import hashlib
import math
import secrets
import unicodedata
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext_lazy as _

from billing.books import Books, open_books
from billing.models import Account, Code, CodeBatch, EntryKind, Plan, Purchase, PurchaseState
from core.errors import ApiError, fill

MOST_WRONG_CODES = 10  # For one organisation in `WRONG_CODES_PERIOD`, which allows for slips of the hand.
WRONG_CODES_PERIOD = timedelta(minutes=15)

_ALPHABET = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"  # Crockford's base 32 has no I, L, O or U.
_LOOKALIKES = str.maketrans("OIL", "011")
_GROUPS = 5
_GROUP_LENGTH = 4  # Five groups hold 100 bits, too many to search for even with the hashes in hand.


@transaction.atomic
def make(batch: CodeBatch) -> list[str]:
    """Save a new batch and return its codes, which cannot be read again."""
    batch.save()
    codes = ["-".join(_group() for _number in range(_GROUPS)) for _number in range(batch.count)]
    rows = (Code(batch=batch, digest=digest_of(code), ending=code[-_GROUP_LENGTH:]) for code in codes)
    Code.objects.bulk_create(rows)
    return codes


def _group() -> str:
    return "".join(secrets.choice(_ALPHABET) for _number in range(_GROUP_LENGTH))


def digest_of(typed: str) -> str:
    """Hash a code whatever its case, width, spacing, dashes and quotation marks."""
    folded = unicodedata.normalize("NFKC", typed).upper().translate(_LOOKALIKES)
    return hashlib.sha256("".join(filter(_ALPHABET.__contains__, folded)).encode()).hexdigest()


def redeem(organisation_id: int, typed: str) -> Purchase:
    """Give the organisation what the code is for. A refusal leaves the code unspent."""
    with open_books(organisation_id=organisation_id) as books:
        account = Account.objects.get(pk=books.account_id)
        _refuse_guessing(account, books.now)
        if code := Code.objects.select_for_update().filter(digest=digest_of(typed)).first():
            return _spend(code, account, books)
        account.wrong_codes += 1
        account.save(update_fields=["wrong_codes", "wrong_codes_until"])
    # It is raised after the commit, so that the attempt counts.
    raise ApiError("invalid_code", _("There is no such code. Check it for typing mistakes."), field="code")


def redeemed_for_credits(account_id: int) -> QuerySet[Purchase]:
    return Purchase.objects.filter(account=account_id, state=PurchaseState.REDEEMED, credited__gt=0).order_by(
        "-pk"
    )


def take_back(books: Books, purchase_id: int, reason: str) -> bool:
    """Take a code's credits back in full, even if they are spent. Return False if that was done already."""
    purchase = redeemed_for_credits(books.account_id).filter(pk=purchase_id).first()
    if purchase:
        books.change_bought(EntryKind.TAKE_BACK, -purchase.credited, reason)
        purchase.state, purchase.credited = PurchaseState.TAKEN_BACK, 0
        purchase.save(update_fields=["state", "credited"])
    return bool(purchase)


def _refuse_guessing(account: Account, now: datetime) -> None:
    if not account.wrong_codes_until or account.wrong_codes_until <= now:
        account.wrong_codes, account.wrong_codes_until = 0, now + WRONG_CODES_PERIOD
    if account.wrong_codes >= MOST_WRONG_CODES:
        seconds = math.ceil((account.wrong_codes_until - now).total_seconds())
        message = _("Too many wrong codes were tried. Try again in %(minutes)s min.")
        raise ApiError("rate_limited", fill(message, minutes=math.ceil(seconds / 60)), retry_after=seconds)


def _spend(code: Code, account: Account, books: Books) -> Purchase:
    batch = code.batch
    if code.account_id == account.pk:
        raise ApiError("code_used", _("This organisation has already redeemed this code."))
    if code.account_id:
        raise ApiError("code_used", _("This code has already been redeemed."))
    if batch.is_withdrawn or (batch.last_day and batch.last_day < books.now.date()):
        raise ApiError("invalid_code", _("This code has expired or was withdrawn."), field="code")
    purchase = Purchase(account=account, name=str(code), state=PurchaseState.REDEEMED)
    if batch.plan and batch.months:
        _prepay(account, batch.plan, batch.months, books.now)
        # These were used under a plan that ended this month, which was paid for too.
        if used_before := books.totals.overdrawn:
            books.grant(used_before, batch.plan.name)
        purchase.name, purchase.months = batch.plan.name, batch.months
    elif batch.credits:
        books.change_bought(EntryKind.PURCHASE, batch.credits, purchase.name)
        purchase.credits = purchase.credited = batch.credits
    code.account = account
    code.save(update_fields=["account"])
    purchase.save()
    return purchase


def _prepay(account: Account, plan: Plan, months: int, now: datetime) -> None:
    own, start = account.plan, max(account.prepaid_until or now, now)
    if plan == own or own.unmetered or (plan.monthly_credits < own.monthly_credits and not plan.unmetered):
        message = _("This code is for the plan %(plan)s, and your own plan already gives as much.")
        raise ApiError("code_not_applicable", fill(message, plan=plan.name))
    if start > now and account.prepaid_plan != plan:
        message = _("This code is for the plan %(plan)s. Redeem it when your prepaid plan ends on %(day)s.")
        raise ApiError("code_not_applicable", fill(message, plan=plan.name, day=start.date().isoformat()))
    if start == now:
        account.prepaid_from = now
    account.prepaid_plan, account.prepaid_until = plan, _months_after(start, months)
    account.save(update_fields=["prepaid_plan", "prepaid_from", "prepaid_until"])


def _months_after(start: datetime, months: int) -> datetime:
    years, month = divmod(start.month - 1 + months, 12)
    _weekday, last_day = calendar.monthrange(start.year + years, month + 1)
    return start.replace(start.year + years, month + 1, min(start.day, last_day))
