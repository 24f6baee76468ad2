import pytest

from search.models import EngineHour
from search.sources.web.calling import health
from tests.support.browser import Visitor
from tests.support.engines import hit
from tests.support.server import Server, eventually


@pytest.fixture
def engine_table(database, monkeypatch):
    monkeypatch.setattr(health, "SECONDS_BETWEEN_WRITES", 0.01)
    EngineHour.objects.all().delete()
    operator = Visitor.signed_in(is_staff=True, is_superuser=True)

    def read():
        rows = operator.open("/admin/search/enginehour/").page.xpath("//table[@id='engines']/tbody/tr")
        return [[cell.text_content().strip() for cell in row][:5] for row in rows]

    return read


def test_admin_adds_up_what_every_server_saw_of_each_engine(alice, engines, engine_table):
    working, broken = engines(2)
    working.results, broken.status = [hit("https://example.com/", "tea", "tea")], 500
    assert [row[1] for row in engine_table()] == ["Not asked yet"] * 2
    with Server() as another:
        another.customer().search("tea")
        expected = [["searxng-1", "Working", "0", "1", "0"], ["searxng-2", "Failing", "0", "0", "1"]]
        eventually(lambda: engine_table() == expected)
    for number in range(3):
        alice.search(f"tea {number}")
    expected = [["searxng-1", "Working", "0", "4", "0"], ["searxng-2", "Resting", "1", "0", "4"]]
    eventually(lambda: engine_table() == expected)
