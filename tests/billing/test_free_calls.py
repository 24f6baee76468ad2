from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone

from accounts.keys import authenticate
from billing import ledger
from billing.admission import admit_free, end_free
from billing.calls import Call
from billing.models import Account, Entry, KeyUsage, Plan
from core.errors import ApiError

SCOPES = ["search", "papers", "knowledge:read", "knowledge:write"]


def begin(customer):
    return admit_free(Call("req_free", "/v1/knowledge", authenticate(customer.secret)))


def test_they_leave_nothing_in_the_ledger_and_count_as_a_keys_last_use(kaiwu):
    alice = kaiwu.customer(scopes=SCOPES)
    replies = [*map(alice.get, ["/v1/knowledge", "/v1/usage", "/v1/papers/meta-catalog"])]
    replies += [alice.get("/v1/papers/content?doc_id=none"), alice.delete("/v1/knowledge/doc_none")]
    assert [reply.status_code for reply in replies] == [200, 200, 200, 400, 404]
    assert list(Entry.objects.filter(account=alice.account).values_list("kind", flat=True)) == ["reset"]
    assert KeyUsage.objects.get(key=alice.key).used == 0


def test_they_keep_to_scope_and_rate(kaiwu):
    assert kaiwu.customer().get("/v1/knowledge").json()["code"] == "insufficient_scope"
    alice = kaiwu.customer(scopes=SCOPES, rate=1)
    assert [alice.get("/v1/knowledge").json().get("code") for _ in range(2)] == [None, "rate_limited"]


@pytest.fixture
def one_at_a_time(kaiwu):
    alice = kaiwu.customer(scopes=SCOPES)
    plan = Plan.objects.create(name=alice.user.email, max_in_flight=1)
    Account.objects.filter(organisation=alice.organisation).update(plan=plan)
    return alice


def test_they_share_the_limit_of_calls_in_flight_with_paid_calls(one_at_a_time):
    alice, running = one_at_a_time, begin(one_at_a_time)
    refused = alice.get("/v1/knowledge"), alice.search("tea", sources=["knowledge"])
    assert {reply.json()["code"] for reply in refused} == {"too_many_in_flight"}
    assert ledger.discrepancies(running.account_id) == []
    end_free(running)
    assert alice.get("/v1/knowledge").status_code == 200


def test_one_whose_process_died_gives_up_its_place_exactly_once(one_at_a_time):
    alice, abandoned = one_at_a_time, begin(one_at_a_time)
    with time_machine.travel(timezone.now() + timedelta(seconds=151)):
        begin(alice)
        end_free(abandoned)
        with pytest.raises(ApiError, match="too_many_in_flight"):
            begin(alice)
    with time_machine.travel(timezone.now() + timedelta(seconds=310)):
        ledger.bring_up_to_date()
    assert alice.account.in_flight == 0
