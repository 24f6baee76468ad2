"""An alias names the index in use and, during a rebuild, its successor."""

import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from retrieval.index.opensearch.client import READ_SECONDS, WRITE_SECONDS, Client, ClusterRefused
from retrieval.index.opensearch.mapping import definition
from retrieval.index.rows import Fields

MISSING = "index_not_found_exception"


@dataclass(frozen=True)
class Alias:
    client: Client
    name: str
    on_loss: Callable[[], object] = lambda: None

    def ask(self, path: str, body: object = None, seconds: float = READ_SECONDS) -> Any:
        with self.watching():
            try:
                return self.client.ask("POST", f"/{self.name}/{path}", body, seconds)
            except ClusterRefused as refusal:
                if MISSING not in refusal.kinds:
                    raise
                # A rebuilt index may have taken the old one's place in mid-request.
                return self.client.ask("POST", f"/{self.name}/{path}", body, seconds)

    @contextmanager
    def watching(self) -> Iterator[None]:
        """The cluster's manager must confirm a loss, since it costs a rebuild."""
        with self.client.reporting():
            try:
                yield
            except ClusterRefused as refusal:
                if MISSING in refusal.kinds and not any(
                    self.name in each for each in self._indexes().values()
                ):
                    self.on_loss()
                raise

    def create(self, fields: Fields) -> None:
        self._create(fields, self.name)

    def successor(self, fields: Fields) -> "Alias":
        """Create an empty index, which has an alias of its own until `switch`."""
        self._delete([index for index, aliases in self._indexes().items() if self.name not in aliases])
        self._create(fields, self._next)
        return Alias(self.client, self._next)

    def switch(self) -> None:
        """Put the successor in use in one step, so that every search finds one index or the other."""
        actions: list[dict[str, Any]] = []
        for index, aliases in self._indexes().items():
            if self._next in aliases:
                actions.append({"add": {"index": index, "alias": self.name}})
                actions.append({"remove": {"index": index, "alias": self._next}})
            else:
                actions.append({"remove_index": {"index": index}})
        self.client.ask("POST", "/_aliases", {"actions": actions}, WRITE_SECONDS)

    def delete(self) -> None:
        self._delete(list(self._indexes()))

    @property
    def _next(self) -> str:
        return f"{self.name}-next"

    def _indexes(self) -> dict[str, Any]:
        found = self.client.ask("GET", f"/{self.name}-*/_alias")
        return {index: about["aliases"] for index, about in found.items()}

    def _create(self, fields: Fields, alias: str) -> None:
        body: dict[str, Any] = definition(fields) | {"aliases": {alias: {}}}
        self.client.ask("PUT", f"/{self.name}-{secrets.token_hex(2)}", body, WRITE_SECONDS)

    def _delete(self, indexes: list[str]) -> None:
        for index in indexes:  # Each is deleted by name, as a cluster may forbid wildcards here.
            self.client.ask("DELETE", f"/{index}?ignore_unavailable=true", seconds=WRITE_SECONDS)
