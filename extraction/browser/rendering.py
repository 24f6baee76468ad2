"""To be rendered, a page gets a turn, a proxy and a context, and a second try if Chromium dies."""

from contextlib import suppress
from typing import Any
from urllib.parse import unquote

from ada_url import URL
from playwright.async_api import Error

from core.resources import PerLoop
from extraction.browser import PAGES_AT_ONCE
from extraction.browser.chromium import Chromium, Died
from extraction.browser.egress import Egress
from extraction.browser.tab import BrowserTab, NotHtml, RenderedPage
from extraction.failures import PageFailure
from extraction.turns import Turns

RESERVE = 2  # Further pages at once, for organisations that have none open.

_chromium = PerLoop(Chromium, Chromium.close)
_turns = PerLoop(lambda: Turns(each=PAGES_AT_ONCE, total=PAGES_AT_ONCE, reserve=RESERVE))


async def render(url: str, organisation_id: int, deadline: float) -> RenderedPage | NotHtml:
    """Render a normalised URL. The deadline, on the monotonic clock, ends only the wait for the page to settle."""
    async with _turns.get().take(organisation_id):
        try:
            with suppress(Died):
                return await _attempt(URL(url), organisation_id, deadline)
            return await _attempt(URL(url), organisation_id, deadline)
        except (Died, Error):
            raise PageFailure("browser") from None


async def _attempt(url: URL, organisation_id: int, deadline: float) -> RenderedPage | NotHtml:
    options: dict[str, Any] = {"accept_downloads": False, "service_workers": "block"}
    if url.username or url.password:
        credentials = {"username": unquote(url.username), "password": unquote(url.password)}
        options["http_credentials"] = {**credentials, "origin": url.origin}
        url.username = url.password = ""
    async with Egress(organisation_id) as egress:
        await egress.check(url)
        async with _chromium.get().context(egress.url, **options) as context:
            return await BrowserTab(egress).read(context, url.href, deadline)
