import asyncio

import pytest
from aiohttp import web

from extraction import pages
from extraction.pages import read_page
from tests.extraction.reading import ARTICLE, WORDS, failure_of, read, redirect, text_of, until

MONDAY, TUESDAY = "Mon, 05 Jan 2026 08:00:00 GMT", "Tue, 06 Jan 2026 08:00:00 GMT"


class Story:
    """A page that answers 304 while the condition names its version."""

    def __init__(self, site, validator="ETag", condition="If-None-Match", version='"1"', control="no-cache"):
        self.validator, self.condition, self.version, self.control = validator, condition, version, control
        self.html, self.statuses = ARTICLE, []
        self.url = site.route("/story", self.serve)

    async def serve(self, request):
        self.statuses.append(304 if request.headers.get(self.condition) == self.version else 200)
        if self.statuses[-1] == 304:
            return web.Response(status=304)
        headers = {self.validator: self.version, "Cache-Control": self.control}
        return web.Response(text=self.html, content_type="text/html", headers=headers)


def fresh(url):
    return read_page(url, organisation_id=1, timeout=20, fresh=True)


@pytest.mark.parametrize(
    ("headers", "second"),
    [
        ({"Cache-Control": "private, max-age=600"}, "cache"),
        ({"Cache-Control": "s-maxage=0"}, "cache"),
        ({"Cache-Control": "max-age=600", "Expires": "0"}, "cache"),
        ({"Cache-Control": "max-age=" + "9" * 5000}, "cache"),
        ({"Date": MONDAY, "Expires": TUESDAY}, "cache"),
        ({"Cache-Control": 'Max-Age="0"'}, "fetch"),
        ({"Cache-Control": "max-age=-1"}, "fetch"),
        ({"Cache-Control": "max-age=600", "Age": "600"}, "fetch"),
        ({"Cache-Control": "no-cache, max-age=600"}, "fetch"),
        ({"Cache-Control": "no-store", "ETag": '"1"'}, "fetch"),
        ({"Date": TUESDAY, "Expires": MONDAY}, "fetch"),
        ({"Expires": "0"}, "fetch"),
    ],
)
async def test_a_copy_is_used_only_while_the_site_allows(site, headers, second):
    url = site.page("/", ARTICLE, headers=headers)
    assert [(await read(url)).source for _ in range(2)] == ["fetch", second]
    assert "If-None-Match" not in site.requests[-1].headers


async def test_no_site_can_lengthen_the_hour(site, monkeypatch):
    monkeypatch.setattr(pages, "CACHE_SECONDS", 0.05)
    story = Story(site, control="max-age=31536000")
    await read(story.url)
    await asyncio.sleep(0.1)
    assert (await read(story.url)).source == "fetch"


@pytest.mark.parametrize(
    ("validator", "condition", "old", "new"),
    [("ETag", "If-None-Match", 'W/"1"', 'W/"2"'), ("Last-Modified", "If-Modified-Since", MONDAY, TUESDAY)],
)
async def test_a_stale_copy_is_revalidated_until_the_page_changes(site, validator, condition, old, new):
    story = Story(site, validator, condition, old)
    assert [(await read(story.url)).source for _ in range(3)] == ["fetch", "cache", "cache"]
    story.version, story.html = new, ARTICLE.replace("Monday", "Friday")
    assert "Friday" in await text_of(story.url)
    assert story.statuses == [200, 304, 304, 200]


async def test_a_redirect_is_followed_again_and_only_the_same_page_is_revalidated(site):
    story = Story(site)
    url = redirect(site, "/", "/story")
    assert [(await read(url)).source for _ in range(2)] == ["fetch", "cache"]
    redirect(site, "/", site.page("/other", ARTICLE.replace("Monday", "Friday")))
    assert "Friday" in await text_of(url)
    assert (story.statuses, "If-None-Match" in site.requests[-1].headers) == ([200, 304], False)


async def test_a_stale_copy_does_not_hide_a_failure_and_an_unasked_304_is_one(site):
    await read(url := Story(site).url)
    assert (await failure_of(site.page("/story", "", status=410))).status == 410
    assert (await failure_of(site.page("/other", "", status=304))).status == 304
    assert (await failure_of(url)).status == 410


async def test_fresh_asks_without_conditions_and_replaces_the_copy(site):
    story = Story(site, control="max-age=600")
    assert WORDS in await text_of(story.url)
    story.html = ARTICLE.replace("Monday", "Friday")
    assert (await fresh(story.url)).source == "fetch"
    assert "Friday" in await text_of(story.url)
    assert story.statuses == [200, 200]


async def test_fresh_is_not_served_by_a_read_that_began_earlier(site):
    earlier = asyncio.create_task(text_of(site.page("/", ARTICLE, delay=0.2)))
    await until(lambda: site.requests)
    assert "Friday" in (await fresh(site.page("/", ARTICLE.replace("Monday", "Friday")))).document.text
    assert WORDS in await earlier
