from django.conf import settings
from django.db import models

from billing.models.ledger import Account


class CreditAlert(models.Model):
    """An alert is one email to one person, saying that `percent` of the month's credits are used."""

    account = models.ForeignKey(Account, models.CASCADE, related_name="alerts", db_index=False)
    month = models.IntegerField()
    percent = models.PositiveSmallIntegerField()
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    # A worker next tries to send it at this time. It is null once the alert is done with.
    due_at = models.DateTimeField(null=True, db_index=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["account", "month", "percent", "user"], name="one_alert_each")
        ]

    def __str__(self) -> str:
        return f"{self.month} {self.percent}%"
