"""The sites that ddgs scrapes. It has no base URL and a native client, so its one I/O call is replaced.

That holds in this process only: never turn ddgs on in a child process.
"""

import json
import threading
import time
from types import SimpleNamespace
from typing import NamedTuple
from urllib.parse import quote, urlsplit

import pytest

_SEARCH_PAGES = {
    "html.duckduckgo.com/html/": ("duckduckgo", "general"),
    "duckduckgo.com/news.js": ("duckduckgo", "news"),
    "search.yahoo.com/search": ("yahoo", "general"),
    "news.search.yahoo.com/search": ("yahoo", "news"),
    "www.startpage.com/sp/search": ("startpage", "general"),
}
_HOME_PAGES = {"duckduckgo.com": "duckduckgo", "www.startpage.com/": "startpage"}
_HTML = {
    ("duckduckgo", "general"): '<div class="body"><h2>{title}</h2><a href="{url}">{title}</a></div>',
    (
        "yahoo",
        "general",
    ): '<div><div class="Title"><a href="{url}"><h3>{title}</h3></a></div><div>{title}</div></div>',
    (
        "yahoo",
        "news",
    ): '<div id="web"><li><a></a><h4><a href="https://r.search.yahoo.com/RU={wrapped}/RK=2">{title}'
    '</a></h4><span class="s-time">2 hours ago</span><p>{title}</p></li></div>',
    (
        "startpage",
        "general",
    ): '<div class="result css-1"><a href="{url}"><h2>{title}</h2></a><p>{title}</p></div>',
}
_CHALLENGE = "<p>Are you a robot?</p>"
_TOKEN = '<p vqd="1">'


class Search(NamedTuple):
    site: str
    words: str
    form: dict[str, str]
    moment: float


class ScrapedWeb:
    """A site that `works` gives one result, titled with the query. It may also `refuse`, `challenge` or `hang`."""

    def __init__(self):
        self.states = {"duckduckgo": "works", "yahoo": "works", "startpage": "works"}
        self.refused_words = set()
        self.searches = []
        self.closed = threading.Event()
        self._only = None

    def serve_only(self, address, page):
        """Every address that holds `address` gives this page, and the others have no results."""
        self._only = address, page

    def page(self, site, category, words):
        url, title = f"https://{site}.example/{quote(words)}", f"{words} {site}"
        if (site, category) == ("duckduckgo", "news"):
            return json.dumps(
                {"results": [{"date": int(time.time()), "title": title, "excerpt": title, "url": url}]}
            )
        return _HTML[site, category].format(url=url, wrapped=quote(url, safe=""), title=title)

    def request(self, _method, url, params=None, data=None):
        status, text = self._reply(url, params or data or {})
        return SimpleNamespace(status_code=status, text=text, content=text.encode())

    def _reply(self, url, form):
        if self._only:
            return 200, self._only[1] if self._only[0] in url else "{}" if url.endswith(".js") else _TOKEN
        address = urlsplit(url).netloc + urlsplit(url).path.partition(";")[0]
        if site := _HOME_PAGES.get(address):
            return 200, _TOKEN if self.states[site] == "works" else _CHALLENGE
        site, category = _SEARCH_PAGES[address]
        words = form.get("q") or form.get("query") or form["p"]
        self.searches.append(Search(site, words, form, time.monotonic()))
        state = "refuses" if words in self.refused_words else self.states[site]
        if state == "hangs":
            self.closed.wait()
        if state == "works":
            return 200, self.page(site, category, words)
        return (202 if state == "refuses" else 200), _CHALLENGE


@pytest.fixture
def scraped(settings, monkeypatch):
    web = ScrapedWeb()
    # Never undone: a call that a search left waiting for its turn may start after the test has ended.
    from ddgs.http_client import HttpClient

    HttpClient.request = web.request
    monkeypatch.setattr("search.sources.web.engines.ddgs.Scraped.calls_a_second", 1000)
    settings.KAIWU_ENGINES = ["ddgs"]
    yield web
    web.closed.set()
