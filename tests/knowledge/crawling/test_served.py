"""Against the real `kaiwu serve` and its worker."""

import re
from pathlib import Path

import pytest

from tests.knowledge.calls import contents
from tests.knowledge.crawling.sites import asked, crawl, delivered, ended, paths, star, start, status
from tests.support.process import KaiwuProcess
from tests.support.server import Client, eventually

pytestmark = pytest.mark.end_to_end

MANUAL = Path("/usr/share/doc/python-jinja2-doc/html")


@pytest.fixture(scope="module")
def server():
    with KaiwuProcess(KAIWU_FETCH_ALLOW="127.0.0.1/32").migrated() as server:
        yield server


def test_a_crawl_outlives_kill_9_with_each_page_charged_once(server, site):
    with Client(server.url, Authorization=f"Bearer {server.create_key('killed@example.com')}") as client:
        crawl_id = start(client, star(site, 39), save_to_knowledge=True)
        eventually(lambda: status(client, crawl_id)["counts"]["success"] >= 10, 60)
        [worker] = [process for process in server.processes() if "worker" in process.cmdline()]
        worker.kill()
        assert status(client, crawl_id)["status"] == "running"

        reply = ended(client, crawl_id, seconds=90)

        assert (reply["stop_reason"], len(reply["results"]), len(set(delivered(reply)))) == (
            "finished",
            40,
            40,
        )
        assert reply["credits_spent"] == client.get("/v1/credits").json()["credits_used"] == 80
        assert client.get("/v1/knowledge").json()["total"] == 40
    assert asked(site).count("/p0") == 1
    assert server.command("ledger", "check").returncode == 0
    assert "Traceback" not in server.output()


@pytest.mark.skipif(not MANUAL.is_dir(), reason="python-jinja2-doc is not installed")
def test_a_real_manual_is_crawled_and_answers_questions(server, site):
    for page in MANUAL.glob("*.html"):
        site.page(f"/{page.name}", page.read_bytes())
    questions = {
        "How do I evaluate untrusted templates safely?": "/sandbox.html",
        "How do I highlight the active menu item?": "/tricks.html",
        "How do I render to native Python types instead of strings?": "/nativetypes.html",
        "How can Babel extract translatable messages?": "/integration.html",
    }
    with Client(server.url, Authorization=f"Bearer {server.create_key('reader@example.com')}") as client:
        assert crawl(client, site.url("/index.html"), save_to_knowledge=True)["stop_reason"] == "finished"
        for question, page in questions.items():
            body = {"query": question, "sources": ["knowledge"], "max_results": 3}
            results = client.post("/v1/search", json=body).json()["results"]
            assert page in paths(result["url"] for result in results), question


@pytest.mark.skipif(not MANUAL.is_dir(), reason="python-jinja2-doc is not installed")
def test_a_real_manual_that_breaks_is_kept_through_kill_9_and_an_edited_one_is_followed(server, site):
    def serve(change, delay=0):
        for page in MANUAL.glob("*.html"):
            site.page(f"/{page.name}", change(page.read_text()), delay=delay)
        return start(client, site.url("/index.html"), save_to_knowledge=True)

    def with_a_notice(page):
        """The title, the menus and the footer stay."""
        notice = "<p>Our documentation is being moved to another server. It will be back on Monday.</p>"
        return re.sub(
            r'(?s)(role="main">).*(<div class="sphinxsidebar")', rf"\1{notice}</div></div></div>\2", page
        )

    with Client(server.url, Authorization=f"Bearer {server.create_key('keeper@example.com')}") as client:
        ended(client, serve(str), seconds=90)
        edited = ended(client, serve(lambda page: page.replace("template", "stencil")), seconds=90)
        assert (edited["stop_reason"], edited["counts"]["held"]) == ("finished", 0)
        assert edited["counts"]["updated"] > 5
        before = contents(client)

        crawl_id = serve(with_a_notice, delay=0.5)
        eventually(lambda: status(client, crawl_id)["counts"]["held"], 60)
        [worker] = [process for process in server.processes() if "worker" in process.cmdline()]
        worker.kill()
        assert status(client, crawl_id)["status"] == "running"
        broken = ended(client, crawl_id, seconds=90)
        assert (broken["stop_reason"], broken["credits_spent"], contents(client)) == (
            "site_changed",
            0,
            before,
        )
    assert server.command("ledger", "check").returncode == 0
