from decimal import Decimal

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from billing import money
from billing.models.ledger import Account
from billing.models.plans import POSITIVE, Plan
from billing.units import CreditsField

MOST_CODES = 10_000  # In one batch, so that a page can show them.
MOST_MONTHS = 120  # For one code, by judgement.


class Pack(models.Model):
    """A pack is an amount of credits that Stripe Checkout sells."""

    name = models.CharField(_("name"), max_length=100)
    credits = CreditsField(_("credits"), validators=POSITIVE)
    price = models.DecimalField(
        _("price"),
        max_digits=12,
        decimal_places=2,
        validators=[MinValueValidator(Decimal("0.01"))],
        help_text=_("As the buyer reads it, such as 300 or 9.99."),
    )
    currency = models.CharField(_("currency"), max_length=3, help_text=_("Such as TWD, USD or JPY."))
    is_on_sale = models.BooleanField(_("on sale"), default=True)

    class Meta:
        verbose_name = _("credit pack")
        verbose_name_plural = _("credit packs")

    def __str__(self) -> str:
        return self.name

    def clean(self) -> None:
        self.currency = self.currency.upper()
        if self.currency and not money.is_currency(self.currency):
            raise ValidationError({"currency": _("This is not the code of a currency.")})
        if self.price and self.price % 1 and not money.has_fractions(self.currency):
            raise ValidationError({"price": _("This currency takes only whole amounts.")})


class CodeBatch(models.Model):
    """The codes of a batch each give the same: credits, or months of a plan."""

    name = models.CharField(_("name"), max_length=100, help_text=_("Only staff see it."))
    count = models.PositiveIntegerField(
        _("number of codes"), default=1, validators=[*POSITIVE, MaxValueValidator(MOST_CODES)]
    )
    credits = CreditsField(_("credits"), null=True, blank=True, validators=POSITIVE)
    plan = models.ForeignKey(Plan, models.PROTECT, null=True, blank=True, verbose_name=_("plan"))
    months = models.PositiveSmallIntegerField(
        _("months"), null=True, blank=True, validators=[*POSITIVE, MaxValueValidator(MOST_MONTHS)]
    )
    last_day = models.DateField(_("last day to redeem"), null=True, blank=True)
    is_withdrawn = models.BooleanField(_("withdrawn"), default=False)
    created_at = models.DateTimeField(_("created"), default=timezone.now, editable=False)

    class Meta:
        verbose_name = _("batch of codes")
        verbose_name_plural = _("batches of codes")
        constraints = [
            models.UniqueConstraint(
                fields=["name"],
                condition=~Q(name=""),
                name="one_batch_a_name",
                violation_error_message=_("A batch with this name has already been made."),
            ),
            models.CheckConstraint(
                condition=Q(credits__isnull=False, plan__isnull=True, months__isnull=True)
                | Q(credits__isnull=True, plan__isnull=False, months__isnull=False),
                name="credits_or_months",
                violation_error_message=_("Give either credits, or a plan and its months."),
            ),
        ]

    def __str__(self) -> str:
        return self.name or f"#{self.pk}"


class Code(models.Model):
    batch = models.ForeignKey(
        CodeBatch, models.PROTECT, related_name="codes", verbose_name=_("batch of codes")
    )
    digest = models.CharField(max_length=64, unique=True)
    ending = models.CharField(_("last characters"), max_length=4)
    account = models.ForeignKey(
        Account, models.PROTECT, null=True, related_name="+", verbose_name=_("redeemed by")
    )

    class Meta:
        verbose_name = _("redemption code")
        verbose_name_plural = _("redemption codes")

    def __str__(self) -> str:
        return f"…{self.ending}"


class PurchaseState(models.TextChoices):
    UNPAID = "unpaid", _("Not paid")
    PENDING = "pending", _("Waiting for the payment")
    FAILED = "failed", _("Payment failed")
    PAID = "paid", _("Paid")
    PARTLY_REFUNDED = "partly_refunded", _("Partly refunded")
    REFUNDED = "refunded", _("Refunded")
    DISPUTED = "disputed", _("Disputed")
    REDEEMED = "redeemed", _("Redeemed")
    TAKEN_BACK = "taken_back", _("Code taken back")


class Purchase(models.Model):
    """A purchase is one checkout or one redeemed code. It keeps the terms that held at the time."""

    account = models.ForeignKey(Account, models.PROTECT, related_name="purchases", verbose_name=_("account"))
    # This is the pack's name, the plan's name, or the code's last characters.
    name = models.CharField(_("name"), max_length=100)
    credits = models.BigIntegerField(default=0)
    months = models.PositiveSmallIntegerField(_("months"), default=0)
    state = models.CharField(_("state"), max_length=16, choices=PurchaseState.choices)
    # The ledger has this much of `credits`, after refunds and disputes.
    credited = models.BigIntegerField(default=0)
    created_at = models.DateTimeField(_("created"), default=timezone.now)

    price = models.DecimalField(_("price"), max_digits=12, decimal_places=2, null=True)
    currency = models.CharField(_("currency"), max_length=3, blank=True)
    session_id = models.CharField(max_length=255, blank=True, db_index=True)
    payment_id = models.CharField(_("Stripe payment"), max_length=255, blank=True, db_index=True)
    # Each look at Stripe takes a number, so that a slow one cannot undo a later one.
    looks_begun = models.IntegerField(default=0)
    look_entered = models.IntegerField(default=0)

    class Meta:
        verbose_name = _("purchase")
        verbose_name_plural = _("purchases")

    def __str__(self) -> str:
        return self.name


class CreditRequest(models.Model):
    """A member asks the operator for credits, or about a suspension."""

    account = models.ForeignKey(Account, models.CASCADE, related_name="requests", verbose_name=_("account"))
    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.CASCADE, related_name="+", verbose_name=_("user")
    )
    message = models.TextField(_("message"), max_length=1000, blank=True)
    is_answered = models.BooleanField(_("dealt with"), default=False)
    created_at = models.DateTimeField(_("created"), default=timezone.now, editable=False)

    class Meta:
        verbose_name = _("request for credits")
        verbose_name_plural = _("requests for credits")

    def __str__(self) -> str:
        return f"#{self.pk}"
