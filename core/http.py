"""Services are reached with httpx, and engines with aiohttp, which costs less CPU with hundreds of connections.

A URL from a caller or a page must use neither, but the guarded fetcher in `extraction`.
"""

import ssl
from functools import cache
from http.cookiejar import CookieJar, DefaultCookiePolicy
from ipaddress import ip_address
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

import aiohttp
from django.conf import settings

from core import __version__
from core.resources import PerLoop

if TYPE_CHECKING:
    import httpx2

USER_AGENT = f"Mozilla/5.0 (compatible; Kaiwu/{__version__})"

# Endings that no public DNS serves: the reserved ones, and those that routers and Kubernetes use.
_PRIVATE_DOMAINS = ("localhost", "local", "internal", "home.arpa", "lan", "localdomain", "svc")


@cache
def tls_context() -> ssl.SSLContext:
    context = ssl.create_default_context()
    # Python 3.13 turns this on, and it refuses a root that Taiwan's government sites use.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    return context


def proxy_for(url: str) -> str | None:
    """Return the proxy for a service that the operator configured, or None if it is reached directly."""
    return None if _is_on_own_network(urlsplit(url).hostname or "") else settings.KAIWU_PROXY or None


def _is_on_own_network(host: str) -> bool:
    # The name is not looked up: where a proxy is needed, local DNS often gives false addresses for outside hosts.
    try:
        return not ip_address(host).is_global
    except ValueError:
        name = host.rstrip(".")
        domains = (*_PRIVATE_DOMAINS, *settings.KAIWU_NO_PROXY)
        return "." not in name or any(f".{name}".endswith(f".{domain}") for domain in domains)


def new_service_client(proxy: str | None) -> "httpx2.AsyncClient":
    """Return a client with no timeout, since callers set their own deadlines."""
    import httpx2  # A server that uses no service starts without it.

    return httpx2.AsyncClient(
        cookies=CookieJar(DefaultCookiePolicy(allowed_domains=[])),
        headers={"User-Agent": USER_AGENT},
        limits=httpx2.Limits(max_connections=None, max_keepalive_connections=20),
        proxy=proxy,
        timeout=None,
        trust_env=False,
        verify=tls_context(),
    )


_direct_client = PerLoop(lambda: new_service_client(None), lambda client: client.aclose())
_proxied_client = PerLoop(lambda: new_service_client(settings.KAIWU_PROXY), lambda client: client.aclose())


def service_client(url: str) -> "httpx2.AsyncClient":
    """Return the shared client that reaches this service, through the proxy if it needs one."""
    return (_proxied_client if proxy_for(url) else _direct_client).get()


async def _direct_on_own_network(
    request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
) -> aiohttp.ClientResponse:
    if not proxy_for(str(request.url)):
        request.proxy = None
    return await send(request)


def _engine_session() -> aiohttp.ClientSession:
    return aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(limit=0, ssl=tls_context()),
        cookie_jar=aiohttp.DummyCookieJar(),
        headers={"User-Agent": USER_AGENT},
        proxy=settings.KAIWU_PROXY or None,
        middlewares=[_direct_on_own_network] if settings.KAIWU_PROXY else [],
        timeout=aiohttp.ClientTimeout(),  # Callers set their own deadlines.
    )


engine_session = PerLoop(_engine_session, aiohttp.ClientSession.close)
