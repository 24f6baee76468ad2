"""Each web process has one Chromium, which starts on first use, is replaced if it dies and stops when idle."""

import asyncio
import logging
import os
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path
from typing import Any

from playwright.async_api import Browser, BrowserContext, async_playwright

from core import __version__
from extraction.browser.installation import chromium_path
from extraction.failures import PageFailure

IDLE_SECONDS = 120
STUCK_SECONDS = 15

logger = logging.getLogger(__name__)

_SWITCHES = [
    # Chromium resolves no name and dials no address itself, apart from the pages' proxies.
    "--host-resolver-rules=MAP * ~NOTFOUND , EXCLUDE 127.0.0.1",
    # UDP would pass the proxy by. The full browser and the headless shell spell the policy differently.
    "--disable-quic",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-gpu",
    "--js-flags=--max-old-space-size=512",
]
# What belongs to no page goes to a proxy that cannot be resolved.
_DEAD_END = "http://nowhere.invalid:1"
# Takes away the exception that Chromium makes for loopback and link-local addresses.
_NO_BYPASS = "<-loopback>"
# The rest of the environment may hold the server's secrets.
_ENVIRONMENT = (
    "PATH",
    "HOME",
    "TMPDIR",
    "LANG",
    "LD_LIBRARY_PATH",
    "FONTCONFIG_PATH",
    "CHROME_DEVEL_SANDBOX",
)


class Died(Exception):
    """Chromium was lost, perhaps through no fault of the page."""


class _Process:
    def __init__(self) -> None:
        self._cleanup = AsyncExitStack()
        self._browser = asyncio.create_task(self._launch())
        self._stuck = False

    @property
    def is_lost(self) -> bool:
        if not self._browser.done():
            return False
        return self._stuck or not ((browser := self._browser.result()) and browser.is_connected())

    async def open(self, options: dict[str, Any]) -> BrowserContext:
        if not (browser := await asyncio.shield(self._browser)):
            raise PageFailure("browser")
        agent = f"AppleWebKit/537.36 (KHTML, like Gecko) Chrome/{browser.version} Safari/537.36"
        user_agent = f"Mozilla/5.0 (X11; Linux x86_64) {agent} Kaiwu/{__version__}"
        try:
            return await asyncio.wait_for(
                browser.new_context(user_agent=user_agent, **options), STUCK_SECONDS
            )
        except Exception:
            self._stuck = True
            raise Died from None

    async def dispose(self, opening: asyncio.Task[BrowserContext]) -> None:
        try:
            await asyncio.wait_for((await opening).close(), STUCK_SECONDS)
        except Exception:
            self._stuck = True

    async def stop(self) -> None:
        await self._browser
        with suppress(Exception):
            await self._cleanup.aclose()

    async def _launch(self) -> Browser | None:
        try:
            # Playwright's driver ends its browsers when it is stopped, or loses this process.
            playwright = await self._cleanup.enter_async_context(async_playwright())
            return await playwright.chromium.launch(
                executable_path=Path(__file__).with_name("limited.sh"),
                args=_SWITCHES,
                proxy={"server": _DEAD_END, "bypass": _NO_BYPASS},
                env={
                    "KAIWU_CHROMIUM": chromium_path() or "",
                    **{name: os.environ[name] for name in _ENVIRONMENT if name in os.environ},
                },
                chromium_sandbox=os.geteuid() != 0,  # As root, it refuses to start with one.
                handle_sigint=False,  # Ctrl-C is for the server, which still has requests to finish.
                timeout=30_000,
            )
        except Exception as error:
            logger.error("Chromium did not start: %s", error)
            return None


class Chromium:
    def __init__(self) -> None:
        self._process: _Process | None = None
        self._stopping: set[asyncio.Task[None]] = set()
        self._users = 0
        self._idle: asyncio.TimerHandle | None = None

    @asynccontextmanager
    async def context(self, proxy: str, **options: Any) -> AsyncIterator[BrowserContext]:
        """Open a context that shares no cookie, storage, cache or connection with any other."""
        options |= {"proxy": {"server": proxy, "bypass": _NO_BYPASS}}
        async with self._in_use() as process:
            # A context that is still opening when its caller leaves must be closed too.
            opening = asyncio.create_task(process.open(options))
            try:
                yield await asyncio.shield(opening)
            except PageFailure:
                raise
            except Exception:
                await process.dispose(opening)
                if process.is_lost:
                    raise Died from None
                raise
            finally:
                await process.dispose(opening)

    async def close(self) -> None:
        self._retire()
        await asyncio.gather(*self._stopping)

    @asynccontextmanager
    async def _in_use(self) -> AsyncIterator[_Process]:
        if self._idle:
            self._idle.cancel()
        if self._process and self._process.is_lost:
            self._retire()
        self._process = self._process or _Process()
        self._users += 1
        try:
            yield self._process
        finally:
            self._users -= 1
            if not self._users:
                self._idle = asyncio.get_running_loop().call_later(IDLE_SECONDS, self._retire)

    def _retire(self) -> None:
        if self._process:
            stopping = asyncio.create_task(self._process.stop())
            self._stopping.add(stopping)
            stopping.add_done_callback(self._stopping.discard)
            self._process = None
