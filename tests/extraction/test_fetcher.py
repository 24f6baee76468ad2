import asyncio

import pytest
from aiohttp import web

from extraction import fetcher
from tests.extraction.reading import (
    ARTICLE,
    WORDS,
    abandon,
    failure_of,
    read,
    redirect,
    refresh,
    text_of,
    until,
)
from tests.support.web import Site


def raw(site, path, reply):
    async def send(request):
        request.transport.write(reply)
        request.transport.close()
        return web.Response()

    return site.route(path, send)


async def test_a_pasted_url_with_a_chinese_host_and_path_is_fetched(site, dns):
    dns.add("xn--fsqu00a.test", "127.0.0.1")
    site.page("/天氣", ARTICLE)
    page = await read(f"  例子.test:{site.port}/天氣?城市=台北#上 ")
    assert WORDS in page.document.text
    assert not page.redirected
    assert site.requests[0].query == {"城市": "台北"}


@pytest.mark.parametrize(
    ("typed", "ports"), [("news.test", [443, 80]), ("https://news.test", [443]), ("news.test:443", [443])]
)
async def test_http_is_tried_only_when_https_was_a_guess(site, dns, dialled, typed, ports):
    dns.add("news.test", "127.0.0.1")
    assert (await failure_of(typed)).code == "connection"
    assert [port for _, port in dialled] == ports


@pytest.mark.parametrize("hop", [redirect, refresh])
async def test_a_redirect_is_followed_and_reported(site, hop):
    final = site.page("/a/story", ARTICLE)
    page = await read(hop(site, "/a/old", "story"))
    assert (page.final_url, page.redirected, page.status) == (final, True, 200)


@pytest.mark.parametrize("hop", [redirect, refresh])
async def test_a_loop_ends(site, hop):
    hop(site, "/b", "/a")
    assert (await failure_of(hop(site, "/a", "/b"))).code == "too_many_redirects"
    assert len(site.requests) == fetcher.MAX_REDIRECTS + 1


@pytest.mark.parametrize("content", ["300; url=/other", "0", "1; url=/story#top", "0; url=app://open"])
async def test_a_page_that_a_browser_would_stay_on_is_read(site, content):
    page = ARTICLE.replace("<head>", f'<head><meta http-equiv="refresh" content="{content}">')
    assert WORDS in await text_of(site.page("/story", page))
    assert len(site.requests) == 1


async def test_a_redirect_cannot_leave_http(site):
    assert (await failure_of(redirect(site, "/", "file:///notes.txt"))).code == "forbidden_url"


@pytest.mark.parametrize(("encoding", "escaped"), [("gbk", "%CC%EC"), ("utf-8", "%E5%A4%A9")])
async def test_raw_bytes_in_a_redirect_are_sent_back_as_they_came(site, encoding, escaped):
    site.page("/story", ARTICLE)
    url = raw(site, "/", "HTTP/1.1 302 Found\r\nLocation: /story?q=天\r\n\r\n".encode(encoding))
    assert (await read(url)).final_url == site.url(f"/story?q={escaped}")


async def test_credentials_stay_with_their_origin(site):
    with Site() as other:
        redirect(site, "/", site.url("/same"))
        redirect(site, "/same", redirect(other, "/", site.page("/story", ARTICLE)))
        page = await read(site.url("/").replace("//", "//ann:p%40ss@"))
    assert [request.headers["Authorization"] for request in site.requests] == ["Basic YW5uOnBAc3M="] * 3
    assert "Authorization" not in other.requests[0].headers
    assert page.final_url == site.url("/story")


async def test_cookies_go_back_to_their_own_host_within_one_fetch_only(site, dns):
    dns.add("other.test", "127.0.0.1")
    redirect(site, "/", f"http://other.test:{site.port}/away", **{"Set-Cookie": "seen=a/b=="})
    redirect(site, "/away", site.page("/story", ARTICLE))
    await read(site.url("/"))
    await read(site.url("/story"))
    assert [request.headers.get("Cookie") for request in site.requests] == [None, None, "seen=a/b==", None]


@pytest.mark.parametrize("cookie", [b"a=\xcc\xec", b'a="\\012b"', b"=", b"a=b; Max-Age=x; Domain=\xff"])
async def test_an_odd_cookie_does_not_fail_the_page(site, cookie):
    site.page("/story", ARTICLE)
    url = raw(site, "/", b"HTTP/1.1 302 Found\r\nLocation: /story\r\nSet-Cookie: %s\r\n\r\n" % cookie)
    assert WORDS in await text_of(url)


async def test_a_long_header_does_not_fail_the_page(site):
    assert WORDS in await text_of(site.page("/", ARTICLE, headers={"Content-Security-Policy": "a" * 20_000}))


@pytest.mark.parametrize("status", [302, 403, 404, 500])
async def test_an_error_status_is_the_reason(site, status):
    failure = await failure_of(site.page("/", ARTICLE, status=status))
    assert (failure.code, failure.status, str(failure.message)) == ("http_error", status, f"HTTP {status}")


async def test_another_format_fails_with_its_content_type(site):
    failure = await failure_of(site.page("/", b"ID3", content_type="Audio/MPEG; a=b"))
    assert failure.code == "unsupported_type"
    assert str(failure.message).endswith("audio/mpeg")


@pytest.mark.parametrize(
    ("reply", "code"),
    [
        (b"", "connection"),
        (b"not http at all\r\n\r\n", "bad_reply"),
        (b"HTTP/1.1 200 OK\r\nContent-Length: 500\r\n\r\n<p>Half", "bad_reply"),
        (b"HTTP/1.1 200 OK\r\nContent-Length: many\r\n\r\n", "bad_reply"),
        (b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\nzz\r\n", "bad_reply"),
        (b"HTTP/1.1 302 Found\r\nLocation: http://[\r\n\r\n", "forbidden_url"),
        (b"HTTP/1.1 200 OK\r\nContent-Type: text/html; charset=\xff\r\n\r\n", "no_content"),
        (b"HTTP/1.1 204 No Content\r\n\r\n", "no_content"),
    ],
)
async def test_a_broken_reply_is_a_named_failure(site, reply, code):
    assert (await failure_of(raw(site, "/", reply))).code == code


async def test_a_dripping_server_is_cut_off_at_the_deadline(site):
    hung_up = []

    async def drip(request):
        response = web.StreamResponse(headers={"Content-Type": "text/plain"})
        await response.prepare(request)
        try:
            while True:
                await response.write(b"a")
                await asyncio.sleep(0.02)
        finally:
            hung_up.append(True)

    assert (await failure_of(site.route("/", drip), timeout=0.3)).code == "timeout"
    await until(lambda: hung_up)


async def test_twenty_pages_on_one_host_all_arrive_a_few_at_a_time(site):
    running, counts = set(), []

    async def serve(request):
        running.add(request.query["n"])
        counts.append(len(running))
        await asyncio.sleep(0.2)
        running.remove(request.query["n"])
        return web.Response(text=request.query["n"])

    url = site.route("/", serve)
    assert await asyncio.gather(*(text_of(f"{url}?n={n}") for n in range(20))) == list(map(str, range(20)))
    assert max(counts) == fetcher.PER_HOST


@pytest.mark.parametrize(
    ("organisations", "hosts", "limit"),
    [(1, 1, fetcher.PER_HOST), (1, 10, fetcher.PER_ORGANISATION), (4, 10, fetcher.OVERALL + 1)],
)
async def test_slow_pages_are_limited_and_block_no_other_tenant(site, dns, organisations, hosts, limit):
    site.page("/slow", ARTICLE, delay=60)
    site.page("/quick", ARTICLE)
    for host in range(hosts):
        dns.add(f"h{host}.test", "127.0.0.1")
    slow = [
        asyncio.create_task(read(f"http://h{host}.test:{site.port}/slow?n={n}", organisation=organisation))
        for organisation in range(organisations)
        for host in range(hosts)
        for n in range(10)
    ]
    await until(lambda: len(site.requests) >= limit)
    assert WORDS in await text_of(f"http://h0.test:{site.port}/quick", organisation=99)
    assert sum(request.path == "/slow" for request in site.requests) == limit
    await abandon(slow)
