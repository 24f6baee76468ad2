import os
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple, Protocol, Self

from core import redis
from core.models import Lease


class Claim(NamedTuple):
    holder: str
    until: float

    def __bytes__(self) -> bytes:
        return f"{self.holder} {self.until:017.3f}".encode()

    @classmethod
    def parse(cls, written: bytes | None) -> Self | None:
        try:
            holder, until = (written or b"").decode().split()
            return cls(holder, float(until))
        except ValueError:
            return None


class Register(Protocol):
    def read(self, name: str) -> Claim | None: ...

    def write(self, name: str, claim: Claim) -> None: ...


@dataclass(frozen=True)
class FileRegister:
    folder: Path

    def read(self, name: str) -> Claim | None:
        try:
            return Claim.parse((self.folder / name).read_bytes())
        except FileNotFoundError:
            return None

    def write(self, name: str, claim: Claim) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        # In place and always of one length, so that no reader finds it empty and a full disk has room.
        with os.fdopen(os.open(self.folder / name, os.O_WRONLY | os.O_CREAT, 0o666), "wb") as file:
            file.write(bytes(claim))


@dataclass(frozen=True)
class RedisRegister:
    def read(self, name: str) -> Claim | None:
        with redis.outage.tolerated():
            return Claim.parse(redis.client().get(f"kaiwu:node:{name}"))
        return None

    def write(self, name: str, claim: Claim) -> None:
        with redis.outage.tolerated():
            redis.client().set(f"kaiwu:node:{name}", bytes(claim))


@dataclass(frozen=True)
class DatabaseRegister:
    def read(self, name: str) -> Claim | None:
        lease = Lease.objects.filter(name=f"node-{name}").first()
        return Claim(lease.holder, lease.expires_at.timestamp()) if lease else None

    def write(self, name: str, claim: Claim) -> None:
        Lease.objects.bulk_create(
            [Lease(f"node-{name}", claim.holder, datetime.fromtimestamp(claim.until, UTC))],
            update_conflicts=True,
            update_fields=["holder", "expires_at"],
            unique_fields=["name"],
        )
