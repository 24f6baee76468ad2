from django.db import models
from django.utils.translation import gettext_lazy as _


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
        verbose_name = _("blocked term")
        verbose_name_plural = _("blocked terms")

    def __str__(self) -> str:
        return self.term
