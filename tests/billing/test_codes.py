from datetime import UTC, date, datetime
from functools import partial
from io import StringIO
from uuid import uuid4

import pytest
import time_machine
from django.core.management import CommandError, call_command

from billing import ledger
from billing.books import open_books
from billing.buying import codes
from billing.models import Code, CodeBatch, Plan
from tests.billing.test_ledger import race
from tests.support.browser import Visitor


def make(*arguments):
    call_command("codes", "make", *arguments, stdout=(printed := StringIO()))
    return printed.getvalue().splitlines()


def redeem(customer, code):
    return customer.post("/v1/credits/redeem", json={"code": code})


def new_plan(credits):
    Plan.objects.get_or_create(
        is_default=True, defaults={"name": "Free"}
    )  # Or new accounts would get this one.
    return Plan.objects.create(name=uuid4().hex, monthly_credits=credits * 1000).name


def test_a_code_is_taken_as_people_type_it_and_is_not_stored(alice):
    def full_width(code):
        return "".join(chr(ord(each) + 0xFEE0) for each in code)

    ways = [str.lower, full_width, lambda code: f"「{code.replace('-', '　')}」\n"]
    ways += [lambda code: code.replace("0", "O").replace("1", "l").replace("-", "")]
    made = make("--credits", "1,500", "--count", "4")
    for number, (code, typed) in enumerate(zip(made, ways, strict=True), 1):
        reply = redeem(alice, typed(code)).json()
        assert (reply["credits_added"], reply["credits_remaining"]) == (1500, 1000 + 1500 * number)
        assert code[:9].replace("-", "") not in str(list(Code.objects.values())).replace("-", "")


def test_a_code_is_spent_once_however_organisations_race(kaiwu):
    [code], customers = make("--credits", "5"), [kaiwu.customer() for _ in range(4)]
    replies = race(*[partial(redeem, customer, code) for customer in customers * 2])
    assert sorted(reply.status_code for reply in replies) == [200] + [409] * 7
    assert sum(customer.account.bought for customer in customers) == 5000


def test_guessing_is_limited_for_a_while(alice):
    [code] = make("--credits", "5")
    guesses = race(*[partial(redeem, alice, "AAAA-AAAA")] * 13)
    assert sorted(reply.json()["code"] for reply in guesses) == ["invalid_code"] * 10 + ["rate_limited"] * 3
    assert redeem(alice, code).status_code == 429
    with time_machine.travel(datetime.now(UTC) + codes.WRONG_CODES_PERIOD):
        assert redeem(alice, code).status_code == 200


@pytest.mark.parametrize("ended", [{"is_withdrawn": True}, {"last_day": date(2020, 1, 1)}])
def test_a_withdrawn_or_expired_code_gives_nothing(alice, ended):
    [code] = codes.make(CodeBatch(credits=1000, **ended))
    assert ("expired or was withdrawn" in redeem(alice, code).text, alice.account.bought) == (True, 0)


def test_months_of_a_plan_add_up_and_end_in_the_old_plan_with_bought_credits_kept(kaiwu):
    plan = new_plan(50_000)
    with time_machine.travel(datetime(2021, 1, 31, 12, tzinfo=UTC), tick=False) as clock:
        alice = kaiwu.customer(credits=0)
        for code in [*make("--plan", plan, "--months", "1", "--count", "2"), *make("--credits", "7")]:
            assert redeem(alice, code).status_code == 200
        [other] = make("--plan", new_plan(60_000), "--months", "1")
        assert "ends on 2021-03-28" in redeem(alice, other).json()["error"]
        clock.move_to(datetime(2021, 3, 28, 11, tzinfo=UTC))
        assert ledger.terms_of(alice.organisation.pk).plan_name == plan
        assert alice.get("/v1/credits").json()["credits_remaining"] == 44_355 + 7  # For 27.5 days of 31.
        clock.shift(3600)
        assert alice.get("/v1/credits").json()["credits_remaining"] == 7
        assert redeem(alice, other).json()["monthly_credits"] == 6775  # For 3.5 days of 31.


@pytest.mark.parametrize("day", [1, 10, 31])
def test_a_month_of_a_plan_gives_one_months_credits_whenever_it_is_redeemed(kaiwu, day):
    with time_machine.travel(datetime(2021, 7, day, tzinfo=UTC), tick=False) as clock:
        alice = kaiwu.customer()
        [code] = make("--plan", new_plan(32_000), "--months", "1")
        july = redeem(alice, code).json()["monthly_credits"]
        clock.move_to(datetime(2021, 8, 1, tzinfo=UTC))
        august = alice.get("/v1/credits").json()["monthly_credits"]
    assert (july, july + august) == (1000 * (33 - day), 32_000 + 1000)


@pytest.mark.parametrize(("day", "is_explained"), [(1, False), (10, True)])
def test_the_billing_page_explains_a_share_of_a_plans_credits(kaiwu, day, is_explained):
    with time_machine.travel(datetime(2021, 7, day, tzinfo=UTC), tick=False):
        redeem(alice := kaiwu.customer(), *make("--plan", new_plan(32_000), "--months", "1"))
        visitor = Visitor()
        visitor.client.force_login(alice.user)
        page = visitor.open("/dashboard/billing").text
    assert ("It is paid for until" in page, "only part of this month" in page) == (True, is_explained)


def test_what_an_ended_plan_paid_for_is_not_taken_from_the_next(kaiwu):
    first, second = make("--plan", new_plan(31_000), "--months", "1", "--count", "2")
    with time_machine.travel(datetime(2021, 6, 11, tzinfo=UTC), tick=False) as clock:
        redeem(alice := kaiwu.customer(credits=0), first)
        clock.move_to(datetime(2021, 7, 2, tzinfo=UTC))
        with open_books(organisation_id=alice.organisation.pk) as books:
            books.settle(books.hold(10_000_000), 10_000_000)
        clock.move_to(datetime(2021, 7, 12, tzinfo=UTC))
        assert redeem(alice, second).json()["credits_remaining"] == 20_000


def test_staff_can_take_back_a_codes_credits_once(alice):
    redeem(alice, *make("--credits", "500"))
    operator, form = Visitor.signed_in(is_staff=True, is_superuser=True), "//form[@id='account_form']"
    operator.open(f"/admin/billing/account/{alice.account.pk}/change/")
    [purchase] = operator.page.xpath("//select[@name='take_back']/option[contains(., '500 · …')]/@value")
    assert "needs a reason" in operator.submit(form, take_back=purchase).text
    operator.submit(form, take_back=purchase, reason="The cheque bounced")
    assert "already been taken back" in operator.resend().text
    assert (alice.account.bought, alice.account.purchases.get().state) == (0, "taken_back")
    assert ledger.discrepancies(alice.account.pk) == []


def test_a_code_for_a_lesser_plan_is_refused(alice):
    [code] = make("--plan", new_plan(10), "--months", "1")
    assert redeem(alice, code).json()["code"] == "code_not_applicable"


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [("--plan Nowhere --months 1", "No plan is called"), ("--credits 5 --months 1", "either credits")],
)
def test_the_command_says_what_is_wrong(database, arguments, problem):
    with pytest.raises(CommandError, match=problem):
        make(*arguments.split())


def test_admin_shows_a_batch_once_and_a_reload_makes_no_second(alice):
    operator, name = Visitor.signed_in(is_staff=True, is_superuser=True), uuid4().hex
    operator.open("/admin/billing/codebatch/add/")
    operator.submit("//form[@id='codebatch_form']", name=name, count="3", credits="2.5")
    made = operator.page.xpath("//textarea")[0].text.split()
    assert [redeem(alice, code).json()["credits_added"] for code in made] == [2.5] * 3
    assert "already been made" in operator.resend().text
    page = operator.open(f"/admin/billing/codebatch/{CodeBatch.objects.get(name=name).pk}/change/")
    assert (page.status, made[0] in page.text) == (200, False)


def test_staff_can_end_a_prepaid_plan_early(alice):
    [code] = make("--plan", new_plan(9000), "--months", "3")
    assert redeem(alice, code).json()["monthly_credits"] > 1000
    operator = Visitor.signed_in(is_staff=True, is_superuser=True).open("/admin/billing/account/")
    shown = f"string(//tr[.//input[@value='{alice.account.pk}']]/td[contains(@class, 'prepaid_plan')])"
    assert operator.page.xpath(shown) == alice.account.prepaid_plan.name
    chosen = {"action": "end_prepaid_plan", "_selected_action": alice.account.pk}
    for changed in 1, 0:
        assert f"changed: {changed}" in operator.post("/admin/billing/account/", **chosen).text
        assert (alice.account.allowance, operator.page.xpath(shown)) == (1_000_000, "-")
