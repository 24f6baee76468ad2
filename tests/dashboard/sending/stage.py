"""A browser tab in front of a server that notes what is sent to it, and can hold its replies back."""

import asyncio
import threading
import time
from functools import cached_property

from tests.dashboard.routes import Tenant
from tests.support.teams import founder

SECONDS_BETWEEN_CLICKS = 0.12


def click_time():
    """It lies ahead, because Chromium re-dates a click that is older than the page it lands on."""
    return time.time() + 3600


class Wire:
    """Stands in front of Django's handler of pages."""

    def __init__(self, pages):
        self._pages, self.posts, self.replies_flow = pages, [], threading.Event()
        self.replies_flow.set()

    async def __call__(self, scope, receive, send):
        async def send_when_allowed(message):
            await asyncio.to_thread(self.replies_flow.wait, 60)
            await send(message)

        if is_post := scope["method"] == "POST":
            self.posts.append(scope["path"])
        await self._pages(scope, receive, send_when_allowed if is_post else send)


class Stage:
    def __init__(self, page, url, wire, settings):
        self.page, self.url, self.wire, self.settings = page, url, wire, settings
        self._devtools = page.context.new_cdp_session(page)

    @cached_property
    def tenant(self):
        return Tenant()

    def sign_in(self, visitor):
        session = visitor.client.cookies[self.settings.SESSION_COOKIE_NAME]
        self.page.context.add_cookies([{"name": session.key, "value": session.value, "url": self.url}])
        return self

    def as_owner(self):
        return self.sign_in(self.tenant.owner)

    def as_operator(self):
        return self.sign_in(founder(is_staff=True, is_superuser=True))

    def open(self, path, /, **fields):
        self.page.goto(self.url + path)
        return self.fill(**fields)

    def fill(self, **fields):
        for name, value in fields.items():
            self.page.fill(f"[name={name}]", value)
        return self

    def button(self, name):
        return self.page.get_by_role("button", name=name).first

    def press(self, name):
        with self.page.expect_navigation():
            self.button(name).click()
        return self

    def wait_until(self, condition):
        """Playwright answers dialogs only while it is being called."""
        deadline = time.monotonic() + 30
        while not condition():
            assert time.monotonic() < deadline, "It never happened."
            self._devtools.send("Browser.getVersion")
            time.sleep(0.01)

    def spot_of(self, button):
        button.hover()
        box = button.bounding_box()
        return {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}

    def click(self, spot, at):
        """The click bears the time that it is given, so a busy machine cannot stretch the gap between two."""
        for kind in "mousePressed", "mouseReleased":
            event = {"type": kind, "button": "left", "clickCount": 1, "timestamp": at, **spot}
            self._devtools.send("Input.dispatchMouseEvent", event)

    def stop(self):
        self._devtools.send("Page.stopLoading")
