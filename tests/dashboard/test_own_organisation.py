"""A page that was drawn for one organisation never acts on the one that another tab has chosen since."""

from urllib.parse import unquote, urljoin
from uuid import uuid4

import pytest

from accounts import teams
from accounts.models import Role
from tests.dashboard.routes import ROLES, Tenant
from tests.dashboard.test_routes import pages_for, send
from tests.support.browser import new_email

pytestmark = pytest.mark.usefixtures("pages")


def switch(visitor, tenant):
    tenant.organisation.memberships.get_or_create(user=visitor.user, role=Role.OWNER)
    visitor.post("/dashboard/team/switch", organisation=tenant.organisation.pk)


def shown(visitor):
    return visitor.page.xpath("string(//*[contains(@class, 'organisation')]//span)")


def test_every_link_and_export_leads_to_the_organisation_of_its_page():
    first, second, links = Tenant(), Tenant(), set()
    alice = first.owner
    for url in pages_for(alice, first, ROLES):
        links |= {urljoin(url, link) for link in alice.page.xpath("//a/@href") if not link.startswith("#")}
    links = {link for link in links if link.startswith("/dashboard")}
    switch(alice, second)
    for link in sorted(links, key=lambda link: "/delete" in link):
        if ".csv" in link:
            rows = send(alice, "GET", link).whole
            assert (first.word in rows, second.word in rows) == (True, False), link
        else:
            assert shown(alice.open(link)) == first.text, link
    assert (len(links) > 30, sum(".csv" in link for link in links)) == (True, 3)


def test_every_form_acts_on_the_organisation_of_its_page():
    first, second, forms = Tenant(), Tenant(), {}
    alice = first.owner
    for url in pages_for(alice, first, ROLES):
        for form in alice.page.xpath("//main//form[not(@method='dialog')] | //footer//form"):
            forms[form.method, urljoin(url, form.action or "")] = dict(form.form_values())
    switch(alice, second)
    before, untouched = first.state(), second.state()
    typed = {
        "text": "Private.",
        "query": "x",
        "email": new_email(),
        "url": "http://127.0.0.1:9",
    }
    for (method, action), fields in sorted(forms.items(), key=lambda each: "/transfer" in each[0][1]):
        if "/account/" in action or action.endswith("/team/new"):
            continue  # These are about the person, or another organisation.
        switch(alice, second)
        sent = getattr(alice.client, method.lower())(
            action, fields | typed | {"name": uuid4().hex}, follow=True
        )
        assert sent.status_code in (400, 404, 405) or sent.wsgi_request.membership == alice.membership, action
    assert (len(forms) > 20, first.state() == before, second.state() == untouched) == (True, False, True)


def test_an_export_names_its_organisation_and_leaves_the_other_tab_alone():
    first, second = Tenant(), Tenant()
    alice = first.owner
    teams.configure(alice.membership, name='茶業 "研究"/所')
    [link] = alice.open("/dashboard/requests").page.xpath("//a[contains(., 'Export CSV')]/@href")
    switch(alice, second)
    name = unquote(send(alice, "GET", link)["Content-Disposition"])
    assert name.endswith(f"''kaiwu-requests-茶業-研究-所-{first.organisation.pk}.csv")
    assert shown(alice.open("/dashboard")) == second.text


def test_a_page_of_an_organisation_that_was_left_is_refused():
    first, second = Tenant(), Tenant()
    member = first.people[Role.MEMBER]
    switch(member, second)
    form = f"/dashboard/keys/new?org={first.organisation.pk}"
    member.open(form)
    teams.remove(first.owner.membership, member.membership.pk)
    before = second.state()
    assert (member.submit(name="laptop").status, member.open(form).status) == (404, 404)
    assert second.state() == before


@pytest.mark.parametrize("named", ["x", "-1", "²", "9" * 30])
def test_an_id_that_is_no_id_is_not_found(named):
    assert Tenant().owner.open(f"/dashboard?org={named}").status == 404


def test_a_new_organisation_is_opened_once_it_is_made():
    assert shown(Tenant().owner.open("/dashboard/team/new").submit(name="Second")) == "Second"
