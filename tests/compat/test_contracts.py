"""SearchPipe's and Trawlia's own descriptions drive these."""

import pytest
import schemathesis
import yaml
from hypothesis import HealthCheck, given, settings
from schemathesis.specs.openapi import checks

from extraction.failures import PageFailure
from extraction.pages import read_page
from tests.compat.tea import QUERY
from tests.support.data import SHARED, needs_shared

pytestmark = needs_shared

FILES = {"searchpipe": "searchpipe.openapi.yaml", "trawlia": "trawlia.openapi.json"}
RICH = {"query": QUERY, "include_answer": True, "include_raw_content": True, "include_images": True}


def described(name):
    spec = yaml.safe_load((SHARED / "specs" / FILES[name]).read_text())
    spec.pop("servers", None)
    # What the specs' prose promises and their lists of replies omit: a missing model or browser, and streams.
    for replies in (path["post"]["responses"] for path in spec["paths"].values() if "post" in path):
        replies.setdefault("503", {"description": "Not configured."})
        if name == "searchpipe":
            replies["200"]["content"]["text/event-stream"] = {}
    return schemathesis.openapi.from_dict(spec)


def is_staged(reply):
    """Two 5xx replies are arranged here: a part that the server was not given, and pages that all fail."""
    if reply.status_code == 502:
        return bool(reply.json().get("failed"))
    return reply.status_code == 503 and "KAIWU_" in reply.text


@pytest.mark.end_to_end
@pytest.mark.parametrize("name", FILES)
def test_schemathesis_finds_no_reply_that_breaks_the_spec(kaiwu, engine, page, monkeypatch, name):
    async def read_ours_instead(url, **options):
        if "://" not in url:
            raise PageFailure("forbidden_url")
        return await read_page(page if len(url) % 3 else f"{page}/gone", **options | {"render": False})

    monkeypatch.setattr(
        "extraction.operation.read_page", read_ours_instead
    )  # Generated URLs name real hosts.
    results = engine.results
    engine.results = lambda asked: [{**row, "title": asked["q"]} for row in results]
    alice, statuses = kaiwu.customer(credits=10**6, rate=10**6), set()
    auth = {"Authorization": f"Bearer {alice.secret}"}
    # A schema cannot say which languages exist, so a refusal may be right.
    excluded = [checks.positive_data_acceptance]
    for operation in (found.ok() for found in described(name).get_all_operations()):
        for mode in schemathesis.GenerationMode if operation.body else [schemathesis.GenerationMode.POSITIVE]:

            @given(
                operation.as_strategy(generation_mode=mode, **({"headers": auth} if operation.body else {}))
            )
            @settings(
                derandomize=True, max_examples=40, deadline=None, suppress_health_check=list(HealthCheck)
            )
            def check(case):
                reply = case.call(f"{kaiwu.url}/compat/{name}")
                spared = [schemathesis.checks.not_a_server_error] if is_staged(reply) else []
                case.validate_response(reply, excluded_checks=[*excluded, *spared])
                statuses.add(reply.status_code)

            check()
    assert {200, 422 if name == "searchpipe" else 400} <= statuses


@pytest.mark.parametrize(
    ("name", "path", "body"),
    [
        ("searchpipe", "/search", RICH),
        ("searchpipe", "/v1/search", {"query": QUERY, "include_images": True}),
        ("trawlia", "/v1/search", RICH | {"include_favicon": True, "include_usage": True}),
        ("trawlia", "/v1/search", {"query": QUERY}),
    ],
)
def test_full_replies_keep_to_the_spec(kaiwu, alice, page, name, path, body):
    case = described(name)[path]["POST"].Case(body=body, headers={"X-API-Key": alice.secret})
    assert len(case.call_and_validate(f"{kaiwu.url}/compat/{name}").json()["results"]) == 2
