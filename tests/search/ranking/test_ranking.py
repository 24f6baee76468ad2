from datetime import timedelta

import pytest
from aiohttp import web
from django.utils import timezone

from inference import neural
from retrieval.models.service import Service
from search.ranking import cascade
from tests.support.engines import hit
from tests.support.server import eventually
from tests.support.web import article

PRINTERS = [
    hit(f"https://example.com/{n}", f"Printer model {n}", "How to install the driver for your printer")
    for n in range(5)
]
MOUNTAIN = [
    hit("https://example.com/words", "玉山 有多高 的 餐廳", "玉山餐廳的消費有多高？菜單與訂位"),
    hit("https://example.com/answer", "玉山", "玉山主峰海拔3952公尺，是台灣最高的山。"),
]


def urls(reply):
    return [result["url"] for result in reply.json()["results"]]


@pytest.fixture(params=["fast", "basic"])
def search(request, alice, local_models):
    """With words alone, and with the model."""
    return lambda query, **fields: alice.search(query, search_depth=request.param, **fields)


def test_the_reranker_prefers_an_answer_to_matching_words_in_either_script(alice, engine, local_models):
    engine.results = [hit("https://example.com/first", "登山裝備", "登山用品特價"), *MOUNTAIN]
    assert urls(alice.search("玉山有多高", search_depth="fast"))[0] == "https://example.com/words"
    traditional, simplified = (
        alice.search(query).json() for query in ("玉山這座山有多高", "玉山这座山有多高")
    )
    assert traditional["results"][0]["url"] == "https://example.com/answer"
    assert traditional["results"] == simplified["results"]
    assert (traditional["usage"]["credits"], "notices" in traditional) == (1, False)


def test_the_objective_guides_the_ranking(alice, engine, local_models):
    engine.results = [
        hit("https://example.com/car", "Jaguar", "Jaguar sells luxury cars and electric SUVs."),
        hit("https://example.com/cat", "Jaguar", "The jaguar is a wild animal that hunts in the rainforest."),
    ]
    assert urls(alice.search("jaguar"))[0] == "https://example.com/car"
    assert (
        urls(alice.search("jaguar", objective="where the wild animal hunts"))[0] == "https://example.com/cat"
    )


def test_the_student_reads_the_likeliest_hits_and_the_teacher_only_the_top(
    alice, engine, local_models, monkeypatch
):
    read, rerank = {}, neural.rerank

    async def recording(organisation_id, query, texts, tokens, **options):
        read[options["student"]] = texts
        return await rerank(organisation_id, query, texts, tokens, **options)

    monkeypatch.setattr(neural, "rerank", recording)
    engine.results = [hit(f"https://a.example/{n}", f"玉山登山用品 {n}") for n in range(40)] + MOUNTAIN
    alice.search("玉山有多高")
    assert (len(read[True]), len(read[False])) == (cascade.MOST_READ, cascade.MOST_REREAD)
    assert any("3952" in text for text in read[True])


def test_when_the_teacher_is_refused_the_student_still_ranks(alice, engine, local_models, monkeypatch):
    monkeypatch.setattr(neural, "_SHARE_FOR_TEACHER", 0)
    engine.results = [*PRINTERS[:1], *MOUNTAIN]
    reply = alice.search("玉山這座山有多高")
    assert (urls(reply)[0], reply.json()["usage"]["credits"]) == ("https://example.com/answer", 1)
    assert ["smaller" in notice for notice in reply.json()["notices"]] == [True]


def test_the_same_hits_get_the_same_scores_whoever_answers_first_and_from_the_cache(
    kaiwu, engines, local_models
):
    first, second = engines(2)
    yesterday = (timezone.now() - timedelta(1)).isoformat()
    for engine, drink in [(first, "green tea"), (second, "black tea")]:
        engine.results = [
            hit(
                f"https://{drink[0]}.example/{n}",
                f"{drink} {n}",
                f"Prices of {drink} rose {n}%",
                published=yesterday,
            )
            for n in range(15)
        ]
    replies = []
    for first.delay, second.delay in [(0, 0.3), (0.3, 0)]:
        customer = kaiwu.customer()
        replies += [customer.search("latest tea prices news", max_results=20).json() for _again in range(2)]
    assert [reply["usage"]["cached"] for reply in replies] == [False, True, False, True]
    assert len(replies[0]["results"]) == 20
    assert [(reply.get("notices"), reply["results"]) for reply in replies] == [
        (None, replies[0]["results"])
    ] * 4


def test_without_the_model_basic_ranks_by_words_says_so_and_costs_as_fast(alice, engine):
    engine.results = MOUNTAIN
    reply = alice.search("玉山有多高", include_answer=True).json()
    assert (reply["search_depth"], reply["usage"]["credits"], "[" in reply["answer"]) == ("basic", 1.5, True)
    assert "reranker" in reply["notices"][0]


def test_under_overload_only_the_models_step_is_skipped(alice, engine, local_models, monkeypatch):
    monkeypatch.setattr(neural, "MOST_WAITING", 0)
    engine.results = MOUNTAIN
    reply = alice.search("玉山有多高").json()
    assert (len(reply["results"]), reply["usage"]["credits"], "reranker" in reply["notices"][0]) == (
        2,
        0.5,
        True,
    )


@pytest.mark.parametrize("scores", [(0.01, 0.99), (-5.0, 6.0)], ids=["probabilities", "logits"])
def test_a_rerank_service_takes_the_local_models_place(alice, engine, site, settings, scores):
    async def rerank(request):
        documents = (await request.json())["documents"]
        rows = [{"index": n, "relevance_score": scores["3952" in text]} for n, text in enumerate(documents)]
        return web.json_response({"results": rows[::-1]})

    settings.KAIWU_RERANK, engine.results = Service(site.route("/rerank", rerank), "m", "secret"), MOUNTAIN
    reply = alice.search("玉山有多高")
    assert (urls(reply)[0], reply.json()["usage"]["credits"]) == ("https://example.com/answer", 1)
    assert site.requests[0].headers["Authorization"] == "Bearer secret"


@pytest.mark.parametrize(
    "fault", [{"status": 429}, {"body": "<html>"}, {"body": '{"results": [{"index": 9}]}'}, {"delay": 9}]
)
def test_a_broken_rerank_service_costs_only_its_step(alice, engine, site, settings, monkeypatch, fault):
    monkeypatch.setattr(neural, "SECONDS", 0.2)
    settings.KAIWU_RERANK, engine.results = (
        Service(site.page("/rerank", **{"body": "{}", **fault}), ""),
        MOUNTAIN,
    )
    reply = alice.search("玉山有多高").json()
    assert (len(reply["results"]), reply["usage"]["credits"]) == (2, 0.5)
    eventually(lambda: site.requests)


@pytest.mark.parametrize("fields", [{"lang": "zh-HK"}, {"country": "HK"}])
def test_the_callers_region_wins_a_tie(search, engine, fields):
    engine.results = [
        hit("https://shop.cn/", "手机价钱", "最新手机价钱比较"),
        hit("https://shop.com.hk/", "手機價錢", "最新手機價錢比較"),
    ]
    assert urls(search("手機 價錢", **fields)) == ["https://shop.com.hk/", "https://shop.cn/"]


def test_finance_searches_news_too_and_prefers_exchanges(search, engine):
    engine.results = [
        hit(url, "台積電 財報", "台積電第三季財報")
        for url in ("https://blog.tw/", "https://mops.twse.com.tw/")
    ]
    reply = search("台積電 財報", topic="finance")
    assert (urls(reply)[0], reply.json()["planned"]["category"]) == ("https://mops.twse.com.tw/", "news")
    assert {request.query["categories"] for request in engine.requests} == {"general", "news"}


def test_an_engines_off_topic_list_is_dropped(search, engines):
    stray, good = engines(2)
    stray.results = PRINTERS
    reply = search("貓砂 推薦").json()
    assert (reply["results"], "something else" in reply["warning"]) == ([], True)
    good.results = [hit("https://cats.tw/", "貓砂推薦", "十款貓砂比較")]
    assert urls(search("貓砂 比較")) == ["https://cats.tw/"]


def test_a_translation_or_a_corrected_spelling_is_not_off_topic(search, engine):
    chinese = [hit(f"https://cats.tw/{n}", f"貓砂推薦 {n}") for n in range(2)]
    engine.results = [
        *chinese,
        hit("https://example.com/", "The best cat litter", "We recommend these cat litters"),
    ]
    assert len(urls(search("貓砂 推薦"))) == 3
    engine.results = [hit("https://example.com/", "Python", "A programming language")]
    assert len(urls(search("pyhton"))) == 1


@pytest.mark.parametrize(
    ("change", "results"),
    [
        (("。", "！"), 1),
        (("40", "48"), 2),
        (("四十六", "五十四"), 2),
        (("不得", "得"), 2),
        (("延長", "縮短"), 2),
        (("備查。", "備查。（轉載）"), 1),
        (("勞工每週", "每週"), 1),
        (("延長之", "延長之平日"), 2),
    ],
)
def test_copies_are_dropped_and_versions_that_differ_in_a_fact_are_kept(search, engine, change, results):
    rule = "勞工每週正常工作時間不得超過40小時，延長之工作時間一個月以四十六小時為限，"
    rule += "雇主應置備勞工出勤紀錄並保存備查。"
    engine.results = [
        hit("https://a.tw/", "工時規定 - 甲報", rule),
        hit("https://b.tw/", "工時規定｜乙報", rule.replace(*change)),
    ]
    assert len(urls(search("工時 規定"))) == results


def test_a_score_is_not_scaled_to_the_best_hit(search, engine):
    engine.results = MOUNTAIN[1:]
    good, poor = (
        search(query).json()["results"][0]["score"] for query in ("玉山 海拔", "山藥的料理方法與營養成分")
    )
    assert 0 < poor < 0.5 < good <= 1


def test_the_model_drops_off_topic_pages_in_the_querys_own_language(alice, engine, local_models):
    engine.results = PRINTERS
    assert "something else" in alice.search("best cat litter").json()["warning"]
    engine.results = [hit("https://a.tw/", "印表機", "推出全新的雷射印表機")]
    assert urls(alice.search("貓砂推薦")) == []


def test_at_advanced_depth_the_page_decides_whether_a_hit_is_off_topic(alice, engine, site, local_models):
    pages = {"/cats": "豆腐貓砂是最受推薦的貓砂。" * 9, "/printers": "推出全新的雷射印表機。" * 9}
    engine.results = [
        hit(site.page(path, article("首頁", text)), "首頁", "歡迎光臨") for path, text in pages.items()
    ]
    assert urls(alice.search("貓砂推薦", search_depth="advanced")) == [site.url("/cats")]
