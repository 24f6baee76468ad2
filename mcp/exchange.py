"""An exchange handles the messages of one POST. Each is answered, logged and cancelled by itself."""

import asyncio
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from billing.call_log import CLIENT_CLOSED, CallLog
from core.api.views import as_api_error
from core.errors import ApiError
from core.resources import PerLoop
from mcp.messages import Id, RpcError, RpcReply, id_of, is_id, parse_request
from mcp.methods import result_of
from mcp.revisions import REVISION_HEADER

SESSION_HEADER = "Mcp-Session-Id"

_Address = tuple[int | None, str, Id]
_running: PerLoop[dict[_Address, asyncio.Task[Any]]] = PerLoop(dict)


def status_of_unreadable(headers: Mapping[str, str]) -> int:
    """Return 400 to an SDK, known by its revision header. With 200 and no id to echo, it would wait for ever."""
    return 400 if REVISION_HEADER in headers else 200


@dataclass(frozen=True, slots=True)
class Exchange:
    headers: Mapping[str, str]
    key_id: int | None
    refusal: ApiError | None = None  # This is set if the key was refused.

    async def answer(self, log: CallLog, message: object) -> RpcReply:
        """Answer one message. Run this in a task of its own, since the client may cancel it."""
        try:
            with self._cancellable(id_of(message)):
                return await self._result(log, message)
        except asyncio.CancelledError:
            await log.close(CLIENT_CLOSED)
            raise
        except RpcError as error:
            fault = error
        except Exception as failure:
            fault = RpcError.of(as_api_error(failure, log.request_id))
        await log.close(fault.logged_status, fault.code)
        return fault.reply(id_of(message), log.request_id)

    def take_note(self, notification: dict[str, Any]) -> None:
        params = notification.get("params")
        if self.refusal or notification.get("method") != "notifications/cancelled":
            return
        target = params.get("requestId") if isinstance(params, dict) else None
        if (
            is_id(target)
            and (address := self._address(target))
            and (task := _running.get().pop(address, None))
        ):
            task.cancel()

    async def _result(self, log: CallLog, message: object) -> RpcReply:
        request = parse_request(message, status_of_unreadable(self.headers))
        if self.refusal:
            raise RpcError.of(self.refusal)
        result = await result_of(log, request, self.headers)
        await log.close(200)
        return RpcReply({"jsonrpc": "2.0", "id": request.id, "result": result})

    def _address(self, request_id: Id) -> _Address | None:
        # Clients that share a key all count from 1, so only a session tells their requests apart.
        session = self.headers.get(SESSION_HEADER)
        return (self.key_id, session, request_id) if session else None

    @contextmanager
    def _cancellable(self, request_id: Id) -> Iterator[None]:
        running, address, task = _running.get(), self._address(request_id), asyncio.current_task()
        if address and task:
            running[address] = task
        try:
            yield
        finally:
            if address and running.get(address) is task:
                del running[address]
