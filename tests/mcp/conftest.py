import pytest

from tests.support.engines import hit
from tests.support.web import article


@pytest.fixture
def page(engine, site):
    """A page about tea, which is also the one search result."""
    fact = "台灣的高山茶產在海拔一千公尺以上的茶園。"
    url = site.page("/tea", article("高山茶", fact * 9))
    engine.results = [hit(url, "高山茶", fact, published="2024-05-20")]
    return url
