"""This module sends one guarded request, directly or through the operator's proxy."""

import ssl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import aiohttp
from django.conf import settings
from yarl import URL

from core.http import tls_context
from extraction.failures import PageFailure
from extraction.guard import GuardedResolver, guarded_socket

# Callers set the real deadline. These drop a dead connection that ever new callers keep waiting for.
_SILENCE = aiohttp.ClientTimeout(sock_connect=30, sock_read=120)
_MAX_HEADER_BYTES = 32 * 1024


class Transport:
    """This holds the connections of one fetch. It leaves redirects, cookies and compression to its caller."""

    def __init__(self, organisation_id: int) -> None:
        self._resolver = GuardedResolver(organisation_id)
        self._proxy: str | None = settings.KAIWU_PROXY or None
        self._session = aiohttp.ClientSession(
            connector=self._connector(),
            proxy=self._proxy,
            trust_env=False,
            cookie_jar=aiohttp.DummyCookieJar(),
            auto_decompress=False,
            timeout=_SILENCE,
            max_field_size=_MAX_HEADER_BYTES,
        )

    async def close(self) -> None:
        await self._session.close()

    @asynccontextmanager
    async def get(self, url: URL, headers: dict[str, str]) -> AsyncIterator[aiohttp.ClientResponse]:
        host = str(url.raw_host)
        addresses = await self._resolver.check(host)
        # Given the name, a proxy would look it up again. Not every proxy has IPv6.
        target = url.with_host(str(min(addresses, key=lambda a: a.version))) if self._proxy else url
        try:
            async with self._session.get(
                target,
                headers={**headers, "Host": str(url.host_port_subcomponent)},
                server_hostname=host.rstrip(".") if url.scheme == "https" else None,
                allow_redirects=False,
            ) as response:
                if self._proxy and response.status == 407:
                    raise PageFailure("proxy")
                yield response
        except (aiohttp.ClientError, aiohttp.http.HttpProcessingError, OSError) as error:
            raise _failure(error) from None

    def _connector(self) -> aiohttp.TCPConnector:
        if self._proxy:
            # This dials only the proxy. A tunnel is not reused, since two names may share an address.
            return aiohttp.TCPConnector(ssl=tls_context(), force_close=True)
        return aiohttp.TCPConnector(
            ssl=tls_context(), resolver=self._resolver, use_dns_cache=False, socket_factory=guarded_socket
        )


def _failure(error: Exception) -> PageFailure:
    """The library's own messages are never passed on, because they quote the address that was dialled."""
    match error:
        case TimeoutError():
            return PageFailure("timeout")
        case aiohttp.ClientConnectorCertificateError(certificate_error=ssl.SSLCertVerificationError() as why):
            return PageFailure("tls", reason=why.verify_message)
        case aiohttp.ClientSSLError():
            return PageFailure("tls", reason=getattr(error.__cause__, "reason", None) or "handshake")
        case (
            aiohttp.ClientProxyConnectionError()
            | aiohttp.ClientConnectorDNSError()  # A site's name is resolved before the request.
            | aiohttp.ClientHttpProxyError(status=407)
        ):
            return PageFailure("proxy")
        case aiohttp.InvalidURL():
            return PageFailure("forbidden_url")
        case aiohttp.ClientHttpProxyError() | aiohttp.ClientConnectionError() | OSError():
            return PageFailure("connection")
    return PageFailure("bad_reply")
