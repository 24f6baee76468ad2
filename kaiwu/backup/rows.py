"""A row is a line of JSON, with values spelled as Django stores them in SQLite. PostgreSQL reads those too."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

import orjson
from django.db.models import Field

_OPTIONS = orjson.OPT_PASSTHROUGH_DATETIME | orjson.OPT_APPEND_NEWLINE

Decoder = Callable[[Any], object]

_DECODERS: dict[str, Decoder] = {
    "BinaryField": bytes.fromhex,
    "UUIDField": lambda text: text.replace("-", ""),
}
_FOR_POSTGRESQL: dict[str, Decoder] = {"DurationField": lambda count: timedelta(microseconds=count)}


def encode(row: Sequence[object]) -> bytes:
    return orjson.dumps(row, _plain, _OPTIONS)


def _plain(value: object) -> object:
    if isinstance(value, datetime):
        return str(value.astimezone(UTC).replace(tzinfo=None) if value.tzinfo else value)
    if isinstance(value, bytes | memoryview):
        return value.hex()
    return value // timedelta(microseconds=1) if isinstance(value, timedelta) else str(value)


def decode(lines: Iterable[bytes], fields: list["Field[Any, Any]"], vendor: str) -> Iterator[list[Any]]:
    kinds = [_kind_of(field) for field in fields]
    known = _DECODERS if vendor == "sqlite" else _DECODERS | _FOR_POSTGRESQL
    decoders = [(place, known[kind]) for place, kind in enumerate(kinds) if kind in known]
    for line in lines:
        row = orjson.loads(line)
        for place, decoder in decoders:
            if row[place] is not None:
                row[place] = decoder(row[place])
        yield list(map(_without_nul, row, kinds)) if vendor != "sqlite" and b"\\u0000" in line else row


def _kind_of(field: Any) -> str:
    return _kind_of(field.target_field) if field.is_relation else str(field.get_internal_type())


def _without_nul(value: object, kind: str) -> object:
    """Replace NUL, which PostgreSQL cannot store, with one character, so that offsets stay right."""
    if not isinstance(value, str):
        return value
    if kind == "JSONField":
        return "\\\\".join(part.replace("\\u0000", "\\ufffd") for part in value.split("\\\\"))
    return value.replace("\0", "\ufffd")
