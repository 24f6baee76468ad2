from concurrent.futures import ThreadPoolExecutor, wait
from uuid import uuid4

import pytest
from allauth.mfa.totp.internal.auth import TOTP
from django.contrib import admin
from django.contrib.auth.models import Group
from django.db import connection, transaction
from django.test import RequestFactory
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from accounts.invitations import invite_to_sign_up
from accounts.keys import authenticate
from accounts.legal.models import SiteText
from accounts.models import Membership, Organisation, User
from accounts.teams import lock_organisation
from billing.books import open_books
from billing.buying import codes
from billing.models import CodeBatch, CreditRequest, EntryKind, Pack, RequestLog
from core.errors import ApiError
from core.models import BlockedTerm, GlossaryEntry, Lease
from knowledge.crawling.models import Crawl
from papers.models import Import
from search.models import EngineHour
from tests.support.browser import PASSWORD, Visitor, last_link, new_email
from tests.support.knowledge import save_text
from tests.support.teams import founder, joined, new_secret, totp_code, works

pytestmark = pytest.mark.usefixtures("pages")
MAIN_FORM = "//div[@id='content-main']//form[@method='post']"


@pytest.fixture
def operator():
    return Visitor.signed_in(is_staff=True, is_superuser=True)


@pytest.fixture(scope="module")
def a_row_of_each(database):
    operator = Visitor.signed_in(is_staff=True, is_superuser=True)
    key = operator.make_key().user.keys.get()
    with open_books(organisation_id=key.organisation_id) as books:
        books.grant(1000, "A gift")
    codes.redeem(key.organisation_id, codes.make(CodeBatch(credits=1000))[0])
    Pack.objects.create(name="Small", credits=1000, price=300, currency="TWD")
    CreditRequest.objects.create(account_id=books.account_id, user=operator.user)
    Group.objects.get_or_create(name="support")
    SiteText.objects.get_or_create(kind="privacy", defaults={"text": "We keep little."})
    Import.objects.get_or_create(signature="admin", is_finished=True)
    invite_to_sign_up(operator.user, new_email())
    TOTP.activate(operator.user, "A" * 32)
    BlockedTerm.objects.get_or_create(term="a term that no test searches for")
    GlossaryEntry.objects.get_or_create(taiwan="管理頁甲", mainland="管理页乙")
    save_text(key.organisation_id, "A document.")
    Crawl.objects.create(
        organisation_id=key.organisation_id, key_id=key.pk, url="", options={}, save_to_knowledge=False
    )
    Lease.objects.create(name=f"job-{key.pk}", expires_at=key.created_at)
    EngineHour.objects.create(engine="retired", process=key.pk, hour=key.created_at)
    RequestLog.objects.create(
        request_id=f"req_{key.pk}",
        organisation=key.organisation,
        key=key,
        endpoint="/v1/credits",
        status=200,
        spent=0,
        milliseconds=1,
        created_at=key.created_at,
    )


@pytest.mark.usefixtures("a_row_of_each")
@pytest.mark.parametrize("model", admin.site._registry, ids=lambda model: model._meta.label)
def test_every_admin_page_opens(operator, model):
    request = RequestFactory().get("/")
    request.user = operator.user
    base = reverse(f"admin:{model._meta.app_label}_{model._meta.model_name}_changelist")

    assert (operator.open(base).status, operator.path) == (200, base)
    assert operator.open(f"{base}?q=example").status == 200
    may_add = admin.site.get_model_admin(model).has_add_permission(request)
    assert operator.open(f"{base}add/").status == (200 if may_add else 403)
    change = f"{base}{model.objects.latest('pk').pk}/change/"
    assert (operator.open(change).status, operator.path) == (200, change)


def test_admin_sign_in_is_the_rate_limited_one(operator):
    email = operator.user.email
    assert Visitor().open("/admin/").submit(login=email, password=PASSWORD).path == "/admin/"

    visitor = Visitor().open("/admin/")
    assert visitor.post("/admin/login/", username=email, password=PASSWORD).path == "/accounts/login/"
    for _ in range(5):
        visitor.sign_in(email, "wrong")
    assert "Too many failed" in visitor.sign_in(email).text
    assert not visitor.is_signed_in


def test_admin_sign_in_asks_for_the_second_factor_and_limits_guesses_at_it(operator):
    TOTP.activate(operator.user, secret := "A" * 32)
    visitor, guesser = (
        Visitor().open("/admin/").submit(login=operator.user.email, password=PASSWORD) for _ in "ab"
    )
    assert visitor.client.get("/admin/").status_code == 302
    assert visitor.submit(code=totp_code(secret)).path == "/admin/"

    for _ in range(5):
        guesser.submit(code="wrong")
    assert "Too many failed" in guesser.submit(code="wrong").text


def test_staff_cannot_become_another_user_through_admins_own_form(operator):
    staff = Visitor.signed_in(is_staff=True).open("/admin/")
    staff.post("/admin/login/", username=operator.user.email, password=PASSWORD)
    assert staff.client.session["_auth_user_id"] == str(staff.user.pk)


def test_admin_removes_a_lost_second_factor_without_showing_its_secret(operator):
    user = Visitor.signed_in().user
    page = f"/admin/mfa/authenticator/{TOTP.activate(user, secret := 'B' * 32).instance.pk}"
    assert secret not in operator.open(f"{page}/change/").reply.text
    assert operator.open("/admin/mfa/authenticator/?data__secret__startswith=B").status == 400
    operator.open(f"{page}/delete/").submit("//div[@id='content']//form")
    assert Visitor().sign_in(user.email).is_signed_in


def test_suspension_stops_an_organisations_keys_until_it_is_lifted(operator, team):
    secret, path = new_secret(team.organisation, team.member), "/admin/accounts/organisation/"
    assert team.organisation.name in operator.open(f"{path}?q={team.member.user.email}").text
    for action, working in ("suspend", False), ("reinstate", True):
        operator.post(path, action=action, _selected_action=team.organisation.pk)
        assert works(secret) is working


@pytest.mark.parametrize("change", ["deletes the user", "deletes the membership", "moves the membership"])
def test_when_the_operator_takes_out_the_owner_an_admin_takes_over_and_the_keys_die(operator, team, change):
    secret, owner = new_secret(team.organisation, team.owner), team.owner
    page = f"user/{owner.user.pk}" if "user" in change else f"membership/{owner.membership.pk}"
    if "deletes" in change:
        operator.open(f"/admin/accounts/{page}/delete/").submit("//div[@id='content']//form")
    else:
        elsewhere = Organisation.objects.create(name="Elsewhere").pk
        operator.open(f"/admin/accounts/{page}/change/").submit(MAIN_FORM, organisation=elsewhere)
    assert team.roles == {team.admin.user.email: "owner", team.member.user.email: "member"}
    assert not works(secret)


@pytest.mark.parametrize("model", ["organisation", "user"])
def test_an_edit_page_takes_no_more_queries_for_more_memberships_and_saves_them(operator, model):
    def pair():
        return {
            "organisation": Organisation.objects.create(name="Tea"),
            "user": User.objects.create_user(new_email()),
        }

    row, counts = pair()[model], []
    request = RequestFactory().get("/")
    request.user = operator.user
    for _ in range(3):
        Membership.objects.create(**pair() | {model: row}, role="owner")
        with CaptureQueriesContext(connection) as queries:
            admin.site.get_model_admin(type(row)).change_view(request, str(row.pk)).render()
        counts.append(len(queries))
    assert counts[1] == counts[2]  # The first fills caches.

    last = Membership.objects.create(**pair() | {model: row}, role="member")
    members = list(row.memberships.order_by("pk").values_list("user", "organisation"))
    page = operator.open(f"/admin/accounts/{model}/{row.pk}/change/")
    assert last.user.email in page.text
    page.submit(MAIN_FORM, **{"memberships-3-role": "owner"})
    assert (
        list(row.memberships.filter(role="owner").order_by("pk").values_list("user", "organisation"))
        == members
    )


def test_a_user_who_is_not_staff_is_kept_out():
    assert Visitor.signed_in().open("/admin/accounts/apikey/").status == 403


def test_a_user_added_in_admin_sets_a_password_and_makes_a_working_key(operator, caplog):
    email = new_email()
    operator.open("/admin/accounts/user/add/").submit(MAIN_FORM, email=email.upper())
    organisation = User.objects.get(email=email).memberships.get().organisation

    visitor = Visitor().ask_for_reset(email).open(last_link(caplog.text)).choose_password()
    caller = authenticate(visitor.make_key().secret)
    assert (caller.organisation_id, caller.verified) == (organisation.pk, True)


def test_an_address_cannot_be_added_twice(operator):
    operator.open("/admin/accounts/user/add/").submit(MAIN_FORM, email=operator.user.email.upper())
    assert "Another user has this address" in operator.text


def test_a_changed_address_replaces_the_old_one(operator):
    user, email = Visitor.signed_in().user, new_email()
    operator.open(f"/admin/accounts/user/{user.pk}/change/").submit(MAIN_FORM, email=email)
    assert Visitor().sign_in(email).is_signed_in
    assert not Visitor().sign_in(user.email).is_signed_in


def test_admin_revokes_keys_and_neither_makes_them_nor_shows_a_digest(operator):
    secret, key = operator.make_key().secret, operator.user.keys.get()
    for page in "", f"{key.pk}/change/":
        html = operator.open(f"/admin/accounts/apikey/{page}").reply.text
        assert key.prefix in html
        assert key.digest not in html
    assert operator.open("/admin/accounts/apikey/add/").status == 403

    operator.post("/admin/accounts/apikey/", action="revoke", _selected_action=key.pk)
    with pytest.raises(ApiError, match="invalid_api_key"):
        authenticate(secret)


def test_admin_refuses_a_mistyped_scope(operator):
    secret, key = operator.make_key().secret, operator.user.keys.get()
    operator.open(f"/admin/accounts/apikey/{key.pk}/change/")
    assert "Choose from" in operator.submit(MAIN_FORM, scopes="serach").text
    operator.submit(MAIN_FORM, scopes="search, papers")
    assert authenticate(secret).scopes == {"search", "papers"}


@pytest.mark.parametrize("model", ["user", "organisation"])
def test_deleting_a_user_or_an_organisation_ends_its_keys(operator, model):
    customer = Visitor.signed_in().make_key()
    doomed = customer.user if model == "user" else customer.user.keys.get().organisation
    operator.open(f"/admin/accounts/{model}/{doomed.pk}/delete/").submit("//div[@id='content']//form")
    with pytest.raises(ApiError, match="invalid_api_key"):
        authenticate(customer.secret)


def test_deleting_users_deletes_the_organisations_that_only_they_were_in(operator):
    pair, shared = founder(), founder()
    doomed = [pair.user, joined(pair.organisation, "member").user, shared.user]
    joined(shared.organisation, "member")
    chosen = {"action": "delete_selected", "_selected_action": [user.pk for user in doomed]}
    assert f"Organisation: {pair.organisation}" in operator.post("/admin/accounts/user/", **chosen).text
    operator.submit("//div[@id='content']//form")
    left = Organisation.objects.filter(pk__in=[pair.organisation.pk, shared.organisation.pk])
    assert list(left) == [shared.organisation]


@pytest.mark.parametrize("model", ["user", "organisation"])
def test_deleting_says_that_bought_credits_would_be_lost(operator, model):
    owner = founder()
    with open_books(organisation_id=owner.organisation.pk) as books:
        books.change_bought(EntryKind.PURCHASE, 1_200_500, "Pack")
    page = operator.open(f"/admin/accounts/{model}/{getattr(owner, model).pk}/delete/")
    assert "Its bought credits are lost: 1,200.5." in page.text


def test_someone_who_joins_while_the_last_member_is_deleted_keeps_the_organisation(operator):
    owner = founder()
    page = operator.open(f"/admin/accounts/user/{owner.user.pk}/delete/")
    with ThreadPoolExecutor(1) as thread:
        with transaction.atomic():
            lock_organisation(owner.organisation.pk)  # As accepting an invitation does.
            deleting = thread.submit(page.submit, "//div[@id='content']//form")
            wait([deleting], timeout=0.5)
            joiner = owner.organisation.memberships.create(user=operator.user, role="member")
        deleting.result()
    joiner.refresh_from_db()
    assert joiner.role == "owner"


def test_namesakes_can_be_told_apart(operator):
    name, owners = uuid4().hex, [founder(), founder()]
    Organisation.objects.filter(pk__in=[each.organisation.pk for each in owners]).update(name=name)
    listed = operator.open(f"/admin/accounts/organisation/?q={name}").text
    assert all(each.user.email in listed for each in owners)
    search = (
        f"/admin/autocomplete/?app_label=accounts&model_name=membership&field_name=organisation&term={name}"
    )
    assert len({found["text"] for found in operator.client.get(search).json()["results"]}) == 2


def test_the_glossary_takes_words_and_each_only_once(operator):
    def add(taiwan, mainland):
        return (
            operator.open("/admin/core/glossaryentry/add/")
            .submit(MAIN_FORM, taiwan=taiwan, mainland=mainland)
            .text
        )

    for typed in "雲朵筆，雲朵鉛筆", "？", "雲朵筆/雲朵鉛筆":
        assert "is not a word" in add(typed, "云彩笔")
    assert "added successfully" in add("雲朵筆 ｜ Cloud-Pen++", "云彩笔")
    assert "already has “云朵笔”" in add("彩虹筆", "云朵笔")
    assert GlossaryEntry.objects.filter(taiwan="雲朵筆|Cloud-Pen++").delete()[0] == 1


def test_a_whole_name_is_found_in_any_row_and_part_of_one_only_in_the_newest(operator, monkeypatch):
    monkeypatch.setattr("accounts.long_lists.MOST_SCANNED", 1)
    word = uuid4().hex
    old, new = (Organisation.objects.create(name=f"{age} {word}").name for age in ("Old", "New"))
    for term, found in (old, [old]), (word, [new]):
        page = operator.open(f"/admin/accounts/organisation/?q={term}").page
        assert page.xpath("//*[@class='field-name']/a/text()") == found


def test_an_admin_whom_the_operator_makes_a_member_loses_the_power_to_change_knowledge(operator, team):
    secret = new_secret(team.organisation, team.admin, scopes=["search", "knowledge:write"])
    page = f"/admin/accounts/membership/{team.admin.membership.pk}/change/"
    operator.open(page).submit(MAIN_FORM, role="member")
    assert authenticate(secret).scopes == {"search"}
