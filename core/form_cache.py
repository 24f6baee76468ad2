"""This cache counts attempts at forms, in both a SQLite file and Redis, so that they count while Redis is down."""

import json
import sqlite3
import threading
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from django.core.cache.backends.base import DEFAULT_TIMEOUT, BaseCache

from core import redis

_FOR_EVER = 10 * 365 * 24 * 3600
_SCHEMA = """
    PRAGMA journal_mode=TRUNCATE; PRAGMA synchronous=OFF;
    CREATE TABLE IF NOT EXISTS cache (key TEXT PRIMARY KEY, value TEXT NOT NULL, until REAL NOT NULL);
    CREATE INDEX IF NOT EXISTS by_expiry ON cache (until)"""
_INCREMENT = "return redis.call('EXISTS', KEYS[1]) == 1 and redis.call('INCRBY', KEYS[1], ARGV[1])"


class _File:
    """Each operation is one statement, and so is atomic across processes."""

    def __init__(self, path: Path) -> None:
        self._lock = threading.Lock()
        self._database = sqlite3.connect(path, timeout=10, isolation_level=None, check_same_thread=False)
        self._database.executescript(_SCHEMA)

    def get(self, key: str) -> Any:
        return self._one("SELECT value FROM cache WHERE key = ? AND until > ?", key, time.time())

    def set(self, key: str, value: str, seconds: float, on_conflict: str = "REPLACE") -> bool:
        now = time.time()
        self._one("DELETE FROM cache WHERE until <= ?", now)
        insert = f"INSERT OR {on_conflict} INTO cache VALUES (?, ?, ?) RETURNING 1"
        return bool(self._one(insert, key, value, now + seconds))

    def increment(self, key: str, delta: int) -> Any:
        update = "UPDATE cache SET value = value + ? WHERE key = ? AND until > ? RETURNING value"
        return self._one(update, delta, key, time.time())

    def delete(self, key: str) -> bool:
        return bool(self._one("DELETE FROM cache WHERE key = ? RETURNING 1", key))

    def clear(self) -> None:
        self._one("DELETE FROM cache")

    def _one(self, statement: str, *values: object) -> Any:
        with self._lock:
            rows = self._database.execute(statement, values).fetchall()
        return rows[0][0] if rows else None


_file_at = cache(_File)  # Django makes a backend for every request.


class FormCache(BaseCache):
    def __init__(self, location: Path, params: dict[str, Any]) -> None:
        super().__init__(params)
        self._file = _file_at(location)

    def get(self, key: str, default: Any = None, version: int | None = None) -> Any:
        key = self.make_key(key, version)
        found = _in_redis(lambda shared: shared.get(key)) or self._file.get(key)
        return default if found is None else json.loads(found)

    def set(self, key: str, value: Any, timeout: Any = DEFAULT_TIMEOUT, version: int | None = None) -> None:
        key, text, seconds = self.make_key(key, version), json.dumps(value), self._seconds(timeout)
        self._file.set(key, text, seconds)
        _in_redis(lambda shared: shared.set(key, text, px=_milliseconds(seconds)))

    def add(self, key: str, value: Any, timeout: Any = DEFAULT_TIMEOUT, version: int | None = None) -> bool:
        key, text, seconds = self.make_key(key, version), json.dumps(value), self._seconds(timeout)
        return bool(
            _in_redis(
                lambda shared: shared.set(key, text, px=_milliseconds(seconds), nx=True),
                otherwise=lambda: self._file.set(key, text, seconds, "IGNORE"),
            )
        )

    def incr(self, key: str, delta: int = 1, version: int | None = None) -> int:
        key = self.make_key(key, version)
        count = _in_redis(
            lambda shared: shared.eval(_INCREMENT, 1, key, delta),
            otherwise=lambda: self._file.increment(key, delta),
        )
        if count is None:
            raise ValueError("The cache has no such key.")
        return int(count)

    def delete(self, key: str, version: int | None = None) -> bool:
        key = self.make_key(key, version)
        return any([self._file.delete(key), _in_redis(lambda shared: shared.delete(key))])

    def clear(self) -> None:
        self._file.clear()
        _in_redis(lambda shared: [shared.delete(key) for key in shared.scan_iter(f"{self.key_prefix}:*")])

    def _seconds(self, timeout: Any) -> float:
        seconds = self.default_timeout if timeout is DEFAULT_TIMEOUT else timeout
        return _FOR_EVER if seconds is None else seconds


def _in_redis(command: Callable[[Any], Any], otherwise: Callable[[], Any] = lambda: None) -> Any:
    if redis.is_usable():
        with redis.outage.tolerated():
            return command(redis.client())
    return otherwise()


def _milliseconds(seconds: float) -> int:
    return max(int(seconds * 1000), 1)
