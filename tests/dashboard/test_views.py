from concurrent.futures import ThreadPoolExecutor
from copy import copy
from datetime import UTC, datetime, time, timedelta

import pytest
import time_machine
from django.db import connection
from django.utils import timezone

from accounts.keys import authenticate
from accounts.organisations import organisation_of
from billing.ledger import balance_of
from core.errors import ApiError
from tests.support.browser import Visitor

pytestmark = pytest.mark.usefixtures("pages")


@pytest.fixture
def alice():
    return Visitor.signed_in()


@pytest.mark.parametrize("path", ["/", "/dashboard", "/dashboard/"])
def test_the_keys_page_is_for_those_signed_in(alice, path):
    assert "Make your first key" in alice.open(path).text
    assert (outsider := Visitor().open(path)).status == 200
    assert "Make your first key" not in outsider.text


def test_the_page_shows_the_balance(alice):
    balance = balance_of(organisation_of(alice.user).pk)
    shown = [figure.text for figure in alice.open("/dashboard").page.iter("dd")]
    monthly = f"{balance.monthly_credits:,}"
    assert shown == [monthly, "0", monthly, f"{balance.resets_at:%Y-%m-%d}"]


def test_a_key_reaches_no_private_documents_unless_asked(alice):
    caller = authenticate(alice.make_key().secret)
    assert (caller.scopes, caller.monthly_cap) == ({"search", "extract", "crawl", "papers"}, None)


def test_a_key_has_the_scopes_cap_and_last_day_that_were_chosen(alice):
    day = timezone.now().date() + timedelta(days=2)
    secret = alice.make_key(name="研究", scopes=["knowledge:read"], monthly_cap=2500, expires_at=day).secret
    assert f"研究 {secret[:7]}… knowledge:read {day} 2,500 {timezone.now().date()} Active" in alice.text

    with time_machine.travel(last_minute := datetime.combine(day, time(23, 59), UTC)):
        caller = authenticate(secret)
    assert (caller.scopes, caller.monthly_cap) == ({"knowledge:read"}, 2500)
    with time_machine.travel(last_minute + timedelta(minutes=1)):
        assert "Expired" in alice.open("/dashboard").text
        with pytest.raises(ApiError, match="invalid_api_key"):
            authenticate(secret)


def test_the_secret_comes_uncached_with_a_curl_line_for_this_server(alice, settings):
    assert 'curl "http://testserver/v1/search"' in alice.make_key().text
    assert f"Bearer {alice.secret}" in alice.text
    assert "no-store" in alice.reply["Cache-Control"]
    settings.KAIWU_PUBLIC_URL = "https://search.example.com"
    assert 'curl "https://search.example.com/v1/credits"' in alice.make_key(scopes=["extract"]).text


def test_reloading_makes_no_second_key_and_says_so(alice):
    for count in 1, 2:
        assert "No key was made" in alice.make_key().resend().text
        assert (alice.secret, alice.user.keys.count()) == (None, count)


def test_a_double_click_makes_one_key(alice):
    def click(_):
        try:
            return copy(alice.client).post("/dashboard", fields).status_code
        finally:
            connection.close()

    fields = dict(alice.open("/dashboard").page.forms[0].form_values(), name="twice")
    with ThreadPoolExecutor(4) as pool:
        assert sorted(pool.map(click, range(4))) == [200, 302, 302, 302]
    assert alice.user.keys.count() == 1


@pytest.mark.parametrize(
    ("field", "value"),
    [
        *[("name", name) for name in ("", "　", "a\0b", "名" * 101)],
        *[("scopes", scopes) for scopes in ([], ["admin"], ["search\0"])],
        *[("expires_at", day) for day in ("2020-01-01", "9999-12-31", "0001-01-01", "2031-02-30", "\0")],
        *[("monthly_cap", cap) for cap in ("-1", "0", "1.5", "1e400", "nan", "2000000001", "9" * 5000, "\0")],
    ],
    ids=lambda value: repr(value)[:20],
)
def test_bad_input_gets_an_error_on_its_field(alice, field, value):
    errors = alice.make_key(**{field: value}).page.xpath("//*[@class='errorlist']/@id")
    assert errors == [f"id_{field}_error"]
    assert not alice.user.keys.exists()


def test_making_keys_is_rate_limited_for_each_user(alice, monkeypatch):
    monkeypatch.setattr("dashboard.views.NEW_KEYS_PER_HOUR", 2)
    with time_machine.travel(timezone.now(), tick=False):
        assert [alice.make_key().status for _ in range(3)] == [200, 200, 429]
        assert "too many keys" in alice.text
        assert alice.user.keys.count() == 2
        assert Visitor.signed_in().make_key().secret


def test_a_name_stays_text(alice):
    name = '"><script>alert(1)</script>'
    for step in lambda: alice.make_key(name=name), alice.revoke_key:
        assert name in step().text
        assert not alice.page.xpath("//script")


def test_tenants_see_only_their_own_keys(alice):
    secret, key = alice.make_key(name="private plans").secret, alice.user.keys.get()
    bob = Visitor.signed_in().make_key()
    for private in key.name, key.prefix, alice.user.email:
        assert private not in bob.reply.text

    for key_id in key.pk, 10**30:
        assert bob.post(f"/dashboard/keys/{key_id}/revoke").status == 404
    assert (
        Visitor().open("/accounts/login/").post(f"/dashboard/keys/{key.pk}/revoke").path == "/accounts/login/"
    )
    assert authenticate(secret).key_id == key.pk


def test_only_the_pages_own_form_revokes(alice):
    secret = alice.make_key().secret
    url = f"/dashboard/keys/{alice.user.keys.get().pk}/revoke"
    assert (alice.client.get(url).status_code, alice.client.post(url).status_code) == (405, 403)
    assert authenticate(secret)
    assert "Revoked" in alice.revoke_key().text


def test_error_pages_are_the_sites_own(alice, monkeypatch):
    alice.client.raise_request_exception = False
    monkeypatch.setattr("dashboard.views.balance_of", lambda _: 1 / 0)
    for path, status in ("/admin/", 403), ("/nowhere", 404), ("/dashboard", 500):
        assert alice.open(path).status == status
        assert "kaiwu.css" in alice.reply.text
    wrong_host = alice.client.get("/", headers={"Host": "other.example.com"})
    assert (wrong_host.status_code, "KAIWU_PUBLIC_URL" in wrong_host.text) == (400, True)


def test_pages_hold_no_inline_code_and_load_nothing_from_another_host(alice):
    signed_out = [Visitor().open(path) for path in ("/", "/accounts/login/", "/accounts/signup/")]
    for visitor in *signed_out, alice.make_key():
        assert not visitor.page.xpath("//script | //style | //@style | //@*[starts-with(name(), 'on')]")
        for asset in visitor.page.xpath("//link/@href | //@src"):
            assert asset.startswith("/static/")
            with_file = visitor.client.get(asset)
            assert b"".join(with_file.streaming_content)


def test_the_secret_is_in_neither_the_session_nor_a_message(alice):
    # Both are stored encoded, so a search of the database file would not find it there.
    secret = alice.make_key().secret
    assert secret not in str(dict(alice.client.session))
    assert "messages" not in alice.client.cookies
    assert secret not in alice.open("/dashboard").reply.text
