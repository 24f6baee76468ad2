import json

from allauth.mfa.totp.internal.auth import TOTP
from asgiref.sync import async_to_sync
from django.apps import apps
from django.core import mail
from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from accounts.keys import issue_key
from accounts.models import Membership, Organisation, User
from billing import alerts
from billing.books import open_books
from billing.ledger import discrepancies
from billing.models import Entry, EntryKind, RequestLog
from extraction.formats.text import read_plain
from knowledge import store
from knowledge.drafts import Draft
from knowledge.filing import Filing
from knowledge.models import Document
from tests.support.browser import PASSWORD, Visitor, new_email
from tests.support.knowledge import save_text
from tests.support.teams import founder, mailed_link, new_secret, totp_code, works

TOTP_SECRET = "JBSWY3DPEHPK3PXPJBSWY3DPEHPK3PXP"


def searched(organisation, visitor, query, times=1):
    key, secret = issue_key(organisation, visitor.user, "laptop")
    call = {
        "endpoint": "/v1/search",
        "status": 200,
        "spent": 1500,
        "milliseconds": 1,
        "created_at": timezone.now(),
    }
    RequestLog.objects.bulk_create(
        RequestLog(
            request_id=f"req_{key.pk}_{number}", organisation=organisation, key=key, query=query, **call
        )
        for number in range(times)
    )
    return secret


def download(visitor):
    async def parts(reply):
        return [part async for part in reply]

    token = visitor.client.cookies["csrftoken"].value
    return async_to_sync(parts)(
        visitor.client.post("/dashboard/account/export", headers={"X-CSRFToken": token})
    )


def tables_holding(text):
    tables = [model._base_manager for model in apps.get_models()]
    return [
        table.model for table in tables if any(text in str(row).lower() for row in table.values().iterator())
    ]


def test_an_export_is_streamed_whole_and_holds_no_secret(team):
    secret = searched(team.organisation, team.owner, "我的查詢", times=2500)
    save_text(team.organisation.pk, "A private note.")
    TOTP.activate(team.owner.user, TOTP_SECRET)
    team.invite(invited := new_email())

    parts = download(team.owner)
    text = b"".join(parts).decode()
    data = json.loads(text)
    assert max(map(len, parts)) < len(text.encode()) * 0.9
    assert (data["user"]["email"], data["invitations_sent"][0]["email"]) == (team.owner.user.email, invited)
    assert [(row["query"], row["spent"]) for row in data["requests"]] == [("我的查詢", 1.5)] * 2500
    assert "A private note." in data["documents"][0]["markdown"]
    user = team.owner.user
    for kept in secret, user.keys.get().digest, user.password, user.invitations.get().digest, TOTP_SECRET:
        assert kept not in text


def test_an_export_has_the_filing_and_the_versions_of_documents(team):
    for text in ("First.", "Second."):
        sent = Draft(read_plain(text), key="id:7", external_id="7", filing=Filing("hr", {"year": 2025}))
        store.save_many(team.organisation.pk, [sent], storage_megabytes=1)
    data = json.loads(b"".join(download(team.owner)))
    [document], [version] = data["documents"], data["document_versions"]
    assert (document["collection"], document["metadata"], document["external_id"]) == (
        "hr",
        {"year": 2025},
        "7",
    )
    assert (version["uid"], version["markdown"].strip()) == (document["uid"], "First.")
    assert json.loads(b"".join(download(team.member)))["document_versions"] == []


def test_a_member_exports_only_what_is_their_own(team):
    searched(team.organisation, team.owner, "the owner's")
    searched(team.organisation, team.member, "the member's")
    save_text(team.organisation.pk, "A private note.")
    team.member.post("/dashboard/billing/ask", message="More, please.")
    data = json.loads(b"".join(download(team.member)))
    assert [row["message"] for row in data["requests_for_credits"]] == ["More, please."]
    assert [row["query"] for row in data["requests"]] == ["the member's"]
    assert (len(data["keys"]), data["documents"], data["ledger"]) == (1, [], [])
    assert Visitor().open("/accounts/login/").post("/dashboard/account/export").path == "/accounts/login/"


def test_deletion_needs_the_password_and_guesses_are_limited(team):
    visitor = team.outsider.open("/dashboard/account/delete")
    for _ in range(5):
        assert "Incorrect password" in visitor.submit(password="wrong").text
    assert "Too many failed" in visitor.submit(password=PASSWORD).text
    assert visitor.is_signed_in


def test_deletion_warns_of_the_bought_credits_that_would_be_lost(team):
    assert "bought credits" not in team.outsider.open("/dashboard/account/delete").text
    with open_books(organisation_id=team.outsider.organisation.pk) as books:
        books.change_bought(EntryKind.PURCHASE, 5_000_000, "A pack")
    assert "bought credits are lost: 5,000" in team.outsider.open("/dashboard/account/delete").text


def test_a_sole_owner_with_other_members_must_transfer_first(team):
    assert "transfer ownership" in team.owner.post("/dashboard/account/delete", password=PASSWORD).text
    assert team.owner.is_signed_in


def test_deletion_leaves_a_ledger_that_balances_and_nothing_that_names_the_user(team):
    leaver, own = team.outsider, team.outsider.organisation
    email, query = leaver.user.email, f"query {new_email()}"
    Membership.objects.create(organisation=team.organisation, user=leaver.user)
    secrets = [searched(organisation, leaver, query) for organisation in (own, team.organisation)]
    searched(team.organisation, team.owner, "the team's own")
    save_text(own.pk, query)
    with open_books(organisation_id=own.pk) as books:
        books.grant(5000, f"A gift for {email}")
        books.settle(books.hold(2000, "req_spent"), 1000)
    entries = (
        Entry.objects.filter(account=books.account_id).order_by("pk").values_list("kind", "amount", "spent")
    )
    before = list(entries)
    team.owner.post("/dashboard/team/new", name=f"{email.upper()}'s friends")
    team.owner.post(
        f"/dashboard/team/{team.owner.user.memberships.last().organisation_id}/invitations",
        email=email,
        role="member",
    )
    operator = founder(is_staff=True, is_superuser=True)
    operator.open(f"/admin/accounts/user/{leaver.user.pk}/change/").submit("//form[@id='user_form']")
    assert tables_holding(email)

    assert "account is deleted" in leaver.open("/dashboard/account/delete").submit(password=PASSWORD).text

    assert not leaver.is_signed_in
    assert not any(map(works, secrets))
    assert tables_holding(email) == tables_holding(query) == []
    assert not Document.objects.filter(organisation_id=own.pk).exists()
    assert RequestLog.objects.filter(organisation=team.organisation, query="the team's own").exists()
    assert list(entries.all()) == before
    assert discrepancies(books.account_id) == []
    assert team.owner.post("/dashboard/team/switch", organisation=team.organisation.pk).status == 200
    assert team.owner.open(reverse("request_log")).status == 200


def test_an_organisation_that_outlives_its_founder_loses_their_address_and_no_one_elses(team):
    email, secret = team.owner.user.email, new_secret(team.organisation, team.member)
    similar = [Organisation.objects.create(name=name) for name in (f"x{email}", f"{email}.tw")]
    team.owner.post(team.url(f"members/{team.admin.membership.pk}/transfer"))
    team.owner.open("/dashboard/account/delete").submit(password=PASSWORD)
    assert email not in team.member.open("/dashboard/team").text
    assert all(Organisation.objects.get(pk=each.pk).name == each.name for each in similar)
    assert works(secret)


def test_the_servers_last_admin_cannot_delete_themselves(pages):
    operator = founder(is_superuser=True)
    with transaction.atomic():
        User.objects.exclude(pk=operator.user.pk).update(is_superuser=False)
        assert "only admin" in operator.post("/dashboard/account/delete", password=PASSWORD).text
        assert operator.is_signed_in
        transaction.set_rollback(True)


def test_mail_is_in_the_language_that_its_reader_chose(team):
    subjects = []
    for language in "en", "zh-hans":
        team.member.open("/dashboard/account").submit(language=language)
        Visitor("zh-TW").ask_for_reset(team.member.user.email)
        subjects.append(mail.outbox[-1].subject)
    assert subjects[0].isascii()
    assert "密码" in subjects[1]
    assert "valid choice" in team.member.submit(language="xx").text


def test_an_alert_about_credits_is_in_that_language_too(team):
    team.outsider.open("/dashboard/account").submit(language="en")
    with open_books(organisation_id=team.outsider.organisation.pk) as books:
        books.settle(books.hold(900_000), 900_000)
    alerts.send_due()
    subjects = [sent.subject for sent in mail.outbox if sent.to == [team.outsider.user.email]]
    assert subjects == ["Kaiwu: 80% of this month's credits are used"]


def test_a_new_users_mail_follows_the_language_that_they_signed_up_in(team):
    Visitor("zh-CN").sign_up(email := new_email())
    assert User.objects.get(email=email).language == "zh-hans"


def test_a_new_password_ends_other_sessions(team):
    elsewhere, new = Visitor().sign_in(team.owner.user.email), "another long phrase 1637"
    team.owner.open("/accounts/password/change/").submit(oldpassword=PASSWORD, password1=new, password2=new)
    assert (team.owner.path, team.owner.is_signed_in, elsewhere.is_signed_in) == (
        "/dashboard/account",
        True,
        False,
    )


def test_a_second_factor_is_turned_on_after_the_password_and_a_recovery_code_works_once(team):
    visitor = team.owner.open("/accounts/2fa/totp/activate/").submit(password=PASSWORD)
    visitor.submit(code=totp_code(visitor.page.get_element_by_id("totp-secret").text_content().strip()))
    recovery_code = visitor.page.get_element_by_id("recovery-codes").text_content().split()[0]
    for accepted in True, False:
        returning = Visitor().sign_in(visitor.user.email)
        assert not returning.is_signed_in
        assert returning.submit(code=recovery_code).is_signed_in is accepted


def test_a_password_reset_does_not_skip_the_second_factor(team):
    TOTP.activate(team.owner.user, TOTP_SECRET)
    visitor = Visitor().ask_for_reset(team.owner.user.email).open(mailed_link()).choose_password()
    assert not visitor.is_signed_in
    assert visitor.submit(code=totp_code(TOTP_SECRET)).is_signed_in
