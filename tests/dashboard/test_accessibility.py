"""What the journey does not see: Chinese, the dark theme and a wide screen."""

import pytest

from tests.dashboard.test_playground import cookies_of
from tests.support.accessibility import findings
from tests.support.browser import chromium
from tests.support.engines import hit

PATHS = [
    "/",
    "/developers",
    "/dashboard",
    "/dashboard/keys/new",
    "/dashboard/knowledge",
    "/dashboard/ledger",
    "/dashboard/account",
]


@pytest.mark.end_to_end
def test_pages_in_chinese_and_in_the_dark_have_no_serious_finding(kaiwu, alice, engine):
    engine.results = [hit("https://example.com/tea", "Oolong tea", "Oolong tea grows in Nantou.")]
    assert alice.search("oolong tea").status_code == 200
    cookies = [{"name": name, "value": value, "url": kaiwu.url} for name, value in cookies_of(alice).items()]
    with chromium(locale="zh-TW", color_scheme="dark") as page:
        page.context.add_cookies(cookies)
        for path in PATHS:
            assert page.goto(kaiwu.url + path).url == kaiwu.url + path
            assert page.get_attribute("html", "lang") == "zh-hant"
            assert findings(page) == [], path

        page.evaluate("document.querySelector('main').append(document.createElement('input'))")
        assert [finding["id"] for finding in findings(page)] == ["label"]  # So axe-core does look.
