"""A new user's first minutes, in a real browser against `kaiwu serve`."""

import re

import httpx
import pytest
from playwright.sync_api import expect

from tests.support.accessibility import errors_of, findings
from tests.support.browser import PASSWORD, chromium, last_link
from tests.support.engines import MockEngine, hit
from tests.support.process import KaiwuProcess

PHONE = {"viewport": {"width": 375, "height": 700}, "permissions": ["clipboard-read", "clipboard-write"]}
QUERY = "玉山有多高"
FACT = "玉山主峰海拔3952公尺，是台灣最高的山。"


def shows(page, locator):
    """Every step ends on a page that is accessible and fits the phone."""
    expect(locator).to_be_visible(timeout=60_000)
    assert findings(page) == []
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["viewport"]["width"]


def open_section(page, name):
    page.get_by_role("navigation", name="Dashboard").get_by_role("link", name=name).click()
    shows(page, page.get_by_role("heading", name=name, level=1))


def sign_up_and_verify(page, server):
    page.goto(server.url)
    shows(page, start := page.get_by_role("link", name="Get an API key"))
    start.click()
    shows(page, page.get_by_label("Password"))
    page.get_by_label("Email").fill("reader@example.com")
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Sign Up").click()
    shows(page, page.get_by_text("printed on its console"))
    page.goto(last_link(server.output()))
    shows(page, confirm := page.get_by_role("button", name="Confirm"))
    confirm.click()


def make_and_copy_a_key(page):
    shows(page, make := page.get_by_role("button", name="Make my key"))
    make.click()
    shows(page, page.locator("#secret"))
    page.get_by_role("button", name="Copy").first.click()
    expect(page.locator("#announcer")).to_have_text("Copied")
    secret = page.evaluate("navigator.clipboard.readText()")
    assert secret == page.inner_text("#secret").strip()
    return secret


def search(page):
    """Returns the request id."""
    open_section(page, "Playground")
    page.fill("[name=query]", QUERY)
    page.click("#pg-run")
    shows(page, receipt := page.get_by_role("link", name="View in the request log"))
    expect(page.locator("#pg-result-1")).to_contain_text(FACT)
    return re.search(r"req_\w+", receipt.get_attribute("href"))[0]


def find_in_the_log(page, request_id):
    open_section(page, "Request log")
    page.get_by_role("link", name=QUERY).click()
    shows(page, page.get_by_role("heading", name="Search plan"))
    expect(page.get_by_role("main")).to_contain_text(request_id)


def invite_a_teammate(page):
    open_section(page, "Team")
    page.get_by_label("Email").fill("teammate@example.com")
    page.get_by_role("button", name="Invite").click()
    shows(page, page.locator("#invitations").get_by_text("teammate@example.com"))


def revoke_the_key(page, answer):
    page.once("dialog", answer)
    page.get_by_role("button", name="Revoke First key").click()


def status_with(secret, server):
    return httpx.get(f"{server.url}/v1/credits", headers={"Authorization": f"Bearer {secret}"}).status_code


@pytest.mark.end_to_end
def test_a_new_user_makes_a_key_searches_finds_the_call_invites_a_teammate_and_revokes_the_key():
    with (
        MockEngine() as engine,
        chromium(**PHONE) as page,
        KaiwuProcess(KAIWU_SEARXNG_URLS=engine.url()).migrated() as server,
    ):
        engine.results = [hit("https://example.com/yushan", QUERY, FACT)]
        errors = errors_of(page)
        sign_up_and_verify(page, server)
        secret = make_and_copy_a_key(page)
        find_in_the_log(page, search(page))
        invite_a_teammate(page)

        open_section(page, "API keys")
        revoke_the_key(page, lambda dialog: dialog.dismiss())
        assert status_with(secret, server) == 200
        revoke_the_key(page, lambda dialog: dialog.accept())
        shows(page, page.get_by_text("is revoked"))
        assert status_with(secret, server) == 401
        assert errors == []
