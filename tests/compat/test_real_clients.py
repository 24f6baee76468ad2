import re
from pathlib import Path

import pytest

from tests.compat.programs import LEFT_LOOPBACK, printed, run_node, run_python
from tests.compat.tea import FACT, PUBLISHED, QUERY

pytestmark = pytest.mark.end_to_end

TAVILY_PYTHON = """
import asyncio, inspect, json, os, tavily
env = os.environ

async def attempt(key, method, *arguments, **options):
    client = getattr(tavily, env["CLIENT"])(api_key=env[key], api_base_url=env["BASE"] + "/")
    try:
        reply = getattr(client, method)(*arguments, **options)
        return await reply if inspect.isawaitable(reply) else reply
    except Exception as error:
        return [type(error).__name__, str(error)]

async def main():
    return {
        "search": await attempt("KEY", "search", env["QUERY"], include_raw_content=True, include_images=True),
        "dated": await attempt("KEY", "search", env["QUERY"], time_range="year", filter_by_published_date=True),
        "answer": await attempt("KEY", "qna_search", env["QUERY"]),
        "extract": await attempt("KEY", "extract", [env["PAGE"], env["SLOW"]], timeout=3),
        "bad": await attempt("KEY", "search", env["QUERY"], topic="gossip"),
        **{key: await attempt(key, "search", env["QUERY"]) for key in ("WRONG", "SCOPELESS", "BROKE")},
    }
print(json.dumps(asyncio.run(main())))
"""

LANGCHAIN = """
import asyncio, json, os
from langchain_tavily import TavilyExtract, TavilySearch
env = os.environ
def tool(kind, key="KEY"):
    return kind(tavily_api_key=env[key], api_base_url=env["BASE"])
print(json.dumps({
    "search": tool(TavilySearch).invoke({"query": env["QUERY"], "invented_by_the_model": 1}),
    "async": asyncio.run(tool(TavilySearch).ainvoke({"query": env["QUERY"]})),
    "extract": tool(TavilyExtract).invoke({"urls": [env["PAGE"]]}),
    "nothing": tool(TavilySearch).invoke({"query": env["QUERY"], "exclude_domains": ["127.0.0.1"]}),
    "WRONG": tool(TavilySearch, "WRONG").invoke({"query": env["QUERY"]}),
}, default=str))
"""

TAVILY_JS = """
import { tavily } from "@tavily/core";
const env = process.env;
const client = (key) => tavily({ apiKey: env[key], apiBaseURL: env.BASE + "/" });
const why = (error) => error.message;
console.log(JSON.stringify({
  search: await client("KEY").search(env.QUERY, { includeAnswer: true }),
  images: await client("KEY").search(env.QUERY, { includeImages: true, includeImageDescriptions: true }),
  extract: await client("KEY").extract([env.PAGE, env.PAGE + "/gone"]),
  bad: await client("KEY").search(env.QUERY, { topic: "gossip" }).catch(why),
  WRONG: await client("WRONG").search(env.QUERY).catch(why),
  BROKE: await client("BROKE").search(env.QUERY).catch(why),
}));
"""


@pytest.fixture
def given(kaiwu, alice, page, site):
    alice.extract(page)  # The parser starts now, and not within a client's timeout.
    return {
        "BASE": f"{kaiwu.url}/compat/tavily",
        "KEY": alice.secret,
        "WRONG": "kw_" + "x" * 32,
        "SCOPELESS": kaiwu.customer(scopes=["extract"]).secret,
        "BROKE": kaiwu.customer(credits=0).secret,
        "QUERY": QUERY,
        "PAGE": f"{page}#top",
        "SLOW": site.page("/slow", "late", delay=30),
    }


def refusal(kaiwu, key):
    """In the server's default language, as these clients ask for none."""
    headers = {"X-API-Key": key, "Accept-Language": ""}
    return kaiwu.anonymous.post("/v1/search", json={"query": QUERY}, headers=headers).json()["error"]


@pytest.mark.parametrize("client", ["TavilyClient", "AsyncTavilyClient"])
def test_tavily_python_works_and_raises_its_own_errors(kaiwu, given, page, site, client):
    seen = printed(run_python(TAVILY_PYTHON, CLIENT=client, **given))
    assert FACT in next(r for r in seen["search"]["results"] if r["url"] == page)["raw_content"]
    assert seen["search"]["images"] == [site.url("/garden.jpg")]
    assert [(r["url"], r["published_date"][:10]) for r in seen["dated"]["results"]] == [(page, PUBLISHED)]
    assert FACT.rstrip(".") in seen["answer"]
    assert [r["url"] for r in seen["extract"]["results"]] == [given["PAGE"]]
    assert [r["url"] for r in seen["extract"]["failed_results"]] == [given["SLOW"]]
    assert (seen["bad"][0], "topic" in seen["bad"][1]) == ("BadRequestError", True)
    errors = {
        "WRONG": "InvalidAPIKeyError",
        "SCOPELESS": "ForbiddenError",
        "BROKE": "ForbiddenError",
    }
    for key, name in errors.items():
        assert seen[key] == [name, refusal(kaiwu, given[key])]


def test_langchain_tavily_works(kaiwu, given, page):
    seen = printed(run_python(LANGCHAIN, **given))
    assert seen["search"]["results"][0]["url"] == seen["async"]["results"][0]["url"] == page
    assert "invented_by_the_model" in seen["search"]["warnings"][0]
    assert FACT in seen["extract"]["results"][0]["raw_content"]
    assert "No search results" in seen["nothing"]
    assert refusal(kaiwu, given["WRONG"]) in seen["WRONG"]["error"]


def test_tavily_js_works(kaiwu, given, page, site):
    seen = printed(run_node(TAVILY_JS, **given))
    assert (seen["search"]["results"][0]["url"], seen["search"]["images"]) == (page, [])
    assert FACT.rstrip(".") in seen["search"]["answer"]
    assert seen["images"]["images"] == [{"url": site.url("/garden.jpg"), "description": "Oolong tea"}]
    assert FACT in seen["extract"]["results"][0]["rawContent"]
    assert "topic" in seen["bad"]
    for key in ("WRONG", "BROKE"):
        assert seen[key] == refusal(kaiwu, given[key])


def test_a_client_that_turns_to_another_host_is_ended_before_it_connects(canary):
    python = f"import tavily; tavily.TavilyClient('k', api_base_url='{canary.url()}').search('tea')"
    node = f"await (await import('@tavily/core')).tavily({{apiKey: 'k', apiBaseURL: '{canary.url()}'}}).search('a')"
    assert run_python(python).returncode == run_node(node).returncode == LEFT_LOOPBACK
    assert canary.connections == 0


@pytest.mark.parametrize(("language", "run"), [("python", run_python), ("js", run_node)])
def test_the_documented_snippets_run(kaiwu, alice, page, language, run):
    manual = (Path(__file__).parents[2] / "docs/guide/clients.md").read_text()
    snippets = re.findall(rf"```{language}\n(.*?)```", manual, re.DOTALL)
    assert snippets
    for snippet in snippets:
        local = snippet.replace("http://127.0.0.1:8000", kaiwu.url).replace("https://example.com/", page)
        finished = run(local, KAIWU_API_KEY=alice.secret)
        assert finished.returncode == 0, finished.stderr
        assert page in finished.stdout
