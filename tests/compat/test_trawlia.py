import pytest

from billing.models import RequestLog
from tests.compat.tea import FACT, QUERY

SEARCH, EXTRACT = "/compat/trawlia/v1/search", "/compat/trawlia/v1/extract"


def test_a_field_that_only_kaiwu_has_is_refused_by_name(alice):
    reply = alice.post(SEARCH, json={"query": QUERY, "lang": "en"})
    assert (reply.status_code, reply.json()["error"]) == (400, "invalid_request")
    assert reply.json()["unsupported_parameters"] == ["lang"]


def test_a_date_filter_drops_the_undated_unless_the_engine_applied_it(alice, page, site):
    def found(**dates):
        reply = alice.post(SEARCH, json={"query": QUERY, **dates}).json()
        return [result["url"] for result in reply["results"]]

    assert found(start_date="2020-01-01") == [page]
    assert found(time_range="m") == [page, site.url("/gone")]


@pytest.mark.parametrize(("field", "price"), [("include_answer", 3), ("include_images", 2)])
def test_an_answer_or_images_imply_advanced(alice, page, site, field, price):
    reply = alice.post(SEARCH, json={"query": QUERY, "search_depth": "fast", field: True}).json()
    assert {r["url"]: r["fetched"] for r in reply["results"]} == {page: True, site.url("/gone"): False}
    assert reply["images"] == ([site.url("/garden.jpg")] if field == "include_images" else [])
    assert (alice.spent, "usage" in reply) == (price, False)


def test_usage_is_rounded_up_and_zero_results_are_none(alice, page):
    body = {"query": QUERY, "search_depth": "fast", "include_usage": True, "max_results": 0}
    reply = alice.post(SEARCH, json=body).json()
    assert (reply["usage"], reply["results"], alice.spent) == ({"credits": 1}, [], 0.5)


def test_extract_names_what_failed(alice, page):
    reply = alice.post(EXTRACT, json={"urls": [page, f"{page}/gone"], "include_usage": True}).json()
    assert FACT in reply["results"][0]["content"]
    assert (reply["failed"], reply["usage"]) == (
        [{"url": f"{page}/gone", "error": "HTTP 404"}],
        {"credits": 1},
    )


def test_reading_nothing_is_a_free_502_and_its_retry_is_a_new_call(alice, site):
    def attempt():
        return alice.post(EXTRACT, json={"urls": site.url("/a,b.tw")}, headers={"Idempotency-Key": "once"})

    reply = attempt()
    assert (reply.status_code, len(reply.json()["failed"]), alice.spent) == (502, 1, 0)
    assert RequestLog.objects.get(request_id=reply.json()["request_id"]).status == 502
    site.page("/a,b.tw", FACT, content_type="text/plain")
    assert (attempt().status_code, alice.spent) == (200, 1)


def test_no_usable_url_is_a_400(alice):
    assert alice.post(EXTRACT, json={"urls": ["not an address"]}).status_code == 400


def test_health_needs_no_key_and_says_what_is_configured(kaiwu, settings, tmp_path):
    settings.KAIWU_CHROMIUM = str(tmp_path / "absent")
    assert kaiwu.anonymous.get("/compat/trawlia/health").json() == {"ok": True, "ai": False, "render": False}
