import asyncio
import ssl
from contextlib import asynccontextmanager
from datetime import UTC, datetime, timedelta

import pytest
import trustme
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization

from core.http import tls_context
from tests.extraction.reading import ARTICLE, WORDS, failure_of, redirect, text_of
from tests.support.web import Site


@pytest.fixture
def trust(site, dns, monkeypatch, tmp_path):
    """Puts a root in the system's trust store."""
    dns.add("news.test", "127.0.0.1")

    def trust(pem):
        (tmp_path / "roots.pem").write_bytes(pem)
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "roots.pem"))
        tls_context.cache_clear()

    yield trust
    tls_context.cache_clear()


@pytest.fixture
def authority(trust):
    authority = trustme.CA()
    trust(authority.cert_pem.bytes())
    return authority


@asynccontextmanager
async def secure_site(certificate):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    certificate.configure_cert(context)
    names = []
    context.sni_callback = lambda _socket, name, _context: names.append(name)
    with Site(ssl_context=context) as site:
        site.page("/", ARTICLE)
        yield f"https://news.test:{site.port}/", site, names


def without_key_identifier(authority):
    root = x509.load_pem_x509_certificate(authority.cert_pem.bytes())
    builder = x509.CertificateBuilder(
        root.issuer, root.subject, root.public_key(), 1, root.not_valid_before_utc, root.not_valid_after_utc
    )
    for extension in root.extensions:
        if not isinstance(extension.value, x509.SubjectKeyIdentifier):
            builder = builder.add_extension(extension.value, extension.critical)
    key = serialization.load_pem_private_key(authority.private_key_pem.bytes(), None)
    return builder.sign(key, hashes.SHA256()).public_bytes(serialization.Encoding.PEM)


@asynccontextmanager
async def proxy_to(site, settings):
    """A proxy that records each request's head, and passes everything on to the one site."""
    heads = []

    async def pipe(reader, writer):
        try:
            while data := await reader.read(65536):
                writer.write(data)
        finally:
            writer.close()

    async def serve(reader, writer):
        head = await reader.readuntil(b"\r\n\r\n")
        heads.append(head.decode())
        site_reader, site_writer = await asyncio.open_connection(site.host, site.port)
        if head.startswith(b"CONNECT"):
            writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
        else:
            site_writer.write(head)
        await asyncio.gather(pipe(reader, site_writer), pipe(site_reader, writer), return_exceptions=True)

    # The operator's proxy need not be an address that may be fetched.
    async with await asyncio.start_server(serve, "127.0.0.3", 0) as server:
        settings.KAIWU_PROXY = f"http://me:secret@127.0.0.3:{server.sockets[0].getsockname()[1]}"
        yield heads


async def test_tls_is_verified_against_the_name(authority):
    async with secure_site(authority.issue_cert("news.test")) as (url, _, names):
        assert WORDS in await text_of(url)
    assert names == ["news.test"]


async def test_a_root_with_no_subject_key_identifier_is_accepted(trust, monkeypatch):
    def as_on_newer_pythons(create=ssl.create_default_context):
        context = create()
        context.verify_flags |= ssl.VERIFY_X509_STRICT
        return context

    monkeypatch.setattr(ssl, "create_default_context", as_on_newer_pythons)
    authority = trustme.CA()
    trust(without_key_identifier(authority))
    async with secure_site(authority.issue_cert("news.test")) as (url, _, _):
        assert WORDS in await text_of(url)


@pytest.mark.parametrize("reason", ["expired", "mismatch", "issuer"])
async def test_a_bad_certificate_fails_with_the_reason(authority, reason):
    certificate = {
        "expired": authority.issue_cert("news.test", not_after=datetime.now(UTC) - timedelta(days=1)),
        "mismatch": authority.issue_cert("other.test"),
        "issuer": trustme.CA().issue_cert("news.test"),
    }[reason]
    async with secure_site(certificate) as (url, site, _):
        failure = await failure_of(url)
    assert failure.code == "tls"
    assert reason in str(failure.message)
    assert "127" not in str(failure.message)
    assert site.requests == []


async def test_a_server_without_tls_is_a_tls_failure(site):
    assert (await failure_of(site.url("/").replace("http:", "https:"))).code == "tls"


async def test_proxies_in_the_environment_are_ignored(site, canary, monkeypatch):
    for name in ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"):
        monkeypatch.setenv(name, canary.url())
        monkeypatch.setenv(name.lower(), canary.url())
    monkeypatch.delenv("NO_PROXY", raising=False)
    monkeypatch.delenv("no_proxy", raising=False)
    assert WORDS in await text_of(site.page("/", ARTICLE))


async def test_the_proxy_gets_the_checked_address_and_the_site_its_name(site, dns, settings):
    dns.add("news.test", "127.0.0.1", "127.0.0.2")
    site.page("/a", ARTICLE)
    async with proxy_to(site, settings) as heads:
        assert WORDS in await text_of(f"http://news.test:{site.port}/a?b=%2F")
    assert heads[0].startswith(f"GET {site.url('/a?b=%2F')} ")
    assert f"Host: news.test:{site.port}\r\n" in heads[0]


async def test_a_tunnel_goes_to_the_checked_address_with_the_tls_name_intact(authority, settings):
    async with (
        secure_site(authority.issue_cert("news.test")) as (url, site, names),
        proxy_to(site, settings) as heads,
    ):
        assert WORDS in await text_of(url)
    assert heads[0].startswith(f"CONNECT 127.0.0.1:{site.port} ")
    assert "Proxy-Authorization: Basic" in heads[0]
    assert names == ["news.test"]
    assert site.requests[0].headers["Host"] == f"news.test:{site.port}"
    assert not any("authorization" in name.lower() for name in site.requests[0].headers)


async def test_the_proxy_is_never_asked_for_a_forbidden_address(site, canary, settings):
    async with proxy_to(site, settings) as heads:
        assert (await failure_of(redirect(site, "/", canary.url("/")))).code == "forbidden_url"
    assert len(heads) == 1


async def test_a_proxy_that_is_down_is_named_as_the_cause(site, dialled, settings):
    settings.KAIWU_PROXY = "http://me:secret@127.0.0.3:3128"
    failure = await failure_of(site.page("/", ARTICLE))
    assert failure.code == "proxy"
    assert dialled == [("127.0.0.3", 3128)]
