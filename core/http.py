"""What all outbound HTTP has in common."""

import ssl
from functools import cache
from ipaddress import ip_address
from urllib.parse import urlsplit

import aiohttp
from django.conf import settings

from core import __version__
from core.resources import PerLoop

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
    """Names are not looked up: where a proxy is needed, local DNS often gives false addresses for outside ones."""
    try:
        return not ip_address(host).is_global
    except ValueError:
        name = host.rstrip(".")
        domains = (*_PRIVATE_DOMAINS, *settings.KAIWU_NO_PROXY)
        return "." not in name or any(f".{name}".endswith(f".{domain}") for domain in domains)


async def _direct_on_own_network(
    request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
) -> aiohttp.ClientResponse:
    if not proxy_for(str(request.url)):
        request.proxy = None
    return await send(request)


def _service_session() -> aiohttp.ClientSession:
    return aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(limit=0, ssl=tls_context()),
        cookie_jar=aiohttp.DummyCookieJar(),
        headers={"User-Agent": USER_AGENT},
        proxy=settings.KAIWU_PROXY or None,
        middlewares=[_direct_on_own_network] if settings.KAIWU_PROXY else [],
        timeout=aiohttp.ClientTimeout(),  # Callers set their own deadlines.
    )


# For services that the operator configured. A URL from a caller or a page goes through the guarded fetcher.
service_session = PerLoop(_service_session, aiohttp.ClientSession.close)
