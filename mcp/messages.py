from dataclasses import dataclass
from typing import Any, TypeGuard

from django.utils.translation import gettext_lazy as _

from core.errors import ApiError, Message

REFUSED = -32000
HEADER_MISMATCH = -32020
UNSUPPORTED_REVISION = -32022
INVALID_REQUEST = -32600
METHOD_NOT_FOUND = -32601
INVALID_PARAMS = -32602
INTERNAL_ERROR = -32603
PARSE_ERROR = -32700

_NUMBER_OF_CODE = {
    "invalid_json": PARSE_ERROR,
    "invalid_request": INVALID_REQUEST,
    "internal_error": INTERNAL_ERROR,
    "database_unavailable": INTERNAL_ERROR,
}

Id = int | str | None


@dataclass(frozen=True, slots=True)
class RpcRequest:
    id: Id
    method: str
    params: dict[str, Any]


@dataclass(frozen=True, slots=True)
class RpcReply:
    body: dict[str, object]
    status: int = 200


class RpcError(Exception):
    """`status` is the HTTP reply's. `logged_status` is the one that the same fault gets through REST."""

    def __init__(
        self,
        number: int,
        message: Message,
        code: str = "invalid_request",
        *,
        status: int = 200,
        **data: object,
    ) -> None:
        super().__init__(code)
        self.number, self.message, self.code, self.status, self.data = number, message, code, status, data
        self.logged_status = 404 if number == METHOD_NOT_FOUND else 400

    @classmethod
    def of(cls, error: ApiError, status: int = 200) -> "RpcError":
        fault = cls(_NUMBER_OF_CODE.get(error.code, REFUSED), error.message, error.code, status=status)
        fault.logged_status = error.status
        return fault

    def reply(self, to: Id, request_id: str) -> RpcReply:
        data = {"code": self.code, "request_id": request_id, **self.data}
        error = {"code": self.number, "message": self.message, "data": data}
        return RpcReply({"jsonrpc": "2.0", "id": to, "error": error}, self.status)


def is_id(value: object) -> TypeGuard[int | str]:
    """Tell whether the value is an id that can be echoed exactly."""
    if isinstance(value, str):
        return value.encode(errors="replace").decode() == value
    return type(value) is int and abs(value) < 2**63


def id_of(message: object) -> Id:
    given = message.get("id") if isinstance(message, dict) else None
    return given if is_id(given) else None


def expects_reply(message: object) -> bool:
    """Return False for a notification, and for a client's own reply."""
    if not isinstance(message, dict):
        return True
    if isinstance(message.get("method"), str):
        return "id" in message
    return "result" not in message and "error" not in message


def parse_request(message: Any, status_if_invalid: int) -> RpcRequest:
    if not (
        isinstance(message, dict)
        and message.get("jsonrpc") == "2.0"
        and isinstance(message.get("method"), str)
        and message.get("id") == id_of(message)
        and isinstance(message.get("params") or {}, dict)
    ):
        problem = _(
            'A message needs jsonrpc "2.0", a method, a string or integer id, and an object as params.'
        )
        raise RpcError(INVALID_REQUEST, problem, status=status_if_invalid)
    return RpcRequest(id_of(message), message["method"], message.get("params") or {})
