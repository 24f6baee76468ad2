import random
from base64 import b64encode

import pytest

from search.ranking.sites import tier_of
from tests.support.engines import hit
from tests.support.web import article

FILLER = "這一段談的是別的主題，與問題沒有關係。" * 20
FACT = "玉山主峰的高度是3952公尺。"
PAGE = article("玉山", FILLER, FACT, FILLER.replace("別", "其他"))


@pytest.mark.parametrize("form", [True, "text"])
@pytest.mark.parametrize("seed", range(3))
def test_a_quote_and_the_passages_slice_back_from_the_raw_content(alice, engine, site, form, seed):
    rng = random.Random(seed)
    noise = [
        "𠮷野家👩‍💻很好。",
        "ＡＢＣ㍿ﬁ。",
        "<b>粗體</b>與*星號*。",
        '<a href="/x">連結</a>在此。',
        FILLER[:57],
    ]
    pages = ["".join(rng.choices(noise, k=12)) + f"玉山主峰的<em>高度</em>是395{n}公尺。" for n in range(4)]
    html = [article("玉山", FILLER, "BODY").replace("BODY", page) for page in pages]
    engine.results = [hit(site.page(f"/{n}", page), f"玉山 {n}") for n, page in enumerate(html)]
    reply = alice.search("玉山主峰高度", include_raw_content=form, include_evidence=True).json()
    assert (reply["search_depth"], reply["usage"]["credits"], len(reply["results"])) == ("advanced", 2, 4)
    for result in reply["results"]:
        evidence, raw = result["evidence"], result["raw_content"]
        assert raw[evidence["span_start"] : evidence["span_end"]] == evidence["quote"]
        assert "公尺" in evidence["quote"]
        assert all(passage in raw for passage in result["content"].split("\n\n"))


def test_evidence_tells_how_the_page_was_fetched_and_falls_back_to_the_snippet(alice, engine, site):
    moved = site.page("/old", "", status=301, headers={"Location": site.page("/new", PAGE)})
    engine.results = [
        hit(moved, "玉山主峰高度"),
        hit(site.page("/no", "", status=403), "玉山", f"前言。{FACT}"),
    ]
    read, unread = alice.search("玉山主峰高度", search_depth="advanced", include_evidence=True).json()[
        "results"
    ]
    assert (read["url"], read["redirected_from"]) == (site.url("/new"), moved)
    assert (
        read["evidence"].items()
        >= {"quote": FACT, "fetch_status": 200, "redirected": True, "final_url": read["url"]}.items()
    )
    markdown = alice.extract(read["url"]).json()["results"][0]["content"]
    assert markdown[read["evidence"]["span_start"] : read["evidence"]["span_end"]] == FACT
    assert (
        unread["evidence"].items()
        >= {"quote": FACT, "span_start": 3, "fetch_status": 403, "fetched_at": None}.items()
    )


@pytest.mark.parametrize(
    ("tier", "hosts"),
    [
        ("official", "www.nhi.gov.tw www.gov.hk stats.gov.cn www.cdc.gov www.who.int"),
        ("academic", "www.ntu.edu.tw www.hku.hk www.pku.edu.cn pubmed.ncbi.nlm.nih.gov"),
        ("press", "www.cna.com.tw news.rthk.hk www.thepaper.cn udn.com"),
        ("preprint", "arxiv.org"),
        ("community", "www.ptt.cc blog.udn.com zh.wikipedia.org"),
        ("unknown", "notgov.tw gov.tw.example.com gov.io udn.com@example.com"),
    ],
)
def test_source_tiers(tier, hosts):
    assert {host: tier_of(f"https://{host}/gov.tw") for host in hosts.split()} == dict.fromkeys(
        hosts.split(), tier
    )


def test_chunks_per_source_limits_the_passages(alice, engine, site):
    engine.results = [
        hit(site.page("/", article("山", *[f"玉山第{n}段。{FILLER}" for n in range(5)])), "玉山")
    ]
    contents = [
        alice.search("玉山", search_depth="advanced", chunks_per_source=n).json()["results"][0]["content"]
        for n in (1, 3)
    ]
    assert [content.count("玉山第") for content in contents] == [1, 3]


def test_the_model_finds_a_passage_in_another_language(alice, site, local_models):
    filler = [
        f"Paragraph {n} is about train timetables and the price of tickets in the city. " * 7
        for n in range(5)
    ]
    url = site.page("/", article("Notes", *filler[:3], "Cats sleep about fifteen hours a day.", *filler[3:]))
    content = alice.extract(url, query="貓一天睡多久", chunks_per_source=1).json()["results"][0]["content"]
    assert "Cats sleep" in content


def test_images_come_from_an_image_search_below_advanced_depth(alice, engine):
    pictures = [
        {**hit(f"https://{host}/", "茶園"), "img_src": f"//{host}/tea.jpg"} for host in ("a.tw", "b.tw")
    ]
    engine.results = lambda asked: (
        pictures if asked["categories"] == "images" else [hit("https://c.tw/", "茶園")]
    )
    reply = alice.search("茶園", include_images=True, exclude_domains=["b.tw"]).json()
    assert reply["images"] == [{"url": "https://a.tw/tea.jpg", "description": "茶園"}]


@pytest.fixture
def illustrated(engine, site, canary):
    pictures = [
        site.page("/peak.png", b"\x89PNG peak", content_type="image/png"),
        canary.page("/x.png", b"", content_type="image/png"),
    ]
    figures = "".join(
        f'<figure><img src="{url}"><figcaption>山頂的照片</figcaption></figure>' for url in pictures
    )
    html = PAGE.replace(f"<p>{FACT}", f"{figures}<p>{FACT}").replace(
        "<head>", '<head><link rel="icon" href="/icon.svg">'
    )
    engine.results = [hit(site.page("/", html), "玉山")]
    return pictures


def test_at_advanced_depth_images_and_the_favicon_come_from_the_article(alice, site, illustrated):
    reply = alice.search(
        "玉山", include_favicon=True, include_images=True, include_image_descriptions=True
    ).json()
    assert reply["results"][0]["favicon"] == site.url("/icon.svg")
    assert reply["images"] == [{"url": url, "description": "山頂的照片"} for url in illustrated]
    assert any("captions" in notice for notice in reply["notices"])


def test_a_vision_model_sees_only_what_the_guarded_fetcher_could_fetch(
    alice, illustrated, llm, settings, canary
):
    settings.KAIWU_VISION, llm.says["Describe the image"] = settings.KAIWU_LLM, "雪白的山峰"
    reply = alice.search(
        "玉山", search_depth="advanced", include_images=True, include_image_descriptions=True
    ).json()
    assert [image["description"] for image in reply["images"]] == ["雪白的山峰", "山頂的照片"]
    (asked,) = llm.asked_to("Describe the image")
    assert asked["messages"][1]["content"][0]["image_url"]["url"].endswith(
        b64encode(b"\x89PNG peak").decode()
    )
    assert (reply["ai_generated"], canary.connections) == (True, 0)
