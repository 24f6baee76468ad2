from django.core.exceptions import ValidationError
from django.db import models
from django.utils.translation import gettext_lazy as _

_ALTERNATIVES = _("Separate alternatives with |, the commonest first.")


class GlossaryEntry(models.Model):
    """The operator adds these to the built-in glossary."""

    taiwan = models.CharField(_("Taiwan"), max_length=200, blank=True, help_text=_ALTERNATIVES)
    hong_kong = models.CharField(_("Hong Kong"), max_length=200, blank=True)
    mainland = models.CharField(_("Mainland"), max_length=200, blank=True)

    class Meta:
        verbose_name = _("glossary entry")
        verbose_name_plural = _("glossary")

    def __str__(self) -> str:
        return " / ".join(filter(None, [self.taiwan, self.hong_kong, self.mainland]))

    def clean(self) -> None:
        if [self.taiwan, self.hong_kong, self.mainland].count("") > 1:
            raise ValidationError(_("Give the wording of at least two regions."))


class BlockedTerm(models.Model):
    term = models.CharField(
        _("term"),
        max_length=200,
        unique=True,
        help_text=_("Matched in either script, whatever its case and spacing."),
    )
    in_queries = models.BooleanField(_("refuse queries that hold it"), default=True)
    in_replies = models.BooleanField(_("withhold results and answers that hold it"), default=True)

    class Meta:
        app_label = "search"  # Its table, permissions and page in admin are filed with the engines.
        verbose_name = _("blocked term")
        verbose_name_plural = _("blocked terms")

    def __str__(self) -> str:
        return self.term


class Lease(models.Model):
    name = models.CharField(_("name"), max_length=100, primary_key=True)
    holder = models.CharField(_("holder"), max_length=32)
    expires_at = models.DateTimeField(_("expires"))

    class Meta:
        verbose_name = _("job lease")
        verbose_name_plural = _("job leases")

    def __str__(self) -> str:
        return self.name
