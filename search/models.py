from django.db import models
from django.utils.translation import gettext_lazy as _


class EngineHour(models.Model):
    """A row records how an engine answered one process in one hour. Each process rests engines by itself."""

    engine = models.CharField(_("engine"), max_length=100)
    process = models.CharField(_("process"), max_length=32)
    hour = models.DateTimeField(_("hour"), db_index=True)
    answers = models.PositiveIntegerField(_("answers"), default=0)
    failures = models.PositiveIntegerField(_("failures"), default=0)
    seconds = models.FloatField(default=0)  # Of all the answers.
    answered_at = models.DateTimeField(_("last answer"), null=True)
    failed_at = models.DateTimeField(_("last failure"), null=True)
    reason = models.TextField(_("reason"), blank=True)
    rests_until = models.DateTimeField(_("rests until"), null=True)

    class Meta:
        verbose_name = _("engine health")
        verbose_name_plural = _("engine health")
        constraints = [models.UniqueConstraint(fields=["engine", "process", "hour"], name="one_row_an_hour")]

    def __str__(self) -> str:
        return self.engine
