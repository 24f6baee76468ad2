from urllib.parse import quote

import pytest

from tests.compat.tea import FACT, PUBLISHED, QUERY
from tests.support.engines import hit

BASE = "/compat/searxng"


def ask(customer, **parameters):
    return customer.get(f"{BASE}/search", params={"q": QUERY, "format": "json", **parameters})


def test_every_way_that_applications_call_gets_the_same_results(kaiwu, alice, page):
    anyone, asked = kaiwu.anonymous, {"q": QUERY, "format": "json"}
    replies = [
        ask(alice, language="auto", time_range="", safesearch=1, pageno=1, theme="simple", engines="kaiwu"),
        ask(alice, language="all", time_range="all", categories="general,science"),
        alice.post(f"{BASE}/search", data=asked),
        alice.get(BASE, params=asked),
        anyone.post(f"{BASE}/{alice.secret}/search", params=asked | {"pageno": 1, "safesearch": 0}),
        anyone.get(f"{BASE}/{alice.secret}/search", params=asked, headers={"Accept": "text/html"}),
        anyone.get(f"{BASE}/{alice.secret}/", params=asked),
        anyone.get(f"{BASE}/search", params=asked, auth=("anyone", alice.secret)),
        anyone.get(f"{BASE}/search", params=asked, auth=(alice.secret, "")),
    ]
    for reply in replies:
        first = reply.json()["results"][0]
        assert (first["url"], first["content"], first["publishedDate"][:10]) == (page, FACT, PUBLISHED)


@pytest.mark.parametrize("parameters", [{"pageno": 2}, {"categories": "videos"}])
def test_a_later_page_or_a_kind_that_kaiwu_lacks_is_empty_and_free(alice, engine, page, parameters):
    assert (ask(alice, **parameters).json()["results"], alice.spent, engine.requests) == ([], 0, [])


def test_choices_reach_the_engine(alice, engine, page):
    ask(alice, categories="news", language="en-US", time_range="month", safesearch=2)
    wanted = {"categories": "news", "language": "en-US", "time_range": "month", "safesearch": "2"}
    assert any(wanted.items() <= request.query.items() for request in engine.requests)


def test_images_have_their_source(alice, page, site):
    assert [row["img_src"] for row in ask(alice, categories="images").json()["results"]] == [
        site.url("/garden.jpg")
    ]


def test_images_come_with_no_word_that_nothing_was_found(alice, engine):
    picture = hit("https://a.example/", QUERY) | {"img_src": "https://a.example/tea.jpg"}
    engine.results = lambda asked: [picture] * (asked["categories"] == "images")
    reply = ask(alice, categories="images").json()
    assert (len(reply["results"]), "notices" in reply) == (1, False)


@pytest.mark.parametrize(
    "parameters", [{"q": ""}, {"q": "\0"}, {"format": "rss"}, {"pageno": "x"}, {"safesearch": 3}]
)
def test_a_bad_parameter_is_named(alice, parameters):
    reply = ask(alice, **parameters)
    assert (reply.status_code, reply.json()["error"].partition(":")[0]) == (400, *parameters)


def test_a_query_in_another_encoding_is_refused_free(alice, engine, page):
    asked = f"q={quote('烏龍茶', encoding='big5')}"
    replies = [
        alice.get(f"{BASE}/search?{asked}"),
        alice.post(f"{BASE}/search", content=asked),
        alice.post(f"{BASE}/search", content="q=烏龍茶".encode("big5")),
    ]
    assert {reply.json().get("error") for reply in replies} == {"q: must be sent as UTF-8."}
    assert (alice.spent, engine.requests) == (0, [])
    assert ask(alice, q=f"{QUERY} \ufffd").status_code == 200


@pytest.mark.parametrize("header", [b"Basic !", b"Basic a", b"Basic /w==", b"Basic \xff"])
def test_broken_basic_auth_is_a_401(kaiwu, header):
    assert kaiwu.anonymous.get(f"{BASE}/config", headers={"Authorization": header}).status_code == 401


def test_config_lists_an_engine_as_cherry_studio_needs(kaiwu, alice):
    [engine] = kaiwu.anonymous.get(f"{BASE}/{alice.secret}/config").json()["engines"]
    assert engine["enabled"]
    assert {"general", "web"} <= set(engine["categories"])


@pytest.mark.parametrize(("path", "hint"), [("serach", "searxng/search"), ("kw_abc/serach", "/search")])
def test_a_mistyped_path_gets_a_hint(kaiwu, path, hint):
    reply = kaiwu.anonymous.get(f"{BASE}/{path}")
    assert (reply.status_code, hint in reply.json()["hint"]) == (404, True)
