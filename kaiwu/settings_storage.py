import json
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from django.core.exceptions import ImproperlyConfigured

from kaiwu import environment as env

_SQLITE = {
    # Taking the write lock first means that a busy database waits instead of failing.
    "transaction_mode": "IMMEDIATE",
    "timeout": 20,
    "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL; PRAGMA wal_autocheckpoint=5000",
}
_POSTGRESQL = {
    # Half for the API's threads, which keep theirs, and half for pages. The pool stops trying a server that
    # is down, or it would back off for minutes; the next caller has it try again.
    "pool": {"min_size": 0, "max_size": 16, "timeout": 10, "max_idle": 30, "reconnect_timeout": 2},
    "connect_timeout": 5,
    # A server that vanishes without a word is noticed in half a minute.
    "keepalives_idle": 15,
    "keepalives_interval": 5,
    "tcp_user_timeout": 30_000,
}


def databases(data_dir: Path) -> dict[str, dict[str, Any]]:
    files = {"default": "kaiwu.sqlite3", "corpus": "corpus.sqlite3"}
    if not env.text("KAIWU_DATABASE_URL"):
        sqlite = {"ENGINE": "django.db.backends.sqlite3", "OPTIONS": _SQLITE}
        return {alias: {**sqlite, "NAME": data_dir / name} for alias, name in files.items()}
    given = env.database("KAIWU_DATABASE_URL")
    _require("KAIWU_DATABASE_URL", module="psycopg_pool", extra="postgres")
    options = _POSTGRESQL | given.get("OPTIONS", {})
    ours = {"ENGINE": "core.postgresql", "CONN_MAX_AGE": 0, "CONN_HEALTH_CHECKS": False}
    return {alias: {**given, **ours, "OPTIONS": options} for alias in files}


def redis_url() -> str:
    if url := env.text("KAIWU_REDIS_URL"):
        _require("KAIWU_REDIS_URL", module="redis", extra="redis")
        from redis.connection import parse_url

        try:
            parse_url(url if url.startswith(("redis://", "rediss://")) else "")  # type: ignore[no-untyped-call]
        except ValueError:
            raise ImproperlyConfigured(
                "KAIWU_REDIS_URL must look like redis://:password@host:6379/0."
            ) from None
    return url


def vectors() -> str:
    kind = env.choice("KAIWU_VECTORS", ["embedded", "pgvector"], "embedded")
    if kind == "pgvector" and not env.text("KAIWU_DATABASE_URL"):
        raise ImproperlyConfigured("KAIWU_VECTORS=pgvector needs a PostgreSQL in KAIWU_DATABASE_URL.")
    return kind


def stored_files() -> dict[str, Any]:
    """Read the setting, which is a folder, or a storage class followed by its options as JSON."""
    value = env.text("KAIWU_STORAGE")
    if not value or value.startswith(("/", "~", ".")):
        folder = {"location": Path(value).expanduser().resolve()} if value else {}
        return {"BACKEND": "django.core.files.storage.FileSystemStorage", "OPTIONS": folder}
    backend, brace, rest = value.partition("{")
    package, dot, _name = backend.strip().partition(".")
    try:
        if package.isidentifier() and dot and find_spec(package):
            return {"BACKEND": backend.strip(), "OPTIONS": json.loads(brace + rest or "{}")}
        problem = "it names no installed package"
    except ValueError:
        problem = "its options are not JSON"
    raise ImproperlyConfigured(
        "KAIWU_STORAGE takes a folder's full path, or a class and its options, such as "
        f'storages.backends.s3.S3Storage {{"bucket_name": "kaiwu"}}; but {problem}.'
    )


def _require(setting: str, *, module: str, extra: str) -> None:
    if not find_spec(module):
        raise ImproperlyConfigured(
            f"{setting} needs the package's `{extra}` extra, as with `make run EXTRAS={extra}`."
        )
