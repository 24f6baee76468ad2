"""A failure's own explanation reaches the log and the doctor, without a key or what the caller asked."""

import json

import pytest
from aiohttp import web

from retrieval.models.service import Service
from tests.kaiwu.test_doctor import diagnosis
from tests.search.answers.test_answers import ask
from tests.support.process import free_port

KEY = "0123456789abcdef"
SERVICES = {
    "KAIWU_LLM": "/chat/completions",
    "KAIWU_RERANK": "",
    "KAIWU_EMBEDDING": "",
    "KAIWU_MODERATION": "",
}
COMPLAINT = f"Account in arrears. Key {KEY}, or sk-01***ef"


@pytest.mark.parametrize(
    "body",
    [
        json.dumps({"error": {"message": COMPLAINT, "type": "Arrearage"}}),
        json.dumps([{"error": {"message": COMPLAINT}}]),
        json.dumps({"detail": [{"msg": COMPLAINT, "input": "private"}]}),
        f"<html><h1>{COMPLAINT}</h1>\n</html>",
    ],
    ids=["object", "list", "fastapi", "html"],
)
def test_the_doctor_gives_each_services_explanation_and_no_key(database, settings, site, caplog, body):
    for setting, path in SERVICES.items():
        setattr(settings, setting, Service(site.url("/v1"), "model", KEY))
        site.page(f"/v1{path}", body, status=402)
    report, _broken = diagnosis()
    assert report.count("HTTP 402: Account in arrears. Key …, or …\n") == len(SERVICES)
    assert (KEY in caplog.text, "private" in report) == (False, False)


@pytest.mark.parametrize("is_escaped", [False, True])
@pytest.mark.parametrize("setting", ["KAIWU_LLM", "KAIWU_RERANK"])
def test_the_log_has_the_explanation_but_not_the_query_that_it_quotes(
    alice, mountain, settings, site, caplog, setting, is_escaped
):
    async def echo(request):
        body = await request.json()
        quoted = body.get("query") or body["messages"][1]["content"]
        return web.json_response(
            {"error": f"Cannot parse {json.dumps(quoted, ensure_ascii=is_escaped)}"}, status=500
        )

    site.route(f"/v1{SERVICES[setting]}", echo)
    setattr(settings, setting, Service(site.url("/v1"), "model", KEY))
    assert ask(alice).status_code == 200
    assert "HTTP 500: Cannot parse" in caplog.text
    assert ("玉山" in caplog.text, "u7389" in caplog.text) == (False, False)


@pytest.mark.parametrize("setting", ["KAIWU_LLM", "KAIWU_EMBEDDING"])
def test_a_server_that_is_down_is_told_from_one_that_refuses(database, settings, setting):
    setattr(settings, setting, Service(f"http://me:hunter2@127.0.0.1:{free_port()}/v1", "model"))
    report, _broken = diagnosis()
    assert ("Connect" in report, "hunter2" in report) == (True, False), report
