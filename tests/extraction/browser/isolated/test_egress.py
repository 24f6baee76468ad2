import asyncio
import socket
import ssl

import pytest
import trustme
from aiohttp import web

from extraction.browser import chromium, egress, tab
from tests.extraction.browser.isolated.scripted import STORY, refusal, render, shell, shown, story
from tests.extraction.reading import redirect
from tests.extraction.test_transport import proxy_to
from tests.support.web import Site

pytestmark = pytest.mark.asyncio(loop_scope="module")

WAYS_OUT = {
    "frame": '<iframe src="URL"></iframe>',
    "image": '<img src="URL">',
    "script": '<script async src="URL"></script>',
    "fetch": '<script>fetch("URL", {mode: "no-cors"})</script>',
    "beacon": '<script>navigator.sendBeacon("URL", "hello")</script>',
    "worker": """<script>new Worker(URL.createObjectURL(new Blob(['fetch("URL", {mode: "no-cors"})'])))</script>""",
    "websocket": '<script>new WebSocket("URL".replace("http", "ws"))</script>',
}


@pytest.fixture(autouse=True)
def webrtc_may_use_loopback(monkeypatch):
    """Otherwise it would have no network here, and be silent for that reason alone."""
    monkeypatch.setattr(chromium, "_SWITCHES", [*chromium._SWITCHES, "--allow-loopback-in-peer-connection"])


def aimed_at(server):
    return "".join(html.replace('"URL"', f'"{server.url(f"/{way}")}"') for way, html in WAYS_OUT.items())


def paths(server):
    return {request.path.lstrip("/") for request in server.requests}


async def test_nothing_that_a_page_loads_reaches_a_forbidden_address(site, twin, canary, monkeypatch):
    monkeypatch.setattr(tab, "NOT_LOADED", ())  # So that it is the proxy that stops the image.
    hold = f'<script src="{site.page("/slow.js", "", delay=1)}"></script>'
    assert STORY.strip() in await shown(site.page("/", story(aimed_at(canary) + aimed_at(twin) + hold)))
    assert (paths(twin), canary.connections) == (set(WAYS_OUT), 0)


async def test_every_kind_of_redirect_is_checked(site, twin, canary):
    def ways(server):
        to = server.page("/", story())
        yield site.page(f"/script{server.host}", shell(f'location = "{to}"'))
        yield site.page(f"/meta{server.host}", f'<meta http-equiv="refresh" content="0; url={to}">')
        yield redirect(site, f"/http{server.host}", to)

    for page in await asyncio.gather(*map(render, ways(twin))):
        assert (page.final_url, page.redirected) == (twin.url("/"), True)
    failures = await asyncio.gather(*map(refusal, [*ways(canary), canary.url("/")]))
    assert ({failure.code for failure in failures}, canary.connections) == ({"forbidden_url"}, 0)


async def test_a_name_is_looked_up_once_and_only_that_answer_is_dialled(site, dns):
    dns.add("news.test", "127.0.0.1", "127.0.0.2")
    site.page("/story", STORY)
    site.page("/", shell('fetch("/story").then(r => r.text()).then(show)'))
    assert STORY.strip() in await shown(f"http://news.test:{site.port}/")
    assert dns.asked == ["news.test"]
    assert {request.headers["Host"] for request in site.requests} == {f"news.test:{site.port}"}


async def test_hosts_that_the_page_did_not_request_are_never_looked_up(site, dns):
    hints = '<link rel="dns-prefetch" href="//a.test"><link rel="preconnect" href="http://b.test">'
    # A form is what makes Chromium ask its autofill service.
    form = '<form method="post"><input name="email"><input name="name"><input type="password"></form>'
    await render(site.page("/", story(f'{hints}{form}<script src="http://wanted.test/"></script>')))
    assert dns.asked == ["wanted.test"]


async def test_webrtc_and_webtransport_send_no_datagram(site):
    with socket.socket(type=socket.SOCK_DGRAM) as listener:
        # The one address that Chromium may dial itself.
        listener.bind(("127.0.0.1", 0))
        address = "{}:{}".format(*listener.getsockname())
        script = f"""const peer = new RTCPeerConnection({{iceServers: [{{urls: "stun:{address}"}}]}});
            peer.createDataChannel("x");
            new WebTransport("https://{address}/").ready.catch(() => {{}});
            peer.setLocalDescription().then(() => setTimeout(show, 500, story))"""
        assert STORY.strip() in await shown(site.page("/", shell(script)))
        with pytest.raises(BlockingIOError):
            listener.recv(1, socket.MSG_DONTWAIT)


async def test_images_media_fonts_and_service_workers_are_not_loaded(site):
    extra = """<img src="/image"><video src="/video" autoplay></video>
        <style>@font-face {font-family: f; src: url(/font)} p {font-family: f}</style>
        <script>navigator.serviceWorker.register("/worker"); fetch("/data")</script>"""
    await render(site.page("/", story(extra)))
    assert paths(site) - {"favicon.ico"} == {"", "data"}


async def test_a_page_that_pours_bytes_is_cut_off(site, monkeypatch):
    monkeypatch.setattr(egress, "MAX_BYTES", 2_000_000)

    async def pour(request):
        await (response := web.StreamResponse()).prepare(request)
        while True:
            await response.write(bytes(100_000))

    site.route("/endless", pour)
    failure = await refusal(site.page("/", story('<script>fetch("/endless").then(r => r.text())</script>')))
    assert (failure.code, str(failure.message).count("2 MB")) == ("too_large", 1)


async def test_a_failure_on_the_way_has_the_same_code_as_in_a_fetch(site, dns):
    dns.add("news.test", "127.0.0.1")
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    trustme.CA().issue_cert("news.test").configure_cert(tls)
    with Site() as closed, Site(ssl_context=tls) as untrusted:
        closed.__exit__()
        expected = {
            redirect(site, "/lost", "http://absent.test/"): "dns",
            closed.url("/"): "connection",
            f"https://news.test:{untrusted.port}/": "tls",
            redirect(site, "/loop", "/loop"): "too_many_redirects",
            redirect(site, "/file", "file:///absent"): "forbidden_url",
        }
        assert {url: (await refusal(url)).code for url in expected} == expected


async def test_the_operators_proxy_is_given_the_checked_address(site, dns, settings):
    dns.add("news.test", "127.0.0.1")
    site.page("/", story("<script>new WebSocket(`ws://${location.host}/socket`)</script>"))
    async with proxy_to(site, settings) as heads:
        assert STORY.strip() in await shown(f"http://news.test:{site.port}/")
    lines = {head.partition(" HTTP/1.1")[0] for head in heads}
    assert lines >= {f"GET http://127.0.0.1:{site.port}/", f"CONNECT 127.0.0.1:{site.port}"}
    assert all("Proxy-Authorization: Basic bWU6c2VjcmV0\r\n" in head for head in heads)
    assert f"Host: news.test:{site.port}\r\n" in heads[0]
    assert "socket" in paths(site)
    assert (await refusal(f"http://news.test:{site.port}/again")).code == "proxy"
