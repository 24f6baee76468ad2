"""Checking a claim against the organisation's documents and the papers."""

import pytest

from tests.mcp.wire import use
from tests.support.knowledge import Owner, draft

LEAVE = "新進員工每年有十四天特別休假。"


def verify(customer, claim, **body):
    return customer.post("/v1/verify", json={"claim": claim, **body})


@pytest.fixture
def owner(kaiwu):
    owner = Owner(kaiwu)
    owner.add(draft("請假規定", f"本規定適用於全體員工。{LEAVE}"))
    return owner


def test_knowledge_settles_a_claim_and_nothing_goes_out(engine, owner):
    reply = verify(owner.client, "新进员工每年有14天特别休假", sources=["knowledge"]).json()
    [citation] = reply["citations"]
    assert (reply["verdict"], citation["quote"], citation["title"]) == ("supported", LEAVE, "請假規定")
    assert "unsupported" in use(
        owner.client, "verify", claim="新進員工每年有七天特別休假", sources=["knowledge"]
    )
    assert engine.requests == []


def test_documents_are_read_only_by_their_owner_and_only_when_asked_for(engine, owner, kaiwu):
    assert verify(owner.client, LEAVE).json()["citations"] == []
    assert verify(owner.client, LEAVE, texts=["今天下雨。"]).json()["citations"] == []
    assert verify(Owner(kaiwu).client, LEAVE, sources=["knowledge"]).json()["citations"] == []


def test_given_texts_are_weighed_with_what_is_found(engine, owner):
    reply = verify(owner.client, LEAVE, texts=["新進員工每年有十天特別休假。"], sources=["knowledge"]).json()
    assert (reply["verdict"], len(reply["citations"]), engine.requests) == ("inconclusive", 2, [])


@pytest.mark.parametrize("source", ["knowledge", "papers"])
def test_each_source_needs_its_scope(kaiwu, source):
    customer = kaiwu.customer(scopes=["search"])
    assert (verify(customer, LEAVE, sources=[source]).status_code, customer.spent) == (403, 0)


def test_an_empty_list_is_not_taken_for_the_web(engine, alice):
    assert (verify(alice, LEAVE, sources=[]).status_code, engine.requests) == (400, [])
