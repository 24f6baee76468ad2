import pytest

from tests.support.engines import hit
from tests.support.web import article

FILLER = "這一段談的是別的主題，與問題沒有關係。" * 10


def urls(reply):
    return [result["url"] for result in reply.json()["results"]]


@pytest.mark.parametrize(
    ("fields", "kept", "operators"),
    [
        ({"include_domains": ["gov.tw"]}, ["a.gov.tw/docs/x", "gov.tw/"], "site:gov.tw"),
        ({"include_domains": [" HTTPS://GOV.tw/ "]}, ["a.gov.tw/docs/x", "gov.tw/"], "site:gov.tw"),
        ({"include_domains": ["*.gov.tw"]}, ["a.gov.tw/docs/x"], "site:gov.tw"),
        (
            {"include_domains": ["gov.tw/docs", "notgov.tw"]},
            ["a.gov.tw/docs/x", "notgov.tw/"],
            "(site:gov.tw/docs OR site:notgov.tw)",
        ),
        (
            {"include_domains": ["gov.tw"], "exclude_domains": ["a.gov.tw"]},
            ["gov.tw/"],
            "site:gov.tw -site:a.gov.tw",
        ),
        ({"include_domains": [], "exclude_domains": ["tw"]}, ["gov.tw.example.com/"], "-site:tw"),
    ],
)
def test_domains_filter_here_and_narrow_the_engines_query(alice, engine, fields, kept, operators):
    engine.results = [
        hit(f"https://{url}", "tea")
        for url in ["a.gov.tw/docs/x", "gov.tw/", "notgov.tw/", "gov.tw.example.com/"]
    ]
    assert urls(alice.search("tea", **fields)) == [f"https://{url}" for url in kept]
    assert engine.queries == [f"tea {operators}"]


def test_three_hundred_domains_make_few_requests_within_the_engines_limits(alice, engine):
    engine.results = [hit("https://site299.example/", "tea")]
    assert (
        len(urls(alice.search("tea " * 400, include_domains=[f"site{n}.example" for n in range(300)]))) == 1
    )
    assert len(engine.queries) == 4
    assert all(len(query) <= 400 and len(query.split()) <= 50 for query in engine.queries)


def test_a_redirect_cannot_bring_in_an_excluded_page(alice, engine, site):
    moved = site.page(
        "/go", "", status=302, headers={"Location": site.page("/private/a", article("tea", FILLER))}
    )
    engine.results = [hit(moved, "tea")]
    assert urls(alice.search("tea", search_depth="advanced", exclude_domains=["127.0.0.1/private"])) == []


def test_dates_are_inclusive_and_undated_results_come_last_or_go(alice, engine):
    days = [
        None,
        "2024-04-30T23:00:00+08:00",
        "2024-05-01T00:30:00+08:00",
        "2024-05-31T23:59:00",
        "2024-06-01",
    ]
    engine.results = [hit(f"https://example.com/{n}", "tea", published=day) for n, day in enumerate(days)]
    may = {"start_date": "2024-05-01", "end_date": "2024/5/31"}
    assert urls(alice.search("tea", **may)) == [f"https://example.com/{n}" for n in (2, 3, 0)]
    assert urls(alice.search("tea", **may, undated="drop")) == [f"https://example.com/{n}" for n in (2, 3)]
    assert "filters" in alice.search("tea", **may, time_range="d", undated="drop").json()["warning"]


@pytest.mark.parametrize(
    ("lang", "kept"), [("zh-TW", ["hant"]), ("zh", ["hans", "hant"]), ("English", ["en"]), (None, ["en"])]
)
def test_filter_by_language(alice, engine, lang, kept):
    texts = {
        "hant": "這是關於 tea 的說明與歷史",
        "hans": "这是关于 tea 的说明与历史",
        "en": "The history of tea and how it spread",
    }
    engine.results = [hit(f"https://example.com/{name}", "tea", text) for name, text in texts.items()]
    found = urls(alice.search("tea", language=lang, filter_by_language=True))
    assert sorted(found) == [f"https://example.com/{name}" for name in kept]


@pytest.mark.parametrize(
    ("query", "sent", "kept", "dropped"),
    [
        ("軟體工程師", '"軟體工程師"', "招聘软件 工程师", "工程師寫軟體"),
        ("C++ tutorial", '"C++ tutorial"', "A C++ tutorial", "C tutorial, C# tutorial"),
        ("green tea", '"green tea"', "Green-Tea prices", "evergreen teak, green and tea"),
        ("「綠茶」 價格", '"綠茶" 價格', "绿茶的历史", "綠色的茶 價格"),
    ],
)
def test_exact_match_sees_through_script_and_wording_only(alice, engine, query, sent, kept, dropped):
    engine.results = [hit("https://example.com/no", dropped), hit("https://example.com/yes", kept)]
    assert urls(alice.search(query, exact_match=True)) == ["https://example.com/yes"]
    assert sent in engine.queries


def test_at_advanced_depth_the_page_decides_the_phrase(alice, engine, site):
    pages = {"/no": "烏龍與凍頂。", "/yes": "這裡有凍頂烏龍。"}
    engine.results = [
        hit(site.page(path, article("茶", FILLER + text)), "烏龍茶") for path, text in pages.items()
    ]
    assert urls(alice.search("凍頂烏龍", exact_match=True, search_depth="advanced", max_results=1)) == [
        site.url("/yes")
    ]


@pytest.mark.parametrize(("asked", "sent"), [(None, "0"), (False, "0"), (1, "1"), (True, "2")])
def test_safe_search_reaches_the_engine(alice, engine, asked, sent):
    alice.search("tea", safe_search=asked)
    assert engine.requests[0].query["safesearch"] == sent


def test_country_joins_the_language(alice, engine):
    alice.search("tea", language="en", country="Germany")
    assert engine.requests[0].query["language"] == "en-DE"


@pytest.mark.parametrize(
    ("query", "country", "sent"),
    [
        ("茶葉", "SG", {("茶葉", "zh-TW"), ("茶叶", "zh-SG")}),
        ("茶叶", "US", {("茶葉", "zh-TW"), ("茶叶", "zh-US")}),
        ("茶葉", "CN", {("茶葉", "zh-TW"), ("茶叶", "zh-CN")}),
        ("茶葉", "MO", {("茶葉", "zh-HK"), ("茶叶", "zh-CN")}),
        ("天文", "MY", {("天文", "zh-TW"), ("天文", "zh-MY")}),
        ("天文", "CN", {("天文", "zh-TW"), ("天文", "zh-CN")}),
        ("東京の天気はどう", "US", {("東京の天気はどう", "ja-US")}),
    ],
)
def test_country_reaches_the_engines_and_loses_no_script(alice, engine, query, country, sent):
    alice.search(query, country=country)
    assert {(request.query["q"], request.query["language"]) for request in engine.requests} == sent


@pytest.mark.parametrize(
    ("query", "kept"),
    [
        ("site:gov.tw 補助", ["a.gov.tw"]),
        ("補助 (site:gov.tw OR site:notgov.tw)", ["a.gov.tw", "notgov.tw"]),
        ("補助 -site:gov.tw", ["example.com", "notgov.tw"]),
        ("補助 website:gov.tw", ["a.gov.tw", "example.com", "notgov.tw"]),
    ],
)
def test_a_site_operator_holds_even_if_the_engine_ignores_it(alice, engine, query, kept):
    engine.results = [hit(f"https://{host}/", "補助") for host in ("a.gov.tw", "notgov.tw", "example.com")]
    assert sorted(urls(alice.search(query))) == [f"https://{host}/" for host in kept]


def test_two_spellings_may_agree(alice, engine):
    reply = alice.search(
        "tea", topic="news", category="auto", lang="zh-Hant", language="Taiwan", time_range="w"
    ).json()
    assert (reply["lang"], reply["planned"]["category"], reply["planned"]["time_range"]) == (
        "zh-TW",
        "news",
        "week",
    )


def test_an_option_with_no_effect_is_a_warning(alice, engine):
    reply = alice.search(
        "tea",
        search_depth="fast",
        objective="x",
        chunks_per_source=1,
        include_image_descriptions=True,
        undated="drop",
    )
    named = [warning.split()[0] for warning in reply.json()["warnings"]]
    assert named == ["objective", "chunks_per_source", "include_image_descriptions", "undated"]


def test_an_allowed_address_is_not_lost_to_its_twin(alice, engine):
    engine.results = [hit("https://a.example/1", "tea"), hit("https://www.a.example/1", "tea")]
    assert urls(alice.search("tea", include_domains=["www.a.example"])) == ["https://www.a.example/1"]
