"""Sign-in runs to its end against providers on loopback, with the options that Kaiwu's settings give."""

import runpy

import pytest
from playwright.sync_api import expect

from accounts.models import User
from kaiwu import environment, settings_accounts
from tests.support.browser import PASSWORD, Visitor, chromium, new_email
from tests.support.providers import CLIENT_ID, CLIENT_SECRET, GitHub, Google
from tests.support.teams import totp_code
from tests.support.web import Site

pytestmark = pytest.mark.usefixtures("pages")


@pytest.fixture(params=["github", "google"])
def provider(request, settings, monkeypatch):
    monkeypatch.setitem(environment._values, f"KAIWU_{request.param.upper()}_CLIENT_ID", CLIENT_ID)
    monkeypatch.setitem(environment._values, f"KAIWU_{request.param.upper()}_CLIENT_SECRET", CLIENT_SECRET)
    configured = runpy.run_path(settings_accounts.__file__)
    settings.SOCIALACCOUNT_PROVIDERS = configured["SOCIALACCOUNT_PROVIDERS"]
    with Site() as site:
        provider = {"github": GitHub, "google": Google}[request.param](site)
        for name, url in provider.urls.items():
            monkeypatch.setattr(provider.adapter, name, url)
        yield provider


def test_a_provider_that_is_not_set_up_is_not_offered():
    visitor = Visitor().open("/accounts/login/")
    assert "GitHub" not in visitor.text
    assert visitor.post("/accounts/github/login/").status == 404


def test_a_verified_address_signs_up_and_in_again_with_one_address_and_organisation(provider):
    provider.knows((email := new_email()).upper())
    for _ in range(2):
        assert provider.admit(Visitor()).is_signed_in
    user = User.objects.get(email=email)
    assert (user.emailaddress_set.get().verified, user.memberships.get().role) == (True, "owner")


@pytest.mark.parametrize("is_invited", [False, True])
def test_a_newcomer_agrees_to_the_terms_first_and_only_once(provider, team, settings, site_texts, is_invited):
    site_texts.create(kind="terms", text="Be kind.")
    visitor, email = Visitor(), new_email()
    if is_invited:
        settings.KAIWU_SIGNUP = "invite"
        visitor.open(team.invite(email))
    assert "agree to them" in provider.knows(email).admit(visitor).submit().text
    assert f"{provider.name} has verified your email address" in visitor.text.lower()
    assert not User.objects.filter(email=email).exists()

    assert visitor.agree(email=new_email()).path == "/dashboard"  # The provider's address cannot be changed.
    assert provider.admit(Visitor()).path == "/dashboard"
    user = User.objects.get(email=email)
    assert (user.consents.get().terms.text, user.emailaddress_set.get().verified) == ("Be kind.", True)
    assert (email in team.roles) == is_invited


def test_an_unverified_address_makes_no_account(provider):
    visitor = provider.knows(email := new_email(), verified=False).admit(Visitor())
    assert "has not verified" in visitor.text
    assert not User.objects.filter(email=email).exists()


@pytest.mark.parametrize("verified", [True, False])
def test_an_address_never_opens_an_existing_account(provider, verified):
    user = Visitor.signed_in().user
    assert not provider.knows(user.email, verified).admit(Visitor()).is_signed_in
    assert not user.socialaccount_set.exists()


def test_a_closed_server_admits_only_the_invited_address(provider, team, settings):
    settings.KAIWU_SIGNUP = "invite"
    link = team.invite(invited := new_email())
    for visitor in Visitor(), Visitor().open(link):
        assert "by invitation" in provider.knows(new_email()).admit(visitor).text

    assert provider.knows(invited).admit(Visitor().open(link)).is_signed_in
    assert team.roles[invited] == "member"
    assert User.objects.get(email=invited).is_guest


def test_connecting_asks_for_the_password_and_the_second_factor_still_applies(provider, team):
    visitor = provider.knows(new_email()).admit(team.owner, "/dashboard/account")
    assert not visitor.user.socialaccount_set.exists()
    assert "Connected" in visitor.submit(password=PASSWORD).text

    secret = (
        visitor.open("/accounts/2fa/totp/activate/")
        .page.get_element_by_id("totp-secret")
        .text_content()
        .strip()
    )
    visitor.submit(code=totp_code(secret))
    returning = provider.admit(Visitor())
    assert (returning.path, returning.is_signed_in) == ("/accounts/2fa/authenticate/", False)


def test_a_user_with_no_password_confirms_by_a_mailed_code(provider, team, mailoutbox):
    visitor = provider.knows(email := new_email()).admit(Visitor())
    for path in "/accounts/password/set/", "/dashboard/account/delete":
        assert visitor.open(path).path == "/accounts/reauthenticate/code/"
    visitor.submit().submit(code=mailoutbox[-1].body.split("\n\n")[1].strip()).submit()
    assert not User.objects.filter(email=email).exists()


def test_a_user_whose_address_has_changed_at_the_provider_gets_their_own_account(provider):
    provider.knows(email := new_email()).admit(Visitor())
    assert email in provider.knows(new_email(), uid=provider.uid).admit(Visitor()).text


def test_declining_at_the_provider_is_explained(provider):
    provider.knows(new_email()).is_declined = True
    visitor = provider.admit(Visitor())
    assert ("Login Cancelled" in visitor.text, visitor.is_signed_in) == (True, False)


def test_a_wrong_client_secret_signs_nobody_in(provider):
    provider.knows(new_email()).client_secret = "rotated"
    visitor = provider.admit(Visitor())
    assert ("An error occurred" in visitor.text, visitor.is_signed_in) == (True, False)


def test_the_way_back_works_only_in_the_browser_that_left(provider):
    link = provider.knows(new_email()).way_back(visitor := Visitor())
    assert not Visitor().open(link).is_signed_in
    assert visitor.open(link).is_signed_in


@pytest.mark.parametrize("provider", ["google"], indirect=True)
def test_a_token_for_another_application_signs_nobody_in(provider):
    provider.knows(new_email()).audience = "another"
    assert not provider.admit(Visitor()).is_signed_in


def test_a_provider_that_fails_is_explained(provider):
    provider.knows(new_email()).site.page("/token", "Down", status=503)
    assert "An error occurred" in provider.admit(Visitor()).text


@pytest.mark.end_to_end
@pytest.mark.parametrize("provider", ["github"], indirect=True)
def test_a_browser_gets_to_the_provider_and_back_under_the_content_security_policy(provider, kaiwu):
    provider.knows(email := new_email())
    with chromium() as page:
        page.goto(f"{kaiwu.url}/accounts/login/")
        page.get_by_role("button", name="Continue with GitHub").click()
        expect(page.locator(".signed-in")).to_contain_text(email, timeout=20_000)
