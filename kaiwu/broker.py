"""Without Redis, Celery's queue is a folder."""

from contextlib import suppress
from json import JSONDecodeError
from typing import Any

from kombu.transport import filesystem


class Channel(filesystem.Channel):
    def _get(self, queue: str, timeout: Any = None) -> Any:
        """A message that is half written, or was cut short by a full disk, would end the worker.

        It can be dropped: the schedule repeats its jobs, and the sweep finds a job that nobody heard of.
        """
        while True:
            with suppress(JSONDecodeError):
                return super()._get(queue)  # type: ignore[no-untyped-call]


class FolderTransport(filesystem.Transport):
    Channel = Channel
