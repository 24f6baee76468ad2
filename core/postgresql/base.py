"""This backend never hands out a closed connection. The pool's own check would cost a round trip, and sleeps."""

import select
import threading
from typing import Any

from django.db.backends.postgresql import base

_borrowers: dict[Any, threading.Thread] = {}
_taking_back = threading.Lock()


class DatabaseWrapper(base.DatabaseWrapper):
    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        _take_back_from_ended_threads()
        while was_hung_up(connection := super().get_new_connection(conn_params)):
            connection.close()
            self.pool.putconn(connection)
        _borrowers[connection] = threading.current_thread()
        return connection

    def _close(self) -> None:
        _borrowers.pop(self.connection, None)
        super()._close()  # type: ignore[misc]

    def close_if_health_check_failed(self) -> None:
        """Django calls this before each query, so a thread that keeps its connection drops a dead one."""
        if self.connection and self.connection.closed and not self.in_atomic_block:
            self.close()

    def close_if_hung_up(self) -> None:
        if self.connection and was_hung_up(self.connection):
            self.connection.close()
            self.close()

    def connect_directly(self) -> Any:
        """Connect outside the pool, so that a failure is reported at once and with its cause."""
        with self.wrap_database_errors:
            return self.Database.connect(**self.get_connection_params(), autocommit=True)


def _take_back_from_ended_threads() -> None:
    """Django gives a connection back only at the end of a request, so any other thread would shrink the pool."""
    with _taking_back:
        for connection, thread in _borrowers.copy().items():
            if not thread.is_alive() and _borrowers.get(connection) is thread:
                del _borrowers[connection]
                connection._pool.putconn(connection)


def was_hung_up(connection: Any) -> bool:
    """An idle connection has something to read only if the server is closing it."""
    if connection.closed:
        return True
    poll = select.poll()
    poll.register(connection.fileno(), select.POLLIN)
    return bool(poll.poll(0))
