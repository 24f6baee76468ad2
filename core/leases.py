"""Named leases in the database, so that one process at a time does a job and another takes over if it dies."""

import uuid
from datetime import timedelta

from django.db.models import Q
from django.utils import timezone

from core.models import Lease


class Leaseholder:
    def __init__(self, name: str, seconds: float) -> None:
        self._name, self._lifetime = name, timedelta(seconds=seconds)
        self._token = uuid.uuid4().hex

    def take(self) -> bool:
        """Takes the lease if it is free or has run out, or renews it. False if another holds it."""
        now = timezone.now()
        ours = {"holder": self._token, "expires_at": now + self._lifetime}
        available = Lease.objects.filter(Q(holder=self._token) | Q(expires_at__lte=now), name=self._name)
        return (
            bool(available.update(**ours)) or Lease.objects.get_or_create(name=self._name, defaults=ours)[1]
        )

    def release(self) -> None:
        Lease.objects.filter(name=self._name, holder=self._token).delete()
