"""A named lease lets one process at a time do something, and another take over if it dies."""

import time
import uuid
from datetime import timedelta

from django.db.models import Q
from django.utils import timezone

from core.models import Lease


class Leaseholder:
    def __init__(self, name: str, seconds: float) -> None:
        self._name, self._lifetime = name, timedelta(seconds=seconds)
        self._token = uuid.uuid4().hex
        self._sure_until = 0.0

    def take(self) -> bool:
        """Take or renew the lease, and return False if another process holds it."""
        asked, now = time.monotonic(), timezone.now()
        ours = {"holder": self._token, "expires_at": now + self._lifetime}
        available = Lease.objects.filter(Q(holder=self._token) | Q(expires_at__lte=now), name=self._name)
        is_ours = (
            bool(available.update(**ours)) or Lease.objects.get_or_create(name=self._name, defaults=ours)[1]
        )
        self._sure_until = asked + self._lifetime.total_seconds() / 5 if is_ours else 0
        return is_ours

    def keep(self) -> bool:
        """Do as `take` does, but skip the database if the lease has just been renewed."""
        return time.monotonic() < self._sure_until or self.take()

    def release(self) -> None:
        self._sure_until = 0
        Lease.objects.filter(name=self._name, holder=self._token).delete()
