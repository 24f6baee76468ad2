"""A domain is `example.com` with its subdomains, `*.example.com` without itself, or `example.com/docs`."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from urllib.parse import unquote

import ada_url

_HOST = re.compile(r"[a-z0-9_-]+(?:\.[a-z0-9_-]+)*|\[[0-9a-f:]+\]")
_HOST_AND_PATH = re.compile(r"https?://(?:[^/?#]*@)?(\[[^\]]*\]|[^/?#:]*)[^/?#]*([^?#]*)")
_TYPED = re.compile(r"(?:site:)?(?:https?://)?(\*\.)?\.?(\S.*)", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Domain:
    host: str
    path: str = ""
    subdomains_only: bool = False

    def covers(self, host: str, path: str) -> bool:
        inside = host.endswith(f".{self.host}") or (host == self.host and not self.subdomains_only)
        return inside and (not self.path or unquote(path).startswith(unquote(self.path)))


def parse_domain(typed: str) -> Domain | None:
    parts = _TYPED.fullmatch(typed.strip())
    try:
        url = ada_url.URL(f"https://{parts[2] if parts else ''}")
    except ValueError:
        return None
    host = url.hostname.rstrip(".")
    if not parts or url.username or not _HOST.fullmatch(host):
        return None
    path = url.pathname.removesuffix("*")
    return Domain(host, "" if path == "/" else path, bool(parts[1]))


def host_and_path(url: str) -> tuple[str, str]:
    """The address must already be in normal form, as a result's is."""
    parts = _HOST_AND_PATH.match(url)
    return (parts[1].rstrip("."), parts[2]) if parts else ("", "")


def any_covers(domains: Iterable[Domain], url: str) -> bool:
    host, path = host_and_path(url)
    return any(domain.covers(host, path) for domain in domains)
