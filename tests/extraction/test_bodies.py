import asyncio
import gzip
import tracemalloc
import zlib
from contextlib import aclosing

import brotli
import pytest
from aiohttp import web

from extraction.bodies import MAX_BYTES, MAX_FILE_BYTES
from extraction.failures import PageFailure
from extraction.fetcher import LARGE_BODIES, Visit
from tests.extraction.reading import failure_of, text_of, until

TEXT = "今天天氣很好。" * 100_000
DATA = TEXT.encode()
ENCODINGS = {
    "gzip": ("gzip", gzip.compress),
    "gzip in two members": ("gzip", lambda data: gzip.compress(data[:10]) + gzip.compress(data[10:])),
    "gzip with stray bytes after it": ("GZIP", lambda data: gzip.compress(data) + b"\n"),
    "doubled gzip": ("gzip, gzip", lambda data: gzip.compress(gzip.compress(data))),
    "deflate": ("deflate", zlib.compress),
    "bare deflate": ("deflate", lambda data: zlib.compress(data, wbits=-15)),
    "brotli": ("br", lambda data: brotli.compress(data, quality=4)),
    "brotli over gzip": ("gzip, br", lambda data: brotli.compress(gzip.compress(data), quality=4)),
}


def encoded(site, label, body):
    return site.page("/", body, content_type="text/plain", headers={"Content-Encoding": label})


def bomb(name):
    return ENCODINGS[name][1](bytes(6 * MAX_BYTES))


@pytest.mark.parametrize("name", ENCODINGS)
async def test_a_compressed_page_is_read_whole(site, name):
    label, compress = ENCODINGS[name]
    assert await text_of(encoded(site, label, compress(DATA))) == TEXT


async def test_a_label_that_names_no_compression_is_passed_over(site):
    assert await text_of(encoded(site, "utf-8", DATA)) == TEXT


@pytest.mark.parametrize("name", ENCODINGS)
async def test_a_compressed_page_that_is_cut_short_fails(site, name):
    label, compress = ENCODINGS[name]
    assert (await failure_of(encoded(site, label, compress(DATA)[:-12]))).code == "bad_reply"


@pytest.mark.parametrize("name", ["gzip", "doubled gzip", "deflate", "brotli", "brotli over gzip"])
async def test_a_bomb_is_refused_in_bounded_memory(site, name):
    url = encoded(site, ENCODINGS[name][0], bomb(name))
    tracemalloc.start()
    try:
        failure = await failure_of(url)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert failure.code == "too_large"
    assert peak < 2.5 * MAX_BYTES


async def test_the_limit_counts_every_gzip_member(site):
    member = gzip.compress(bytes(MAX_BYTES // 2))
    assert (await failure_of(encoded(site, "gzip", member * 3))).code == "too_large"


async def test_a_page_at_the_limit_is_read_and_one_byte_more_is_not(site):
    assert len(await text_of(site.page("/at", b"a" * MAX_BYTES, content_type="text/plain"))) == MAX_BYTES
    over = site.page("/over", b"a" * (MAX_BYTES + 1), content_type="text/plain")
    assert (await failure_of(over)).code == "too_large"


async def test_an_endless_body_is_refused(site):
    async def pour(request):
        response = web.StreamResponse(headers={"Content-Type": "text/html"})
        await response.prepare(request)
        while True:
            await response.write(b"a" * 100_000)

    assert (await failure_of(site.route("/", pour))).code == "too_large"


async def size_of(url, organisation=1, hold=None):
    async with (
        aclosing(Visit(organisation, {"application/pdf", "text/html"})) as visit,
        visit.open(url) as reply,
    ):
        if hold:
            await hold(reply)
        return len(reply.body)


def pdf(size):
    return b"%PDF-1.7\n".ljust(size)


async def test_a_pdf_has_a_larger_limit_whatever_its_label(site):
    packed = {"content_type": "application/pdf", "headers": {"Content-Encoding": "gzip"}}
    assert await size_of(site.page("/at", pdf(MAX_FILE_BYTES))) == MAX_FILE_BYTES
    assert await size_of(site.page("/packed", gzip.compress(pdf(MAX_BYTES + 1)), **packed)) == MAX_BYTES + 1
    for url, limit in [
        (site.page("/over", pdf(MAX_FILE_BYTES + 1)), "50 MB"),
        (site.page("/bomb", gzip.compress(pdf(MAX_FILE_BYTES + 1)), **packed), "50 MB"),
        (site.page("/label-only", b"a" * (MAX_BYTES + 1), content_type="application/pdf"), "10 MB"),
    ]:
        with pytest.raises(PageFailure) as caught:
            await size_of(url)
        assert limit in str(caught.value.message)


async def test_only_a_few_large_bodies_are_held_at_once_and_others_still_get_a_turn(site):
    url, held, done = site.page("/", pdf(MAX_BYTES + 1)), [], asyncio.Event()

    async def hold(reply):
        held.append(reply)
        await done.wait()

    reads = asyncio.gather(*(size_of(url, hold=hold) for _ in range(LARGE_BODIES + 2)))
    await until(lambda: len(held) >= LARGE_BODIES)
    assert await size_of(url, organisation=2) == MAX_BYTES + 1
    assert len(held) == LARGE_BODIES
    done.set()
    assert set(await reads) == {MAX_BYTES + 1}
