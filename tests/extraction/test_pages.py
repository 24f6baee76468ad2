import asyncio
from dataclasses import replace

import pytest

from extraction import pages
from tests.extraction.reading import ARTICLE, WORDS, abandon, failure_of, read, redirect, text_of, until


async def test_a_page_is_cached_for_its_own_organisation_only(site):
    url = site.page("/", ARTICLE)
    first = await read(url)
    assert first.source == "fetch"
    assert await read(f" {url}#top") == replace(first, source="cache")
    assert (await read(url, organisation=2)).source == "fetch"
    assert len(site.requests) == 2


async def test_a_cached_page_expires(site, monkeypatch):
    monkeypatch.setattr(pages, "CACHE_SECONDS", 0.05)
    url = site.page("/", ARTICLE)
    await read(url)
    await asyncio.sleep(0.1)
    assert (await read(url)).source == "fetch"


async def test_the_cache_is_bounded_in_bytes(site, monkeypatch):
    monkeypatch.setattr(pages, "CACHE_BYTES", 200_000)
    url = site.page("/", "a" * 10_000, content_type="text/plain")
    for n in range(20):
        await read(f"{url}?n={n}")
    assert [(await read(f"{url}?n={n}")).source for n in (19, 0)] == ["cache", "fetch"]


async def test_no_store_is_honoured_on_any_hop(site):
    headers = {"Cache-Control": "private, No-Store"}
    site.page("/story", ARTICLE)
    for url in (site.page("/secret", ARTICLE, headers=headers), redirect(site, "/", "/story", **headers)):
        assert [(await read(url)).source for _ in range(2)] == ["fetch", "fetch"]


@pytest.mark.parametrize(("body", "status"), [(ARTICLE, 503), ("<html></html>", 200)], ids=["error", "empty"])
async def test_a_failure_is_not_cached(site, body, status):
    await failure_of(site.page("/", body, status=status))
    assert WORDS in await text_of(site.page("/", ARTICLE))


async def test_identical_reads_in_flight_share_one_fetch(site):
    url = site.page("/", ARTICLE, delay=0.1)
    assert all(WORDS in text for text in await asyncio.gather(*(text_of(url) for _ in range(10))))
    assert len(site.requests) == 1


async def test_one_callers_deadline_does_not_cut_off_another(site):
    url = site.page("/", ARTICLE, delay=0.4)
    hasty, patient = await asyncio.gather(failure_of(url, timeout=0.1), text_of(url))
    assert hasty.code == "timeout"
    assert WORDS in patient
    assert len(site.requests) == 1


@pytest.mark.parametrize("steps", range(5))
async def test_a_cancelled_caller_hurts_nobody_whenever_they_join(site, steps):
    url = site.page("/", ARTICLE, delay=0.1)
    first = asyncio.create_task(read(url))
    await until(lambda: site.requests)
    first.cancel()
    for _ in range(steps):
        await asyncio.sleep(0)
    assert WORDS in await text_of(url)
    assert first.cancelled()


async def test_abandoned_reads_give_their_turns_back(site):
    url = site.page("/slow", ARTICLE, delay=60)
    reads = [asyncio.create_task(read(f"{url}?n={n}")) for n in range(20)]
    await until(lambda: site.requests)
    await abandon(reads)
    assert WORDS in await text_of(site.page("/", ARTICLE))


async def test_a_fault_of_our_own_is_logged_and_fails_only_the_page(site, monkeypatch, caplog):
    monkeypatch.setattr("extraction.fetcher.read_body", None)
    assert (await failure_of(site.page("/", ARTICLE))).code == "internal_error"
    assert "TypeError" in caplog.text
