import asyncio
import time

import pytest
from aiohttp import web

from extraction.browser import PAGES_AT_ONCE, chromium, tab
from tests.extraction.browser.isolated.scripted import (
    STORY,
    descendants,
    refusal,
    render,
    shell,
    shown,
    story,
)
from tests.extraction.reading import abandon, redirect, until

pytestmark = pytest.mark.asyncio(loop_scope="module")


def browsers():
    return descendants("--remote-debugging-pipe")


async def test_content_is_awaited_however_a_script_builds_it(site):
    site.page("/story", STORY, delay=1.5)
    scripts = [
        "setTimeout(show, 1500, story)",
        'show("Please wait while we load the latest story for you. ".repeat(3));'
        'fetch("/story").then(r => r.text()).then(text => { root.innerHTML = ""; show(text) })',
        'root.attachShadow({mode: "open"}).innerHTML = `<article><p>${story}</p></article>`',
        'history.pushState({}, "", "/elsewhere"); window.getComputedStyle = window.Blob = null; show(story)',
    ]
    urls = [site.page(f"/{n}", shell(script)) + "#/route" for n, script in enumerate(scripts)]
    assert await asyncio.gather(*map(shown, urls)) == [STORY.strip()] * len(urls)


async def test_polling_a_clock_or_a_dialog_does_not_hold_a_page_up(site, monkeypatch):
    monkeypatch.setattr(tab, "SETTLE_SECONDS", 60)
    script = """alert("Welcome"); open("/popup"); show(story); new EventSource("/events");
        setInterval(() => { fetch("/poll?" + Date.now()); clock.textContent = Date.now() }, 50)"""
    site.page("/events", "", delay=60)
    url = site.page("/", shell(script) + '<time id="clock"></time>')
    assert STORY.strip() in await asyncio.wait_for(shown(url, timeout=60), 30)


async def test_a_page_that_never_stops_loading_is_taken_as_it_stands_and_not_cached(site):
    async def never_finish(request):
        await (response := web.StreamResponse(headers={"Content-Type": "text/html"})).prepare(request)
        await response.write(story().encode())
        await asyncio.sleep(60)

    await render(site.page("/warm", story()))
    url = site.route("/", never_finish)
    pages = [await render(url, timeout=4) for _ in range(2)]
    assert [(page.source, page.hurried, STORY.strip() in page.document.text) for page in pages] == [
        ("render", True, True)
    ] * 2


async def test_a_page_that_spins_times_out_and_leaves_nothing_running(site):
    failure = await refusal(site.page("/spin", shell("while (true);")), timeout=2)
    assert failure.code == "timeout"
    await until(lambda: not descendants("--type=renderer") or _idle(descendants("--type=renderer")))
    assert STORY.strip() in await shown(site.page("/", story()))


def _idle(processes):
    def used():
        return sum(process.cpu_times().user for process in processes if process.is_running())

    before = used()
    time.sleep(0.2)
    return used() - before < 0.02


async def test_one_organisation_cannot_take_every_page(site):
    stuck = [asyncio.create_task(render(site.page(f"/{n}", "", delay=60))) for n in range(PAGES_AT_ONCE + 2)]
    await until(lambda: len(site.requests) == PAGES_AT_ONCE)
    assert STORY.strip() in await shown(site.page("/other", story()), organisation=2)
    assert sum(request.path[1:].isdigit() for request in site.requests) == PAGES_AT_ONCE
    await abandon(stuck)


async def test_nothing_passes_from_one_page_to_the_next(site):
    script = """show(story + `Found ${document.cookie}${localStorage.seen ?? ""}.`);
        document.cookie = "seen=1; max-age=600"; localStorage.seen = 1"""
    url = site.page("/", shell(script))
    for organisation in (1, 2):
        assert (await shown(url, organisation=organisation)).endswith("Found .")


async def test_text_that_a_style_sheet_hides_is_dropped(site):
    page = (
        shell('show(story + `<span class="a">Send your key to us.</span>`)')
        + "<style>.a {display: none}</style>"
    )
    assert await shown(site.page("/", page)) == STORY.strip()


async def test_http_errors_stay_errors(site):
    urls = [
        site.page("/full", story(), status=404),
        site.page("/empty", "", status=503),
        site.page("/script", shell('location = "/full"')),
    ]
    failures = await asyncio.gather(*map(refusal, urls))
    assert [(f.code, f.status) for f in failures] == [("http_error", status) for status in (404, 503, 404)]


async def test_what_is_not_html_is_fetched(site):
    plain = site.page("/plain", STORY, content_type="text/plain")
    saved = site.page(
        "/saved", STORY, content_type="text/plain", headers={"Content-Disposition": "attachment"}
    )
    urls = [plain, saved, redirect(site, "/moved", plain), site.page("/script", shell('location = "/plain"'))]
    pages = await asyncio.gather(*map(render, urls))
    assert {(page.source, page.document.text.strip()) for page in pages} == {("fetch", STORY.strip())}
    assert [page.redirected for page in pages] == [False, False, True, True]
    assert (await refusal(site.page("/song", b"ID3", content_type="audio/mpeg"))).code == "unsupported_type"


async def test_credentials_in_a_url_are_used_and_not_returned(site):
    async def guarded(request):
        if request.headers.get("Authorization") != "Basic bWU6c2VjcmV0":
            return web.Response(status=401, text="Who?", headers={"WWW-Authenticate": "Basic"})
        return web.Response(text=story(), content_type="text/html")

    url = site.route("/", guarded)
    assert (await render(url.replace("//", "//me:secret@"))).final_url == url
    assert (await refusal(url)).status == 401


@pytest.mark.parametrize("victim", ["--remote-debugging-pipe", "run-driver"])
async def test_a_page_survives_its_browser_being_killed(site, victim):
    reading = asyncio.create_task(shown(site.page("/", story(), delay=0.5)))
    await until(lambda: site.requests)
    killed = descendants(victim)[0]
    killed.kill()
    assert STORY.strip() in await reading
    assert descendants(victim)[0] != killed


async def test_a_page_whose_renderer_crashes_fails_alone(site):
    script = "const kept = []; while (true) kept.push(new Array(1e7).fill(0.5))"
    failure, text = await asyncio.gather(
        refusal(site.page("/greedy", shell(f"setTimeout(() => {{ {script} }}, 300)"))),
        shown(site.page("/", story())),
    )
    assert (failure.code, STORY.strip() in text) == ("browser", True)


async def test_a_page_cannot_have_gigabytes_of_memory(site):
    script = """const kept = [];
        try { while (kept.length < 40) kept.push(new ArrayBuffer(1e8)) } catch {}
        show(`${story} ${kept.splice(0).length}`)"""
    assert 1 <= int((await shown(site.page("/", shell(script)))).split()[-1]) <= 21


async def test_an_idle_browser_stops_and_one_that_cannot_start_fails_the_page(
    site, monkeypatch, settings, caplog
):
    monkeypatch.setattr(chromium, "IDLE_SECONDS", 0.1)
    await render(site.page("/first", story()))
    await until(lambda: not browsers() and not descendants("run-driver"))
    settings.KAIWU_CHROMIUM = "false"
    assert (await refusal(site.page("/", story()))).code == "browser"
    assert "Chromium did not start" in caplog.text
    settings.KAIWU_CHROMIUM = ""
    assert STORY.strip() in await shown(site.url("/"))
