"""A streamed search sends `results`, a `delta` for each piece of the answer, then `done` or `error`."""

import asyncio
from collections.abc import AsyncIterator, Callable

from django.http import StreamingHttpResponse

from billing.admission import Receipt
from billing.call_log import CLIENT_CLOSED
from billing.views import KeyedView
from core.api.views import event, event_stream
from search.operation import SearchOutcome, search
from search.request import SearchRequest

Render = Callable[[SearchOutcome, Receipt | None], object]


async def stream_search(view: KeyedView, request: SearchRequest, render: Render) -> StreamingHttpResponse:
    """Until there are results to send, a refusal or failure is an ordinary reply."""
    stream = _Stream(view, render)
    work = asyncio.create_task(stream.run(request))
    # However this request ends, its work ends with it.
    this_request = asyncio.current_task()
    assert this_request
    this_request.add_done_callback(lambda _ended: work.cancel())
    await asyncio.wait([work, stream.begun], return_when=asyncio.FIRST_COMPLETED)
    if not stream.begun.done():
        work.result()
    return event_stream(stream.events())


class _Stream:
    def __init__(self, view: KeyedView, render: Render) -> None:
        self._view, self._render = view, render
        self._events: asyncio.Queue[bytes] = asyncio.Queue()
        self._sent: list[bytes] = []
        self._has_text = False
        self.begun = asyncio.get_running_loop().create_future()

    async def run(self, request: SearchRequest) -> None:
        try:
            self._send("done", self._render(*await search(self._view.call, request, self)))
            await asyncio.shield(self._view.keep_for_retries(b"".join(self._sent)))
        except asyncio.CancelledError:
            await self._view.log.close(CLIENT_CLOSED)
            raise
        except Exception as failure:
            if not self.begun.done():
                raise
            error = self._view.as_api_error(failure)
            await self._view.log.close(error.status, error.code)
            self._send("error", self._view.error_body(error))
        finally:
            self._events.put_nowait(b"")

    async def events(self) -> AsyncIterator[bytes]:
        while sent := await self._events.get():
            yield sent

    def results(self, outcome: SearchOutcome) -> None:
        self._send("results", self._render(outcome, None))
        self.begun.set_result(None)

    def text(self, piece: str | None) -> None:
        if piece:
            self._send("delta", {"text": piece})
        elif self._has_text:
            self._send("reset", {})
        self._has_text = bool(piece)

    def _send(self, name: str, data: object) -> None:
        self._sent.append(event(name, data))
        self._events.put_nowait(self._sent[-1])
