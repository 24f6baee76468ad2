import logging
import re
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from urllib.parse import parse_qs, urlsplit

import pytest
from django.utils import timezone

from accounts import teams
from accounts.models import ApiKey
from accounts.oauth import clients, server, tokens
from accounts.oauth.models import OAuthClient, OAuthToken
from billing.models import RequestLog
from core.logs import TextFormatter
from mcp.oauth import endpoints
from tests.dashboard.test_routes import send
from tests.support.browser import PASSWORD, Visitor, pages  # noqa: F401
from tests.support.oauth import CALLBACK, Application
from tests.support.teams import founder, joined, team  # noqa: F401

pytestmark = pytest.mark.usefixtures("pages")


@pytest.fixture
def http(kaiwu, settings):
    settings.KAIWU_PUBLIC_URL = kaiwu.url
    return kaiwu.anonymous


@pytest.fixture
def app(http):
    return Application(http)


@pytest.fixture
def member():
    return founder()


def error_of(reply):
    return reply.status_code, reply.json().get("error")


def age(member, **time):
    """Make the member's tokens older."""
    for token in OAuthToken.objects.filter(key__created_by=member.user):
        token.expires_at -= timedelta(**time)
        token.used_at = token.used_at and token.used_at - timedelta(**time)
        token.save()


def test_a_refusal_leads_to_both_discovery_documents(http, kaiwu):
    refusal = http.post("/mcp/connect", json={"jsonrpc": "2.0", "id": 1, "method": "initialize"})
    assert (refusal.status_code, "error=" in refusal.headers["WWW-Authenticate"]) == (401, False)
    address = refusal.headers["WWW-Authenticate"].partition('resource_metadata="')[2].rstrip('"')
    resource = http.get(address, headers={"Accept": "text/html, */*"}).json()
    assert (resource["resource"], resource["authorization_servers"]) == (
        f"{kaiwu.url}/mcp/connect",
        [kaiwu.url],
    )
    described = http.get("/.well-known/oauth-authorization-server").json()
    assert (described["issuer"], described["code_challenge_methods_supported"]) == (kaiwu.url, ["S256"])
    assert http.get(resource["resource_documentation"]).status_code == 200
    assert http.options("/mcp/connect").status_code == 204


def test_a_token_is_limited_billed_and_logged_as_its_key(app, member, page):
    answer = app.ask(member, scopes=["search"], monthly_cap=1, collections="HR")
    assert (answer["state"], answer["iss"]) == ("s 1&", str(app.http.base_url))
    issued = app.exchange(answer["code"])
    assert (issued.headers["Cache-Control"], issued.json()["scope"]) == ("no-store", "search")

    def call(name, **arguments):
        return app.send(issued.json()["access_token"], "tools/call", name=name, arguments=arguments).text

    found = [call("kaiwu_search", query="高山茶", search_depth="fast") for _ in range(3)]
    assert ["海拔一千公尺" in each for each in found] == [True, True, False]
    assert "key_cap_reached" in found[2]
    assert "insufficient_scope" in call("kaiwu_extract", urls=[page])
    key = member.user.keys.get()
    assert (key.name, key.collections, key.usage.used) == ("Chat (chat.example)", {"hr"}, 1000)
    assert {row.endpoint for row in RequestLog.objects.filter(key=key)} == {"/mcp/connect"}


def test_each_secret_works_only_in_its_own_place(app, member, alice):
    code = app.ask(member)["code"]
    issued = app.exchange(code).json()
    for wrong in code, issued["refresh_token"], alice.secret, "é":
        refusal = app.http.post("/mcp/connect", headers={"Authorization": f"Bearer {wrong}".encode()})
        assert 'error="invalid_token"' in refusal.headers["WWW-Authenticate"]
    assert error_of(app.refresh(issued["access_token"])) == (400, "invalid_grant")
    bearer = {"Authorization": f"Bearer {issued['access_token']}"}
    assert app.http.get("/v1/credits", headers=bearer).status_code == 401
    assert app.http.post(f"/mcp/connect?apiKey={issued['access_token']}").status_code == 401


def test_no_secret_is_stored_exported_or_logged(http, member):
    app = Application(http, token_endpoint_auth_method="client_secret_post")
    code = app.ask(member)["code"]
    issued = app.exchange(code).json()
    app.send(issued["access_token"])
    member.open("/accounts/reauthenticate/").submit(password=PASSWORD)
    exported = send(member, "POST", "/dashboard/account/export").whole
    assert CALLBACK in exported
    stored = str([list(model.objects.values()) for model in (OAuthClient, OAuthToken, ApiKey, RequestLog)])
    for secret in code, issued["access_token"], issued["refresh_token"], app.identity["client_secret"]:
        line = TextFormatter().format(logging.makeLogRecord({"name": "any", "msg": secret}))
        assert secret[-20:] not in stored + exported + line


@pytest.mark.parametrize(
    ("changed", "error", "has_way_back"),
    [
        ({"code_challenge": "", "code_challenge_method": ""}, "invalid_request", True),
        ({"code_challenge_method": "plain"}, "invalid_request", True),
        ({"code_challenge_method": ""}, "invalid_request", True),
        ({"resource": "https://other.example/mcp"}, "invalid_target", True),
        ({"response_type": "token"}, "unsupported_response_type", True),
        ({"redirect_uri": f"{CALLBACK}/more"}, "invalid_request", False),
        ({"redirect_uri": "https://chat.example:8443/callback"}, "invalid_request", False),
        ({"client_id": "nobody\0"}, "invalid_client", False),
    ],
)
def test_a_bad_request_for_consent_makes_nothing_and_redirects_nowhere(
    app, member, changed, error, has_way_back
):
    assert app.ask(member, app.consent_url(**changed)) is None
    assert (member.status, error in member.text, member.user.keys.count()) == (400, True, 0)
    assert bool(member.page.xpath(f"//a[starts-with(@href, '{CALLBACK}?error={error}')]")) == has_way_back


@pytest.mark.parametrize(
    ("changed", "added", "reason"),
    [
        ({"client_id": "nobody"}, "", "尚未在這台伺服器註冊"),
        ({"resource": "https://other.example/mcp"}, "", "/mcp/connect。"),
        ({"response_type": "token"}, "", "response_type 必須是 code"),
        ({"response_type": ""}, "", "缺少 response_type"),
        ({"redirect_uri": f"{CALLBACK}/more"}, "", "redirect_uri 不是"),
        ({"code_challenge": ""}, "", "必須使用 PKCE"),
        ({"code_challenge_method": "plain"}, "", "必須使用 PKCE"),
        ({}, "&state=again", "state 出現了不只一次"),
    ],
)
def test_a_refusal_is_explained_in_the_members_language(app, member, changed, added, reason):
    member.client.defaults["HTTP_ACCEPT_LANGUAGE"] = "zh-TW"
    said = member.open(app.consent_url(**changed) + added).page.xpath("string(//main)")
    assert reason in said
    assert not re.search(r"[A-Za-z]+ [A-Za-z]+ [A-Za-z]+", said)


def test_a_refusal_goes_back_to_the_client_in_ascii_whatever_the_members_language(app, member):
    member.client.defaults["HTTP_ACCEPT_LANGUAGE"] = "zh-TW"
    [link] = member.open(app.consent_url(resource="https://other.example")).page.xpath("//main//a/@href")
    sent = parse_qs(urlsplit(link).query)
    assert (member.page.get("lang"), sent["error"]) == ("zh-hant", ["invalid_target"])
    assert sent["error_description"] == [f"The only resource here is {app.resource}."]


def test_consent_needs_a_signed_in_members_own_form(app, member):
    assert Visitor().open(app.consent_url()).path == "/accounts/login/"
    assert member.client.post(app.consent_url(), {"scopes": "search"}).status_code == 403
    assert app.ask(member, org=founder().organisation.pk) is None
    assert app.ask(member, deny="1")["error"] == "access_denied"
    assert member.open(app.consent_url()).reply["X-Frame-Options"] == "DENY"
    assert not member.user.keys.exists()


def test_the_page_offers_what_was_asked_and_never_ticks_private_documents(app, member):
    def boxes(scope):
        member.open(app.consent_url(scope=scope))
        return {box.get("value"): box.checked for box in member.page.xpath("//input[@name='scopes']")}

    assert boxes("search knowledge:read offline_access") == {"search": True, "knowledge:read": False}
    assert len(boxes("claudeai")) == len(boxes("")) == 6


def test_a_member_gives_no_more_than_they_have(app, team):  # noqa: F811
    teams.set_collections(team.owner.membership, team.member.membership.pk, frozenset({"hr"}))
    assert app.ask(team.member, scopes=["knowledge:write"]) is None
    assert app.ask(team.member, collections="sales") is None
    assert app.ask(team.member)
    assert team.member.user.keys.get().collections == {"hr"}


@pytest.mark.parametrize(
    ("changed", "error"),
    [
        ({"code_verifier": "x" * 43}, "invalid_grant"),
        ({"code_verifier": ""}, "invalid_request"),
        ({"redirect_uri": "https://chat.example/other"}, "invalid_grant"),
        ({"resource": "https://other.example/mcp"}, "invalid_target"),
    ],
)
def test_a_code_is_exchanged_only_as_it_was_asked_for(app, member, changed, error):
    code = app.ask(member)["code"]
    assert error_of(app.exchange(code, **changed)) == (400, error)
    assert app.exchange(code).status_code == 200


def test_another_client_can_use_neither_code_nor_token(app, member):
    other, code = Application(app.http), app.ask(member)["code"]
    assert error_of(other.exchange(code, code_verifier=app.verifier)) == (400, "invalid_grant")
    issued = app.exchange(code).json()
    assert error_of(other.refresh(issued["refresh_token"])) == (400, "invalid_grant")
    app.http.post("/mcp/oauth/revoke", data=other.identity | {"token": issued["access_token"]})
    assert app.works(issued["access_token"])


def test_a_code_used_twice_ends_the_connection(app, member):
    code = app.ask(member)["code"]
    issued = app.exchange(code).json()
    assert error_of(app.exchange(code)) == (400, "invalid_grant")
    assert not app.works(issued["access_token"])


def test_refreshing_rotates_and_a_late_reuse_ends_the_connection(app, member):
    first = app.connect(member)
    age(member, minutes=61)
    assert not app.works(first["access_token"])
    second = app.refresh(first["refresh_token"], scope="search extract").json()
    assert (second["scope"], app.works(second["access_token"])) == ("search", True)
    age(member, minutes=3)
    assert error_of(app.refresh(first["refresh_token"])) == (400, "invalid_grant")
    assert not app.works(second["access_token"])
    assert error_of(app.refresh(second["refresh_token"])) == (400, "invalid_grant")


def test_refreshes_that_race_all_succeed_up_to_a_bound(app, member, monkeypatch):
    monkeypatch.setattr(server, "MOST_ACCESS_TOKENS", 5)
    first = app.connect(member)
    with ThreadPoolExecutor(4) as pool:
        issued = [reply.json() for reply in pool.map(app.refresh, [first["refresh_token"]] * 4)]
    assert app.refresh(issued[0]["refresh_token"]).status_code == 429
    assert all(app.works(each["access_token"]) for each in issued)


@pytest.mark.parametrize("ending", ["keys page", "client", "removal", "leaving", "account", "organisation"])
def test_both_tokens_die_with_the_connection(app, team, ending):  # noqa: F811
    issued = app.connect(team.member)
    assert app.works(issued["access_token"])
    {
        "keys page": team.owner.revoke_key,
        "client": lambda: app.http.post(
            "/mcp/oauth/revoke", data=app.identity | {"token": issued["refresh_token"]}
        ),
        "removal": lambda: team.owner.post(team.url(f"members/{team.member.membership.pk}/remove")),
        "leaving": lambda: team.member.post(team.url("leave")),
        "account": lambda: team.member.open("/dashboard/account/delete").submit(password=PASSWORD),
        "organisation": lambda: team.owner.post(team.url("delete"), name=team.organisation.name),
    }[ending]()
    assert not app.works(issued["access_token"])
    assert error_of(app.refresh(issued["refresh_token"])) == (400, "invalid_grant")
    is_stored = OAuthToken.objects.filter(key__client__uid=app.identity["client_id"]).exists()
    assert is_stored == (ending not in ("account", "organisation"))


def test_a_connection_cannot_be_rotated_into_a_key(app, member):
    app.connect(member)
    assert member.post(f"/dashboard/keys/{member.user.keys.get().pk}/rotate", hours=0).status == 404


def test_an_abandoned_or_idle_connection_lapses(app, member):
    code, issued = app.ask(member)["code"], app.connect(member)
    age(member, minutes=6)
    assert error_of(app.exchange(code)) == (400, "invalid_grant")
    tokens.prune()
    assert [bool(key.revoked_at) for key in member.user.keys.order_by("pk")] == [True, False]
    age(member, days=30)
    assert error_of(app.refresh(issued["refresh_token"])) == (400, "invalid_grant")
    tokens.prune()
    assert member.user.keys.filter(revoked_at__lte=timezone.now(), tokens=None).count() == 2


def test_a_client_with_a_secret_must_show_it(http, member):
    app = Application(http, token_endpoint_auth_method="client_secret_basic")
    code, secret = app.ask(member)["code"], app.identity.pop("client_secret")
    for wrong in {}, {"client_secret": "guess"}, {"client_id": "forgotten"}:
        assert error_of(app.exchange(code, **wrong)) == (401, "invalid_client")
    http.headers["Authorization"] = (
        "Basic " + b64encode(f"{app.identity['client_id']}:{secret}".encode()).decode()
    )
    assert app.exchange(code).status_code == 200


def test_a_local_program_may_listen_on_any_port(http, member):
    app = Application(http, redirect_uris=["editor://auth/back", "http://localhost/back"])
    assert app.registration.json()["redirect_uris"] == ["http://localhost/back"]
    assert (
        "a program on your own computer"
        in member.open(app.consent_url(redirect_uri="http://localhost:5173/back")).text
    )
    for wrong in "http://localhost:1@evil.example/back", "http://localhost:1.evil.example/back":
        assert member.open(app.consent_url(redirect_uri=wrong)).status == 400


@pytest.mark.parametrize(
    "uris",
    [
        [],
        ["http://chat.example/back"],
        ["http://localhost.evil.example/"],
        ["javascript://chat.example/%0aalert(1)"],
        ["https://chat.example@evil.example/"],
        ["https://evil.example\\.chat.example/"],
        ["https://chat.example/#part"],
        ["https://chat.example/\r\nSet-Cookie:a"],
        [f"https://chat.example/{'a' * 500}"],
        [CALLBACK] * 11,
        CALLBACK,
        [5],
    ],
)
def test_an_unsafe_redirect_is_not_registered(http, uris):
    status, error = error_of(Application(http, redirect_uris=uris).registration)
    assert (status, error in ("invalid_redirect_uri", "invalid_client_metadata")) == (400, True)


@pytest.mark.parametrize("path", ["register", "token", "revoke"])
def test_a_malformed_body_is_refused_in_oauths_words(http, path):
    bodies = [
        b"",
        b"[]",
        b"\xff\0",
        b'{"client_name": "\\ud800"}',
        b"a=1&" * 2000,
        b"x" * 20_000,
        b"grant_type=%22%C3%A9",
    ]
    for body in bodies:
        reply = http.post(f"/mcp/oauth/{path}", content=body, headers={"Accept-Language": "zh-TW"})
        assert reply.status_code in (400, 401), body
        assert (reply.json().keys() <= {"error", "error_description"}, str(reply.json()).isascii()) == (
            True,
            True,
        )


def test_registration_is_rate_limited_and_keeps_few_unconnected_clients(app, member, monkeypatch):
    monkeypatch.setattr(endpoints, "REGISTRATIONS_AN_HOUR", 5)
    monkeypatch.setattr(clients, "MOST_UNCONNECTED", 2)
    issued = app.connect(member)
    statuses = [Application(app.http).registration.status_code for _ in range(12)]
    assert (statuses[:4], 429 in statuses) == ([201] * 4, True)
    assert OAuthClient.objects.filter(keys=None).count() == 2
    assert app.refresh(issued["refresh_token"]).status_code == 200


def test_an_applications_name_stays_one_line_of_text(http, member):
    app = Application(http, client_name="<b>Chat</b>\n\u202e\0" + "很" * 200)
    assert f"Connect “<b>Chat</b> {'很' * 88}” to" in member.open(app.consent_url()).text


def test_oauth_over_plain_http_is_refused_with_the_remedy(app, member, settings):
    settings.KAIWU_PUBLIC_URL = "http://kaiwu.lan"
    assert error_of(Application(app.http).registration) == (400, "insecure_transport")
    assert "OAuth needs HTTPS" in member.open(app.consent_url()).text
