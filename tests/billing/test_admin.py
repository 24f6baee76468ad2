from django.forms.models import model_to_dict
from django.test import Client

from accounts.models import User
from billing.models import Entry, Kind, Plan


def signed_in_admin():
    client = Client(SERVER_NAME="localhost", headers={"Accept-Language": "en"})
    client.force_login(
        User.objects.get_or_create(email="billing@example.com", is_staff=True, is_superuser=True)[0]
    )
    return client


def test_a_grant_needs_a_reason_and_becomes_a_ledger_entry(alice):
    admin, account = signed_in_admin(), alice.account
    page, form = f"/admin/billing/account/{account.pk}/change/", {"plan": account.plan_id, "grant": "12.5"}
    assert "A grant needs a reason" in admin.post(page, form).text
    assert admin.post(page, {**form, "reason": "Outage"}).status_code == 302
    grant = Entry.objects.get(account=account, kind=Kind.GRANT)
    assert (grant.amount, grant.reason) == (12_500, "Outage")
    assert alice.get("/v1/credits").json()["credits_remaining"] == 1012
    assert admin.post(f"/admin/billing/entry/{grant.pk}/delete/", {"post": "yes"}).status_code == 403


def test_prices_are_shown_and_typed_in_credits(database):
    admin, plan = signed_in_admin(), Plan.objects.create(name="Typed in admin")
    page = f"/admin/billing/plan/{plan.pk}/change/"
    form = admin.get(page).context["adminform"].form
    shown = {name: form[name].value() for name in model_to_dict(plan, exclude=["id"])}
    assert str(shown["price_search_fast"]) == "0.5"
    assert admin.post(page, {**shown, "price_page": "0.25"}).status_code == 302
    plan.refresh_from_db()
    assert (plan.price_page, plan.price_search_fast, plan.monthly_credits) == (250, 500, 1_000_000)
