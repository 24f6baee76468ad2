import pytest
from django.utils import timezone

from accounts.keys import issue_key
from tests.compat.tea import PUBLISHED, QUERY
from tests.support.engines import hit

SEARCH = "/compat/tavily/search"


def test_the_key_may_be_in_the_body_and_a_retry_is_replayed(kaiwu, alice, page):
    body, headers = {"query": QUERY}, {"Idempotency-Key": "once"}
    first = kaiwu.anonymous.post(SEARCH, json=body | {"api_key": alice.secret}, headers=headers)
    assert (first.status_code, "warnings" in first.json()) == (200, False)
    assert alice.post(SEARCH, json=body, headers=headers).content == first.content


@pytest.mark.parametrize("content", [b"", b"[]", b"{", b'{"api_key": 5}', b'{"api_key": "\\ud800"}'])
def test_a_body_with_no_usable_key_is_a_401(kaiwu, content):
    reply = kaiwu.anonymous.post(SEARCH, content=content)
    assert (reply.status_code, reply.json()["detail"]["error"]) == (401, reply.json()["error"])


@pytest.mark.parametrize(
    ("fields", "is_found"),
    [
        ({"topic": "general", "days": 7}, True),
        ({"topic": "news", "days": 7}, False),
        ({"topic": "news", "days": 30}, True),
        ({"topic": "news", "days": 7, "time_range": "year"}, True),
        ({"include_domains": []}, True),
        ({"include_domains": ["tea.example"]}, False),
        ({"include_domains": ["tea.example"], "include_domains_mode": "prefer"}, True),
    ],
)
def test_only_a_filter_that_is_meant_hides_a_page(alice, page, fields, is_found):
    results = alice.post(SEARCH, json={"query": QUERY, **fields}).json()["results"]
    assert (page in [result["url"] for result in results]) == is_found


@pytest.mark.parametrize(
    ("fields", "dates"),
    [
        ({}, [PUBLISHED, "absent"]),
        ({"include_published_date": False}, ["absent", "absent"]),
        ({"include_published_date": True}, [PUBLISHED, None]),
        ({"include_published_date": False, "topic": "news"}, [PUBLISHED, None]),
        ({"filter_by_published_date": False, "time_range": "year"}, [PUBLISHED, "absent"]),
        ({"filter_by_published_date": True, "time_range": "year"}, [PUBLISHED]),
        ({"filter_by_published_date": True, "time_range": "week"}, []),
        ({"filter_by_published_date": True, "include_published_date": False}, [PUBLISHED]),
    ],
)
def test_published_dates_are_shown_and_required_as_asked(alice, page, fields, dates):
    reply = alice.post(SEARCH, json={"query": QUERY, **fields}).json()
    shown = [result.get("published_date", "absent") for result in reply["results"]]
    assert [date and date[:10] for date in shown] == dates
    assert "warnings" not in reply


@pytest.mark.parametrize("window", [{}, {"time_range": "week"}])
def test_undated_results_do_not_take_the_places_of_dated_ones(alice, engine, window):
    undated = [hit(f"https://{name}.example/", f"oolong tea {name}", f"{name} oolong tea") for name in "abc"]
    engine.results = [*undated, hit("https://dated.example/", "Tea", "On oolong", published=timezone.now())]
    body = {"query": QUERY, "max_results": 1, "filter_by_published_date": True, **window}
    assert [result["url"] for result in alice.post(SEARCH, json=body).json()["results"]] == [
        "https://dated.example/"
    ]


def test_no_answer_is_made_from_results_that_are_dropped_as_undated(alice, engine):
    engine.results = [hit("https://a.example/", "Oolong tea", "Oolong tea is partly oxidised.")]
    body = {"query": QUERY, "time_range": "week", "filter_by_published_date": True, "include_answer": True}
    reply = alice.post(SEARCH, json=body).json()
    assert (reply["results"], reply["answer"]) == ([], None)
    assert "found pages with no date" in reply["notices"][0]


@pytest.mark.parametrize("path", ["search", "extract", "map", "crawl"])
@pytest.mark.parametrize(
    ("limits", "code"), [({"credits": 0}, "insufficient_credits"), ({"monthly_cap": 0}, "key_cap_reached")]
)
def test_a_spent_plan_or_key_is_a_432(kaiwu, page, path, limits, code):
    body = {"query": QUERY, "urls": [page], "url": page}
    reply = kaiwu.customer(**limits).post(f"/compat/tavily/{path}", json=body)
    assert (reply.status_code, reply.json()["code"]) == (432, code)


def test_calling_too_fast_is_a_429(kaiwu, page):
    hasty = kaiwu.customer(rate=1)
    assert 429 in [hasty.post(SEARCH, json={"query": QUERY}).status_code for _ in range(3)]


def test_a_preferred_site_is_asked_for_and_comes_first_if_relevant_but_hides_nothing(alice, engine):
    others = [hit(f"https://{name}.example/", f"oolong tea {name}", f"{name} oolong tea") for name in "abc"]
    preferred = [
        hit("https://tea.example/jobs", "Vacancies", "We are hiring drivers."),
        hit("https://tea.example/oolong", "oolong tea shop", "our oolong tea"),
    ]
    engine.results = lambda asked: preferred if "site:tea.example" in asked["q"] else others
    body = {"query": "oolong tea", "include_domains": ["tea.example"], "include_domains_mode": "prefer"}
    reply = alice.post(SEARCH, json=body | {"search_depth": "fast"}).json()
    assert [result["url"] for result in reply["results"][:4]] == [
        row["url"] for row in (preferred[1], *others)
    ]
    assert "warnings" not in reply


def test_extract_has_arrays_even_when_nothing_is_read(alice, site):
    reply = alice.post("/compat/tavily/extract", json={"urls": site.url("/gone"), "timeout": 10**400}).json()
    assert (reply["results"], reply["failed_results"]) == (
        [],
        [{"url": site.url("/gone"), "error": "HTTP 404"}],
    )


def test_usage_tells_the_key_from_the_account(kaiwu, page):
    alice = kaiwu.customer(credits=50, monthly_cap=10)
    alice.extract(page)
    _key, other = issue_key(alice.organisation, alice.user, "other")
    kaiwu.anonymous.post("/v1/extract", json={"url": page}, headers={"X-API-Key": other})
    assert alice.get("/compat/tavily/usage").json() == {
        "key": {"usage": 1, "limit": 10},
        "account": {"plan_usage": 2, "plan_limit": 50},
    }
