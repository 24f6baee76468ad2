"""This module works out from a reply's headers whether it may be used again (RFC 9111, for a private cache)."""

import math
import re
import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from email.utils import mktime_tz, parsedate_tz
from typing import Self

_STORED = {"cache-control", "expires", "etag", "last-modified"}
_OF_THE_MOMENT = {"age", "date"}
_CONDITIONS = {"etag": "If-None-Match", "last-modified": "If-Modified-Since"}
_MAX_AGE = re.compile(r'(?<![\w-])max-age\s*=\s*"?(\d{0,12})', re.I | re.A)


@dataclass(frozen=True)
class Freshness:
    headers: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, headers: Iterable[tuple[str, str]]) -> Self:
        found: dict[str, str] = {}
        for spelling, value in headers:
            if (name := spelling.lower()) == "cache-control":
                found[name] = f"{found.get(name, '')},{value}"
            elif name in _STORED | _OF_THE_MOMENT:
                found.setdefault(name, value)
        return cls(found)

    def updated_by(self, not_modified: Self) -> Self:
        stored = {name: value for name, value in self.headers.items() if name in _STORED}
        return type(self)(stored | not_modified.headers)

    @property
    def may_store(self) -> bool:
        return not self._says("no-store")

    @property
    def seconds(self) -> float:
        """The site need not be asked again for this long, which is infinite if it does not say."""
        if self._says("no-cache") or not self.may_store:
            return 0
        age = self.headers.get("age", "")
        return max(0, self._lifetime() - (int(age[:12]) if age.isdecimal() else 0))

    @property
    def conditions(self) -> dict[str, str]:
        return {
            condition: value
            for name, condition in _CONDITIONS.items()
            if (value := self.headers.get(name)) and value.isascii() and value.isprintable()
        }

    def _says(self, directive: str) -> bool:
        return directive in self.headers.get("cache-control", "").lower()

    def _lifetime(self) -> float:
        if ages := _MAX_AGE.findall(self.headers.get("cache-control", "")):
            return min(int(age or 0) for age in ages)
        if "expires" in self.headers:
            return self._moment("expires") - (self._moment("date") or time.time())
        return math.inf

    def _moment(self, name: str) -> float:
        """A date that cannot be read, such as "0", lies in the past."""
        try:
            parts = parsedate_tz(self.headers.get(name, ""))
            return float(mktime_tz(parts)) if parts else 0
        except (ValueError, OverflowError):
            return 0
