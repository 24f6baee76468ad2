"""What all outbound HTTP has in common."""

import ssl
from functools import cache

import aiohttp
from django.conf import settings

from core import __version__
from core.resources import PerLoop

USER_AGENT = f"Mozilla/5.0 (compatible; Kaiwu/{__version__})"


@cache
def tls_context() -> ssl.SSLContext:
    context = ssl.create_default_context()
    # Python 3.13 turns this on, and it refuses a root that Taiwan's government sites use.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    return context


def _service_session() -> aiohttp.ClientSession:
    return aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(limit=0, ssl=tls_context()),
        cookie_jar=aiohttp.DummyCookieJar(),
        headers={"User-Agent": USER_AGENT},
        proxy=settings.KAIWU_PROXY or None,
        timeout=aiohttp.ClientTimeout(),  # Callers set their own deadlines.
    )


# For services that the operator configured. A URL from a caller or a page goes through the guarded fetcher.
service_session = PerLoop(_service_session, aiohttp.ClientSession.close)
