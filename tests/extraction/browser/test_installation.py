import subprocess
import sys

import pytest

from extraction.browser.installation import browser_available
from tests.extraction.reading import ARTICLE


def test_without_chromium_advanced_is_a_free_503_that_says_what_to_install(alice, site, settings, tmp_path):
    settings.KAIWU_CHROMIUM = str(tmp_path / "absent")
    reply = alice.extract(site.page("/", ARTICLE), extract_depth="advanced")
    assert (reply.status_code, reply.json()["code"], alice.spent) == (503, "not_configured", 0)
    assert "KAIWU_CHROMIUM" in reply.json()["error"]
    assert not browser_available()
    assert not site.requests


def test_without_playwright_the_503_names_the_extra(alice, site, monkeypatch):
    monkeypatch.setitem(sys.modules, "playwright", None)
    reply = alice.extract(site.page("/", ARTICLE), extract_depth="advanced")
    assert (reply.status_code, alice.spent) == (503, 0)
    assert "EXTRAS=browser" in reply.json()["error"]


@pytest.mark.end_to_end
def test_the_server_loads_without_playwright():
    script = "import sys; sys.modules['playwright'] = None; import kaiwu.serving"
    subprocess.run([sys.executable, "-c", script], check=True)
