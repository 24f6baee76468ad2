import logging
import os
import uuid
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

from django.conf import settings
from django.core.files.storage import FileSystemStorage, storages
from django.db import connection

from core.nodes.registers import Claim, DatabaseRegister, FileRegister, RedisRegister, Register

logger = logging.getLogger(__name__)

MARKER = ".kaiwu-folder"
_BOOT_ID = Path("/proc/sys/kernel/random/boot_id")  # Containers on one machine have the same.


@dataclass(frozen=True)
class SharedPart:
    name: str
    register: Register
    # What the part is, and the setting that shares it.
    refusal: str
    # An embedded part is known by its folder, whatever the host or container is called. Any other, by a value.
    place: Path | str
    on_take_over: Callable[[], object] | None = None  # Runs when the last holder was another node.

    def holder(self) -> str:
        if isinstance(self.place, str):
            return sha256(self.place.encode()).hexdigest()[:32]
        return self._marked().holder

    def is_ours(self, claim: Claim) -> bool:
        """A copy of a folder has its name, but not the latest time written in it."""
        if isinstance(self.place, str):
            return claim.holder == self.holder()
        marked = self._marked()
        return claim.holder == marked.holder and marked.until > claim.until - 1

    def hold(self, until: float) -> None:
        claim = Claim(self.holder(), until)
        if isinstance(self.place, Path):
            FileRegister(self.place).write(MARKER, claim)
        self.register.write(self.name, claim)

    def _marked(self) -> Claim:
        folder = FileRegister(Path(self.place))
        if not (marked := folder.read(MARKER)):
            folder.write(MARKER, marked := Claim(uuid.uuid4().hex, 0))
        return marked


def database_parts() -> Iterator[SharedPart]:
    """Yield the parts that must be checked before the database is touched."""
    if connection.vendor != "sqlite":
        return
    data, remedy = Path(settings.KAIWU_DATA_DIR), "Set KAIWU_DATABASE_URL to one PostgreSQL on every node."
    machine = _BOOT_ID.read_text() if os.access(_BOOT_ID, os.R_OK) else ""
    refusal = f"the SQLite database in this folder, which cannot be shared between machines. {remedy}"
    yield SharedPart("machine", FileRegister(data), refusal, machine)
    if settings.KAIWU_REDIS_URL:
        yield SharedPart(
            "database", RedisRegister(), f"this Redis, with a SQLite database of its own. {remedy}", data
        )


def shared_register() -> Register:
    return (
        FileRegister(Path(settings.KAIWU_DATA_DIR)) if connection.vendor == "sqlite" else DatabaseRegister()
    )


def other_parts(*, signs: bool) -> Iterator[SharedPart]:
    if connection.vendor == "sqlite":
        return
    register = shared_register()
    storage = storages["default"]
    yield SharedPart(
        "jobs",
        register,
        "another queue of jobs: the filesystem broker is one node's own. Set KAIWU_REDIS_URL on every node.",
        "redis" if settings.KAIWU_REDIS_URL else settings.KAIWU_DATA_DIR / "queue",
    )
    yield SharedPart(
        "files",
        register,
        "stored files in another place. Set KAIWU_STORAGE on every node, to one storage or one shared folder.",
        Path(storage.location) if isinstance(storage, FileSystemStorage) else "storage",
        lambda: logger.warning("The last node kept stored files elsewhere. Copy them, or restore a backup."),
    )
    if signs:
        refusal = "another secret key. Set the same KAIWU_SECRET_KEY on every node."
        yield SharedPart("secret", register, refusal, settings.SECRET_KEY)
