from ipaddress import ip_network

import pytest

from kaiwu import asgi
from tests.dashboard.sending.stage import Stage, Wire
from tests.support.browser import chromium
from tests.support.server import Server


@pytest.fixture(scope="module")
def shared(database):
    """One server and one tab for a file's tests, so that the browser fetches the static files once."""
    with pytest.MonkeyPatch.context() as patch, Server() as server, chromium() as page:
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")  # Playwright's event loop is in the tests' thread.
        patch.setattr(asgi, "pages", wire := Wire(asgi.pages))
        page.on("dialog", lambda dialog: dialog.accept())
        yield page, server.url, wire


@pytest.fixture
def stage(shared, pages, settings):
    settings.KAIWU_EMAIL_URL = "memorymail://"
    settings.KAIWU_FETCH_ALLOW = [ip_network("127.0.0.1/32")]
    stage = Stage(*shared, settings)
    stage.page.context.clear_cookies()
    stage.wire.posts.clear()
    yield stage
    stage.wire.replies_flow.set()
