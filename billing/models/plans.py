from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.db.models import Q
from django.utils.translation import gettext_lazy as _

from billing.units import CREDIT, CreditsField

POSITIVE = [MinValueValidator(1)]


class Plan(models.Model):
    name = models.CharField(_("name"), max_length=100, unique=True)
    is_default = models.BooleanField(_("given to new organisations"), default=False)
    is_public = models.BooleanField(_("shown on the home page"), default=False)
    unmetered = models.BooleanField(
        _("unmetered"), default=False, help_text=_("Calls cost nothing and have no limit a minute.")
    )
    monthly_credits = CreditsField(_("monthly credits"), default=1000 * CREDIT)

    rate_limit = models.PositiveIntegerField(_("requests a minute"), default=300, validators=POSITIVE)
    max_in_flight = models.PositiveIntegerField(_("calls in flight"), default=30, validators=POSITIVE)
    max_results = models.PositiveSmallIntegerField(
        _("results a search"), default=20, validators=[*POSITIVE, MaxValueValidator(20)]
    )
    fetch_timeout = models.PositiveSmallIntegerField(
        _("seconds to fetch a page"), default=15, validators=[*POSITIVE, MaxValueValidator(60)]
    )
    storage_megabytes = models.PositiveIntegerField(_("megabytes of documents"), default=100)

    # This maps a `Billable` to thousandths of a credit. One that is missing has its default price.
    prices = models.JSONField(default=dict, blank=True, editable=False)

    class Meta:
        verbose_name = _("plan")
        verbose_name_plural = _("plans")
        constraints = [
            models.UniqueConstraint(
                fields=["is_default"],
                condition=Q(is_default=True),
                name="one_default_plan",
                violation_error_message=_("Another plan is already given to new organisations."),
            )
        ]

    def __str__(self) -> str:
        return self.name
