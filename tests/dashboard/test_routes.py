"""Promises that hold for every page, so each test walks the routes of the URL resolver."""

import csv
from io import StringIO

import pytest
from asgiref.sync import async_to_sync
from django.core import mail

from accounts import teams
from billing import alerts
from billing.books import open_books
from tests.dashboard.routes import ADMIN, MARKUP, OPEN, ROLES, ROUTES, Tenant
from tests.support.browser import Visitor, new_email
from tests.support.console import queries_of
from tests.support.teams import founder

pytestmark = pytest.mark.usefixtures("pages")

METHODS = ("GET", "POST")
ADMIN_LISTS = [route for route in ADMIN if route.count("/") == 4 and "{" not in route]
# They tell a stranger nothing, and do so without a 404.
ANSWER_A_STRANGER = {"/dashboard/playground/receipt/{request_id}": '"credits":null'}
ANSWER_A_STRANGER["/dashboard/playground/run/{path}"] = '"status":404'


@pytest.fixture(scope="module")
def ours(database):
    return Tenant()


@pytest.fixture(scope="module")
def theirs(database):
    return Tenant()


@pytest.fixture(scope="module")
def operator(database):
    return founder(is_staff=True, is_superuser=True)


def send(visitor, method, url, organisation=None):
    """With fields that the team's forms accept, so that only a guard can stop them."""
    headers = {
        "X-CSRFToken": visitor.client.cookies["csrftoken"].value,
        "X-Organisation": str(organisation or ""),
    }
    fields = {"name": "Renamed", "role": "admin", "email": new_email(), "organisation": organisation or ""}
    client = visitor.client
    reply = client.post(url, fields, headers=headers) if method == "POST" else client.get(url)
    reply.whole = (async_to_sync(gathered)(reply) if reply.streaming else reply.content).decode("utf-8-sig")
    return reply


async def gathered(reply):
    return b"".join([part async for part in reply])


def asks_for_sign_in(reply):
    return reply.get("Location", "").startswith(("/accounts/login/", "/admin/login/"))


def test_every_route_is_classified():
    assert set(ROUTES) - set(ADMIN) == OPEN | set(ROLES)


@pytest.mark.parametrize("route", ROLES)
def test_a_route_refuses_everyone_but_its_roles_and_changes_nothing(ours, theirs, route):
    url, before, us, them = ours.url(route), ours.state(), ours.organisation.pk, theirs.organisation.pk
    for method in METHODS:
        outsider = send(Visitor(), method, url, us)
        assert outsider.status_code == 405 or asks_for_sign_in(outsider)
        for role in set(ours.people) - set(ROLES[route]):
            assert send(ours.people[role], method, url, us).status_code in (403, 404, 405), role

        assert ours.word not in send(theirs.owner, method, url, us).whole
        nested = [ours.url(route, organisation_id=them)] if route.count("{") > 1 else []
        for borrowed in [url, *nested] if "{" in route else []:
            stranger = send(theirs.owner, method, borrowed, them)
            if stranger.status_code not in (404, 405):
                assert ANSWER_A_STRANGER[route] in stranger.whole.replace(" ", "")
    assert ours.owner.client.post(url).status_code == 403  # It has no CSRF token.
    assert ours.state() == before


def test_a_route_admits_each_of_its_roles():
    tenant, refused = Tenant(), []
    for route, role in ((route, role) for route, roles in ROLES.items() for role in roles):
        before, url = tenant.state(), tenant.url(route)
        opened = send(tenant.people[role], "GET", url)
        assert tenant.state() == before, route
        replies = [opened, send(tenant.people[role], "POST", url, tenant.organisation.pk)]
        statuses = {reply.status_code for reply in replies} - {405}
        if not statuses or statuses - {200, 302} or any(map(asks_for_sign_in, replies)):
            refused.append((route, role, statuses))
        if tenant.state() != before:
            tenant = Tenant()
    assert refused == []


def test_an_id_too_large_for_the_database_is_not_found(ours):
    for route in ROLES:
        for name in (name for name in ours.ids if name.endswith("_id") and f"{{{name}}}" in route):
            reply = send(ours.owner, "POST", ours.url(route, **{name: 10**30}))
            assert reply.status_code in (404, 405), route


def test_an_open_route_answers_anyone_and_shows_no_other_tenant(ours, theirs):
    for route in sorted(OPEN):
        for visitor in Visitor(), *theirs.people.values():
            for method in METHODS:
                reply = send(visitor, method, ours.url(route))
                assert (reply.status_code < 500, ours.word in reply.whole) == (True, False), route
            if "logout" in route and hasattr(visitor, "user"):
                visitor.client.force_login(visitor.user)


def test_admin_is_closed_to_everyone_but_staff(ours, theirs):
    for visitor in Visitor(), theirs.owner, *ours.people.values():
        for route in set(ADMIN) - {"/admin/logout/"}:
            assert all(asks_for_sign_in(send(visitor, method, ours.url(route))) for method in METHODS), route
        assert {send(visitor, method, "/admin/logout/")["Location"] for method in METHODS} == {"/admin/"}


def pages_for(visitor, tenant, routes):
    """The addresses that show this visitor a page. The visitor is on each as it is yielded."""
    for url in map(tenant.url, routes):
        reply = visitor.client.get(url)
        if reply.status_code == 200 and reply["Content-Type"].startswith("text/html"):
            visitor._show(reply)
            yield url


def runs_code(page):
    inline = "//script[not(@src or @type='application/json')] | //@*[starts-with(name(), 'on')]"
    return page.xpath(f"{inline} | (//@href | //@src | //@action)[starts-with(., 'javascript:')]")


def test_markup_stays_text_on_every_page_and_nothing_comes_from_another_host(ours):
    showing, assets = 0, set()
    for visitor, routes in (ours.owner, [*ROLES, *OPEN]), (Visitor(), OPEN):
        for url in pages_for(visitor, ours, routes):
            assert not runs_code(visitor.page), url
            assert not visitor.page.xpath("//style | //@style"), url
            policy = visitor.reply["Content-Security-Policy"]
            assert "default-src 'self'" in policy
            assert not any(word in policy for word in ("unsafe", "http"))
            showing += ours.text in visitor.text
            assets |= set(visitor.page.xpath("//link/@href | //@src"))
    assert showing > 20
    for asset in assets:
        assert asset.startswith(("/static/", "/developers/", "data:"))
        assert asset.startswith("data:") or Visitor().client.get(asset).status_code == 200


def test_markup_stays_text_in_admin(ours, operator):
    records = [
        f"/admin/accounts/organisation/{ours.organisation.pk}/change/",
        f"/admin/accounts/apikey/{ours.ids['key_id']}/change/",
    ]
    showing = 0
    for url in pages_for(operator, ours, ADMIN_LISTS + records):
        assert not runs_code(operator.page), url
        showing += MARKUP in operator.text
    assert showing > 5


@pytest.mark.parametrize("route", [route for route in ROUTES if route.endswith(".csv")])
def test_a_formula_stays_text_in_every_spreadsheet(ours, route):
    cells = [cell for row in csv.reader(StringIO(send(ours.owner, "GET", route).whole)) for cell in row]
    holding = [cell for cell in cells if ours.word in cell]
    assert holding
    assert all(cell.startswith(f"'{ours.text}") for cell in holding)


def test_a_name_stays_text_in_every_mail_that_holds_it(settings):
    settings.KAIWU_EMAIL_URL, tenant, invited = "memorymail://", Tenant(), new_email()
    tenant.owner.post(
        tenant.url("/dashboard/team/{organisation_id}/invitations"), email=invited, role="member"
    )
    with open_books(organisation_id=tenant.organisation.pk) as books:
        books.settle(books.hold(900_000), 900_000)
    alerts.send_due()
    for reader in invited, tenant.owner.user.email:
        (sent,) = (each for each in mail.outbox if each.to == [reader])
        assert (sent.message().get_content_type(), tenant.text in sent.body) == ("text/plain", True)
        assert tenant.word not in sent.subject


def test_every_page_makes_as_many_queries_however_much_there_is(operator):
    tenant = Tenant()
    pages = [(tenant.owner, url) for url in pages_for(tenant.owner, tenant, [*ROLES, *OPEN])]
    pages += [(operator, url) for url in pages_for(operator, tenant, ADMIN_LISTS)]
    few = {url: queries_of(visitor, url, warm=False) for visitor, url in pages}
    for _ in range(12):
        tenant.add_one_of_each()
        teams.make(tenant.owner.user, "Another")
    assert {url: queries_of(visitor, url, warm=False) for visitor, url in pages} == few
    # Admin's lists may have been full already, and then a query for each row would not show as a change.
    assert {url: count for url, count in few.items() if count > 14} == {}
    assert len(few) > 50
