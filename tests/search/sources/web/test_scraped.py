"""Searching with no set-up: ddgs's real payload builders and parsers, over sites that work, block or hang."""

import json
from datetime import UTC, datetime, timedelta
from itertools import pairwise, product
from urllib.parse import quote

import pytest

from search.sources.web.engines.ddgs import Scraped

BOTH_SCRIPTS = {"茶葉", "茶叶"}
STATES = ["works", "refuses", "challenges"]


def results(reply):
    return [(result["url"], result["title"], result["snippet"]) for result in reply.json()["results"]]


def fast(customer, query="茶葉", **fields):
    return customer.search(query, search_depth="fast", **fields)


def notices(reply):
    return " ".join(reply.json().get("notices", []))


@pytest.mark.parametrize("safe_search", [0, 1])
@pytest.mark.parametrize(
    ("category", "states"),
    [
        *(("general", states) for states in product(STATES, repeat=3)),
        *(("news", states) for states in product(STATES, repeat=2)),
    ],
    ids=lambda value: value if isinstance(value, str) else "-".join(value),
)
def test_whichever_backends_work_there_are_results_in_both_scripts_or_a_free_502(
    alice, scraped, category, states, safe_search
):
    scraped.states = dict(zip(["duckduckgo", "yahoo", "startpage"], states, strict=False))
    has_safe_search = scraped.states["startpage" if category == "general" else "duckduckgo"] == "works"
    # The first search knows of no block, and by the last the blocked backends are resting.
    for number in range(4):
        reply = fast(alice, f"茶葉 {number}", category=category, safe_search=safe_search)
        if "works" not in states:
            assert (reply.status_code, alice.spent) == (502, 0)
            assert "KAIWU_SEARXNG_URLS" in reply.json()["error"]
            continue
        assert {title.split()[0] for _url, title, _snippet in results(reply)} == BOTH_SCRIPTS
        assert reply.json()["planned"]["queries"] == [f"茶葉 {number}", f"茶叶 {number}"]
        is_unconfirmed = bool(safe_search) and not has_safe_search
        assert ["Safe search could not" in each for each in reply.json().get("notices", [])] == [
            True
        ] * is_unconfirmed


def test_working_backends_share_the_scripts_each_in_its_own_region(alice, scraped):
    fast(alice)
    sent = {(each.site, each.words, each.form.get("l") or each.form.get("qsr")) for each in scraped.searches}
    assert sent == {
        ("duckduckgo", "茶葉", "tw-tzh"),
        ("yahoo", "茶叶", None),
        ("startpage", "茶葉", "zh-TW_TW"),
    }


def test_one_backend_takes_every_variant_and_the_news_within_its_pace(alice, scraped, monkeypatch):
    monkeypatch.setattr(Scraped, "calls_a_second", 4)
    monkeypatch.setattr("search.sources.web.calling.gathering._LONG_GRACE", 0.01)
    scraped.states |= {"duckduckgo": "refuses", "startpage": "refuses"}
    planned = fast(alice, "台積電 最新消息").json()["planned"]
    assert (len(planned["queries"]), planned["category"]) == (3, "news")
    moments = [each.moment for each in scraped.searches if each.site == "yahoo"]
    assert len(moments) == 4
    assert sum(later - earlier for earlier, later in pairwise(moments)) > 0.6


def test_a_variant_that_a_backend_sits_on_goes_to_another(alice, scraped, monkeypatch):
    monkeypatch.setattr("search.sources.web.calling.gathering._LONG_GRACE", 0.1)
    scraped.states |= {"yahoo": "hangs", "startpage": "refuses"}
    reply = fast(alice)
    assert {title.split()[0] for _url, title, _snippet in results(reply)} == BOTH_SCRIPTS
    assert ["yahoo", "timeout"] in reply.json()["unresponsive_engines"]


def test_a_lost_variant_is_not_listed_and_is_said(alice, scraped):
    scraped.refused_words = {"茶叶"}
    reply = fast(alice)
    assert reply.json()["planned"]["queries"] == ["茶葉"]
    assert notices(reply).endswith("are missing: 茶叶")


def test_a_repeat_asks_no_backend_again(alice, scraped):
    scraped.states |= {"duckduckgo": "refuses", "startpage": "refuses"}
    first = fast(alice)
    scraped.searches.clear()
    assert (results(fast(alice)), scraped.searches) == (results(first), [])


@pytest.mark.parametrize(("level", "duckduckgo", "yahoo"), [(1, "-1", "i"), (2, "1", "r")])
def test_backends_without_safe_search_in_ddgs_get_their_own_parameter(
    alice, scraped, level, duckduckgo, yahoo
):
    scraped.states["startpage"] = "refuses"
    assert "duckduckgo, yahoo" in notices(fast(alice, safe_search=level))
    sent = {(each.site, each.form.get("kp") or each.form.get("vm")) for each in scraped.searches}
    assert sent == {("startpage", None), ("duckduckgo", duckduckgo), ("yahoo", yahoo)}


def test_while_a_backend_with_safe_search_works_no_other_is_asked(alice, scraped):
    fast(alice, safe_search=2)
    assert {(each.site, each.form["qadf"]) for each in scraped.searches} == {("startpage", "heavy")}


@pytest.mark.parametrize(("country", "region"), [("SG", "sg-en"), ("JP", "jp-jp"), ("MO", "hk-tzh")])
def test_the_country_of_a_chinese_query_is_one_of_duckduckgos_regions(alice, scraped, country, region):
    fast(alice, country=country)
    assert [each.form["l"] for each in scraped.searches if each.site == "duckduckgo"] == [region]


@pytest.mark.parametrize(
    ("fields", "sent"),
    [
        ({"time_range": "week"}, "w"),
        ({"start_date": "2024-05-01", "end_date": "2024-05-31"}, "2024-05-01..2024-05-31"),
    ],
)
def test_trawlias_date_filter_keeps_what_a_backend_returned_under_it(alice, scraped, fields, sent):
    reply = alice.post("/compat/trawlia/v1/search", json={"query": "tea", **fields})
    assert "https://duckduckgo.example/tea" in [result["url"] for result in reply.json()["results"]]
    assert [each.form["df"] for each in scraped.searches if each.site == "duckduckgo"] == [sent]


@pytest.mark.parametrize("fields", [{"time_range": "year"}, {"start_date": "2024-05-01"}])
def test_a_window_that_the_backend_cannot_apply_vouches_for_nothing(alice, scraped, fields):
    scraped.states |= {"duckduckgo": "refuses", "startpage": "refuses"}
    assert "have no date" in notices(fast(alice, "tea", **fields))


@pytest.mark.parametrize(
    ("fields", "sent", "name"),
    [
        ({"time_range": "year"}, "m", "month"),
        ({"start_date": 900}, "m", "month"),
        ({"start_date": 10}, "w", "week"),
    ],
)
def test_a_window_that_the_backend_cannot_apply_gives_its_recent_part(alice, scraped, fields, sent, name):
    scraped.states |= {"duckduckgo": "refuses", "startpage": "refuses"}
    if days := fields.get("start_date"):
        fields = {"start_date": str((datetime.now(UTC) - timedelta(days)).date())}
    reply = alice.post("/compat/trawlia/v1/search", json={"query": "茶葉", **fields})
    assert {result["title"].split()[0] for result in reply.json()["results"]} == BOTH_SCRIPTS
    assert [each.form.get("btf") for each in scraped.searches if each.site == "yahoo"][-2:] == [sent] * 2
    assert f"asked again with time_range {name}," in notices(reply)


def test_a_window_in_the_past_that_the_backend_cannot_apply_is_empty_and_says_why(alice, scraped):
    scraped.states |= {"duckduckgo": "refuses", "startpage": "refuses"}
    body = {"query": "tea", "start_date": "2024-05-01", "end_date": "2024-05-31"}
    reply = alice.post("/compat/trawlia/v1/search", json=body)
    assert (reply.json()["results"], "found pages with no date" in notices(reply)) == ([], True)


def test_duckduckgos_own_dates_are_read_and_show_when_it_ignored_the_filter(alice, scraped):
    row = (
        '<div class="result__body"><h2>tea {0}</h2><div class="result__extras"><div class="result__extras__url">'
        '<span class="result__icon"></span>{1}</div></div><a href="https://example.com/{0}">tea</a></div>'
    )
    dates = ["2024-05-20", "2025-01-01"]
    spans = [*(f"<span>&nbsp; &nbsp; {day}T08:00:00.0000000</span>" for day in dates), ""]
    scraped.serve_only("html.duckduckgo.com", "".join(row.format(*each) for each in enumerate(spans)))
    reply = fast(alice, "tea", start_date="2024-05-01", end_date="2024-05-31", undated="drop")
    assert [result["published"] for result in reply.json()["results"]] == ["2024-05-20T08:00:00"]


def test_scraped_news_has_dates(alice, scraped):
    found = fast(alice, "tea", category="news", time_range="day").json()["results"]
    ages = [datetime.now(UTC) - datetime.fromisoformat(result["published"]) for result in found]
    assert [age < timedelta(hours=3) for age in ages] == [True, True]


def test_when_the_web_pages_are_empty_the_news_is_tried_and_the_reply_says_so(alice, scraped):
    scraped.serve_only("news.search.yahoo.com", scraped.page("yahoo", "news", "tea"))
    reply = fast(alice, "tea")
    assert (len(results(reply)), reply.json()["planned"]["category"]) == (1, "news")
    assert notices(reply).endswith("are missing: tea")


ESCAPED = "https://example.com/%B2%E8%20a%2Fb+c?q=1%262&page=%25"  # 茶 in GBK, and signs that are data.
WRAPPED = quote(ESCAPED, safe="")
BY_YAHOO = f"https://r.search.yahoo.com/_ylt=A;_ylu=B/RV=2/RE=1/RO=10/RU={WRAPPED}/RK=2/RS=C-"
TEXT = "tea in a List&lt;T&gt;"


@pytest.mark.parametrize(
    ("category", "host", "page"),
    [
        (
            "general",
            "html.duckduckgo.com",
            f'<div class="body"><h2>{TEXT}</h2><a href="//duckduckgo.com/l/?uddg={WRAPPED}&rut=1">{TEXT}</a></div>',
        ),
        (
            "general",
            "startpage.com",
            f'<div class="result css-1"><a href="{ESCAPED}"><h2>{TEXT}</h2></a><p>{TEXT}</p></div>',
        ),
        (
            "general",
            "//search.yahoo.com",
            f'<div><div class="Title"><a href="{BY_YAHOO}"><h3>{TEXT}</h3></a></div><div>{TEXT}</div></div>',
        ),
        (
            "news",
            "news.search.yahoo.com",
            f'<div id="web"><li><a></a><h4><a href="{BY_YAHOO}">{TEXT}</a></h4><p>{TEXT}</p></li></div>',
        ),
        (
            "news",
            "duckduckgo.com/news.js",
            json.dumps({"results": [{"title": TEXT, "excerpt": f"<b>{TEXT}</b>", "url": ESCAPED}]}),
        ),
    ],
    ids=["duckduckgo", "startpage", "yahoo", "yahoo news", "duckduckgo news"],
)
def test_a_scraped_address_and_text_arrive_as_the_engine_gave_them(alice, scraped, category, host, page):
    scraped.serve_only(host, page)
    reply = alice.search("tea", category=category, search_depth="fast")
    assert results(reply) == [(ESCAPED, "tea in a List<T>", "tea in a List<T>")]


def test_a_duckduckgo_page_without_its_token_is_a_block(alice, scraped):
    scraped.serve_only("duckduckgo.com", "<p>Are you a robot?")
    assert ["duckduckgo", "blocked"] in alice.search("tea", category="news").json()["unresponsive_engines"]
