import shutil
import tempfile
from datetime import timedelta

from django.conf import settings
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import connection, connections
from django.db.migrations.executor import MigrationExecutor
from django.utils import timezone

from core import redis
from core.models import Lease
from core.nodes import claims, parts
from core.routing import migrated_databases
from indexing.nodes import index_parts
from kaiwu.backup import unfinished
from kaiwu.doctor import Caution, Checks, Fault, mended_by
from kaiwu.schedule import LEASE_PREFIX

_GIGABYTE = 1024**3
_CONNECTIONS_A_PROCESS = 32


def checks() -> Checks:
    yield "data folder", _data_folder
    yield "database", _sqlite if connection.vendor == "sqlite" else _postgresql
    if settings.KAIWU_REDIS_URL:
        yield "redis", _redis
    yield "stored files", _stored_files


def checks_with_the_database() -> Checks:
    yield "nodes", _nodes
    yield "worker", _worker


def _data_folder() -> str:
    folder = settings.KAIWU_DATA_DIR
    with mended_by(f"Free some space in {folder}, or let this user write there."):
        with tempfile.TemporaryFile(dir=folder, buffering=0) as file:
            file.write(b"kaiwu")
        free = shutil.disk_usage(folder).free / _GIGABYTE
    if unfinished.marker().exists():
        raise Fault(unfinished.PROBLEM, unfinished.REMEDY)
    if free < 1:
        raise Caution(f"{folder} has only {free:.1f} GB free.", "Free some space.")
    return f"{folder}, with {free:,.0f} GB free"


def _sqlite() -> str:
    with mended_by("Move the damaged .sqlite3 files aside, and run `kaiwu restore`."):
        _check_migrations()
    return "SQLite"


def _postgresql() -> str:
    with mended_by("Check KAIWU_DATABASE_URL, that PostgreSQL is running, and that it admits this user."):
        with connection.connect_directly() as own:  # type: ignore[attr-defined]
            names = ("server_version", "server_encoding", "max_connections")
            version, encoding, most = (own.execute(f"SHOW {name}").fetchone()[0] for name in names)
        if encoding != "UTF8":
            raise Fault(
                "The database's encoding is not UTF8.", "Make one with `createdb -E UTF8 -T template0`."
            )
        _check_migrations()
    return (
        f"PostgreSQL {version.split()[0]}, with room for {int(most) // _CONNECTIONS_A_PROCESS} busy processes"
    )


def _check_migrations() -> None:
    for alias in migrated_databases():
        executor = MigrationExecutor(connections[alias])
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            raise Caution("It has migrations still to run.", "Start `kaiwu serve`, which runs them.")


def _redis() -> str:
    with mended_by("Check KAIWU_REDIS_URL, and that Redis is running and has memory to spare."):
        redis.client().set("kaiwu:doctor", 1, ex=1)
        about = redis.client().info()
    if not (about.get("maxmemory") and str(about.get("maxmemory_policy")).startswith("volatile")):
        raise Caution(
            "Cached pages can fill it, or push out its queue.",
            "Give Redis a `maxmemory`, and `maxmemory-policy volatile-lru`.",
        )
    return f"Redis {about['redis_version']}"


def _stored_files() -> str:
    with mended_by("Check KAIWU_STORAGE, and that this user may write, read and delete there."):
        name = default_storage.save("doctor.txt", ContentFile(b"kaiwu"))
        with default_storage.open(name) as file:
            file.read()
        default_storage.delete(name)
    return "written, read and deleted"


def _nodes() -> str:
    try:
        claims.check([*parts.database_parts(), *index_parts(), *parts.other_parts(signs=True)])
    except claims.SecondNode as refusal:
        raise Fault("This would be a second node on parts that cannot be shared.", str(refusal)) from None
    return "no other node conflicts with this one"


def _worker() -> str:
    lately = timezone.now() - timedelta(seconds=30)
    if not Lease.objects.filter(name__startswith=LEASE_PREFIX, expires_at__gt=lately).exists():
        raise Caution(
            "None is running, so crawls and scheduled jobs wait.", "Start `kaiwu serve` or `kaiwu worker`."
        )
    return "running"
