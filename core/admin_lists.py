import math
import time
from collections.abc import Callable
from typing import Any, Generic, TypeVar

from django.db.models import Model
from django.db.models.signals import post_delete, post_save

from core.database import in_database
from core.models import GlossaryEntry
from retrieval.glossary import Glossary, Row

T = TypeVar("T")

_SECONDS = 5  # How long a process trusts its copy.


class AdminList(Generic[T]):
    """This caches what `build` makes of a table's rows. Another process's edit shows within seconds."""

    def __init__(self, model: type[Model], fields: list[str], build: Callable[[list[Any]], T]) -> None:
        self._query, self._build = model._default_manager.order_by("pk").values_list(*fields), build
        self._built: tuple[list[Any], T] | None = None
        self._read_at = -math.inf
        for signal in (post_save, post_delete):
            signal.connect(self._forget, sender=model)

    async def get(self) -> T:
        if not self._built or time.monotonic() > self._read_at + _SECONDS:
            self._read_at = time.monotonic()
            self._built = await in_database(self._read)
        return self._built[1]

    def _read(self) -> tuple[list[Any], T]:
        rows = list(self._query.all())
        return self._built if self._built and self._built[0] == rows else (rows, self._build(rows))

    def _forget(self, **_signal: Any) -> None:
        self._read_at = -math.inf


glossary = AdminList(
    GlossaryEntry, ["taiwan", "hong_kong", "mainland"], lambda rows: Glossary(Row(*row) for row in rows)
)
