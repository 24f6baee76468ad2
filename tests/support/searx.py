"""Debian's searx, the real program, searching loopback engines only."""

import json
import os
import secrets
import shutil
from collections.abc import Mapping, Sequence
from typing import Any
from urllib.parse import urlsplit

import pytest

from tests.support.offline import is_loopback
from tests.support.process import ServerProcess

SEARX = shutil.which("searx-run")
ASSETS = "/usr/share/python3-searx"
ENGINE_TIMEOUT = 3.0  # Seconds, as in SearXNG; the example that Debian ships says 2.

needs_searx = pytest.mark.skipif(not SEARX, reason="needs Debian's searx package")


class Searx(ServerProcess):
    """Asks each `MockEngine.url()` given, as `engine1`, `engine2`… Its own base URL is `url`.

    `ban_seconds` is how long it suspends an engine that timed out.
    `overrides` changes the settings of an engine, by its name.
    """

    health_path = "/config"

    def __init__(
        self, engine_urls: Sequence[str], ban_seconds: int = 5, **overrides: Mapping[str, Any]
    ) -> None:
        if not all(is_loopback(urlsplit(url).hostname or "") for url in engine_urls):
            raise ValueError("searx may be given loopback engines only.")
        super().__init__()
        settings = self.folder / "settings.yml"
        values = _settings(self.port, engine_urls)
        values["search"]["ban_time_on_fail"] = ban_seconds
        for engine in values["engines"]:
            engine.update(overrides.get(engine["name"], {}))
        settings.write_text(json.dumps(values))  # JSON is YAML.
        self.argv = [SEARX or "searx-run"]
        # Nothing else is inherited: a proxy variable would send its requests elsewhere.
        self.env = {"PATH": os.defpath, "TMPDIR": str(self.folder), "SEARX_SETTINGS_PATH": str(settings)}


def _settings(port: int, engine_urls: Sequence[str]) -> dict[str, Any]:
    """The keys that searx insists on. With no `checker` section, it starts no search of its own."""
    return {
        "general": {"instance_name": "loopback"},
        "server": {
            "bind_address": "127.0.0.1",
            "port": port,
            "base_url": False,
            "secret_key": secrets.token_hex(),
        },
        "search": {
            "autocomplete": "",
            "default_lang": "",
            "safe_search": 0,
            "max_ban_time_on_fail": 120,
        },
        "outgoing": {"request_timeout": ENGINE_TIMEOUT},
        "ui": {
            "static_path": f"{ASSETS}/static",
            "templates_path": f"{ASSETS}/templates",
            "default_theme": "oscar",
            "default_locale": "",
        },
        "locales": {"en": "English"},
        "doi_resolvers": {"none": "http://127.0.0.1/"},
        "default_doi_resolver": "none",
        "enabled_plugins": [],
        "engines": [_engine(number, url) for number, url in enumerate(engine_urls, 1)],
    }


def _engine(number: int, url: str) -> dict[str, Any]:
    return {
        "name": f"engine{number}",
        "shortcut": f"e{number}",
        "engine": "json_engine",
        "categories": "general, news",
        "time_range_support": True,
        "enable_http": True,
        "search_url": f"{url}/search?format=json&q={{query}}",
        "results_query": "results",
        "url_query": "url",
        "title_query": "title",
        "content_query": "content",
    }
