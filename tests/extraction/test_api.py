import asyncio

import pytest
from aiohttp import web

from tests.support.web import article

BODY = "台灣的高山茶產在海拔一千公尺以上的茶園，氣候涼爽，早晚多霧。" * 5
PAGE = article("高山茶", BODY, "詳見產地介紹，其中有各茶區的說明與歷史沿革。").replace(
    "產地介紹", '<a href="/more">產地介紹</a>'
)


def test_only_delivered_pages_are_charged(alice, site):
    reply = alice.extract(site.page("/tea", PAGE), site.url("/missing"), "file:///etc/hostname").json()
    read, missing, local = reply["results"]
    assert (read["status"], read["title"], read["source"]) == ("success", "高山茶", "fetch")
    assert BODY in read["content"]
    assert read["length"] == len(read["content"])
    assert (missing["status"], missing["error"], missing["content"]) == ("failed", "HTTP 404", "")
    assert local["error_code"] == "forbidden_url"
    assert (reply["success_count"], reply["failed_count"], alice.spent) == (1, 2, 1)


def test_text_is_the_same_page_without_markup(alice, site):
    url = site.page("/tea", PAGE)
    markdown, text = (alice.extract(url, format=name).json()["results"][0] for name in ("markdown", "text"))
    assert f"[產地介紹]({site.url('/more')})" in markdown["content"]
    assert "詳見產地介紹，" in text["content"]
    assert (text["source"], alice.spent) == ("cache", 2)


def test_the_same_page_twice_is_fetched_and_charged_once(alice, site):
    asked = [site.page("/茶", PAGE), f" {site.url('/%E8%8C%B6')}?utm_source=x#top"]
    results = alice.extract(*asked).json()["results"]
    assert [(result["url"], result["status"]) for result in results] == [(url, "success") for url in asked]
    assert (len(site.requests), alice.spent) == (1, 1)


@pytest.mark.parametrize("separator", [",", ", ", "，", "、", "\n", " "])
def test_a_pasted_list_is_split_between_addresses_and_not_inside_them(alice, site, separator):
    urls = [
        site.page("/@25.03,121.5,17z", PAGE),
        site.page("/你好，世界", PAGE),
        site.page("/1,2.html", PAGE),
    ]
    results = alice.post("/v1/extract", json={"urls": separator.join(urls)}).json()["results"]
    assert [(result["url"], result["status"]) for result in results] == [(url, "success") for url in urls]


def test_one_url_may_have_no_scheme(alice, site):
    bare = site.page("/tea", PAGE).removeprefix("http://")
    assert alice.post("/v1/extract", json={"url": bare}).json()["success_count"] == 1
    assert alice.post("/v1/extract", json={"urls": f"{bare}，{bare}?p=2"}).json()["success_count"] == 2


def test_a_query_keeps_its_passages_in_page_order_for_one_more_credit(alice, site):
    filler = [f"第{n}段談的是完全無關的事情，例如天氣與交通。" * 9 for n in range(8)]
    page = article("筆記", *filler[:4], "烏龍很香。", *filler[4:], "凍頂烏龍茶產於南投鹿谷。")
    content = alice.extract(site.page("/a", page), query="冻顶乌龙茶").json()["results"][0]["content"]
    assert content.index("烏龍很香") < content.index("凍頂烏龍茶產於南投鹿谷")
    assert "第1段" not in content
    assert alice.spent == 2
    assert alice.extract(site.url("/missing"), query="茶").json()["usage"]["credits"] == 0


def test_twenty_urls_are_fetched_side_by_side(alice, site):
    four_at_once = asyncio.Barrier(4)

    async def wait_for_others(_request):
        await four_at_once.wait()
        return web.Response(text=PAGE, content_type="text/html")

    assert (
        alice.extract(*(site.route(f"/{n}", wait_for_others) for n in range(20))).json()["success_count"]
        == 20
    )


def test_a_batch_cannot_reach_a_forbidden_address_directly_or_by_redirect(alice, site, canary):
    target = canary.page("/", PAGE)
    moved = site.page("/moved", "", status=302, headers={"Location": site.page("/tea", PAGE)})
    leak = site.page("/leak", "", status=302, headers={"Location": target})
    results = alice.extract(target, leak, moved).json()["results"]
    assert [result.get("error_code") for result in results] == ["forbidden_url", "forbidden_url", None]
    assert (results[2]["url"], results[2]["final_url"], canary.connections) == (moved, site.url("/tea"), 0)
