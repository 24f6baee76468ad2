import pytest

from tests.compat.programs import printed, run_node, run_python
from tests.knowledge.crawling.sites import paths, put, star
from tests.mcp.wire import use

PYTHON = """
import json, os, tavily
client, url = tavily.TavilyClient(os.environ["KEY"], api_base_url=os.environ["BASE"]), os.environ["URL"]
print(json.dumps([
    client.map(url, exclude_paths=["/slow"], include_usage=True),
    client.crawl(url, select_paths=["/p.*"], max_breadth=2, instructions="tea", include_usage=True),
    client.crawl(url, timeout=2),
]))
"""
NODE = """
import { tavily } from "@tavily/core";
const { KEY, BASE, URL } = process.env, client = tavily({ apiKey: KEY, apiBaseURL: BASE });
console.log(JSON.stringify([await client.map(URL, { limit: 2 }), await client.crawl(URL, { limit: 1 })]));
"""


@pytest.mark.end_to_end
def test_tavilys_clients_map_and_crawl(kaiwu, alice, site):
    star(site, 3)
    home = put(site, "/", "/p0", "/p1", "/p2", put(site, "/slow", delay=60))
    given = {"KEY": alice.secret, "BASE": f"{kaiwu.url}/compat/tavily", "URL": home}

    mapped, chosen, hurried = printed(run_python(PYTHON, **given))
    assert (mapped["base_url"], paths(mapped["results"])) == (home, ["/", "/p0", "/p1", "/p2"])
    assert paths(page["url"] for page in chosen["results"]) == ["/p0", "/p1"]
    assert "the page about /p0" in chosen["results"][0]["raw_content"]
    assert (mapped["usage"], chosen["usage"]) == ({"credits": 1}, {"credits": 2})
    assert ("instructions" in chosen["warnings"][0], "timeout" in hurried["warnings"][0]) == (True, True)
    assert (len(hurried["results"]), alice.spent) == (4, 7)

    mapped, crawled = printed(run_node(NODE, **given))
    assert paths(mapped["results"]) == ["/", "/p0"]
    assert "the page about /," in crawled["results"][0]["rawContent"]


def test_mcp_maps_and_crawls_at_the_same_prices(alice, site):
    home = star(site, 3)
    assert f"> {site.url('/p2')}" in use(alice, "map", url=home).splitlines()
    text = use(alice, "crawl", url=home, limit=2)
    assert [line for line in text.splitlines() if line.startswith("<")] == [f"<{home}>", f"<{home}p0>"]
    assert ("> This is the page about /p0" in text, "Raise limit" in text, alice.spent) == (True, True, 3)
    assert "include_paths" in use(alice, "crawl", fails=True, url=home, include_paths=["("])


def test_no_door_reaches_a_forbidden_address(alice, canary):
    url = put(canary, "/")
    for name in ("map", "crawl"):
        assert "forbidden_url" in use(alice, name, url=url)
        assert alice.post(f"/compat/tavily/{name}", json={"url": url}).json()["results"] == []
    assert (alice.spent, canary.connections) == (0, 0)
