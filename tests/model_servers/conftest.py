import runpy
from importlib.util import find_spec

import pytest

from kaiwu import environment
from tests.support.engines import hit
from tests.support.web import article

FACT = "玉山主峰的高度是3952公尺。"
_SERVICES = ("LLM", "VISION", "RERANK", "EMBEDDING", "MODERATION", "PROXY", "NO_PROXY")


@pytest.fixture
def configure(settings, monkeypatch):
    """Reads `KAIWU_*` values as start-up does, and applies those of the services."""

    def apply(**values):
        monkeypatch.setattr(environment, "_values", environment._values | values)
        read = runpy.run_path(find_spec("kaiwu.settings").origin)
        for name in _SERVICES:
            setattr(settings, f"KAIWU_{name}", read[f"KAIWU_{name}"])

    return apply


@pytest.fixture
def mountain(engine, site):
    """Five long pages, of which the first states the height."""
    paragraphs = [
        f"第{n}段說明玉山主峰高度的測量，" + "登山隊沿著稜線記錄氣壓與溫度的變化。" * 9 for n in range(6)
    ]
    engine.results = [
        hit(
            site.page(
                f"/{n}", article(f"玉山{name}", *[FACT] * (n == 0), *(name + text for text in paragraphs))
            ),
            f"玉山主峰高度：{name}",
            FACT if n == 0 else f"玉山主峰高度的{name}。",
        )
        for n, name in enumerate(["概況", "測量歷史", "登山路線", "氣象觀測", "地質構造"])
    ]
