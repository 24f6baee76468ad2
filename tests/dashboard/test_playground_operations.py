import pytest
from django.test import RequestFactory

from billing.models import RequestLog
from dashboard import operations
from dashboard.operations import as_json, as_query
from knowledge.api import KnowledgeView
from search.api.views import VerifyView

pytestmark = pytest.mark.usefixtures("pages")


def run(customer, *asked):
    request = RequestFactory().post("/", headers={"Host": "localhost"})
    request.user = customer.user
    return operations.run(request, customer.user.memberships.get(), *asked)


CLAIM = {"claim": "The well is 30 metres deep.", "texts": ["The well is 30 metres deep."]}


def test_a_page_is_charged_and_logged_like_a_key(alice):
    reply = run(alice, "POST", VerifyView, as_json(CLAIM))
    assert (reply.status, reply.error, reply.body["verdict"], alice.spent) == (200, "", "supported", 2)
    row = RequestLog.objects.get(request_id=reply.body["request_id"])
    assert (row.organisation_id, row.key_id, row.endpoint) == (alice.organisation.pk, None, "/v1/verify")


def test_a_query_string_reaches_the_view(alice):
    assert run(alice, "GET", KnowledgeView, as_query(limit=1)).body["documents"] == []
    assert run(alice, "GET", KnowledgeView, as_query(limit="x")).error.startswith("limit")


def test_a_suspended_organisation_is_refused(alice):
    alice.organisation.suspended = True
    alice.organisation.save()
    assert (run(alice, "POST", VerifyView, as_json(CLAIM)).body["code"], alice.spent) == (
        "organisation_suspended",
        0,
    )


def test_a_person_who_posts_too_often_is_refused_for_free(alice, monkeypatch):
    monkeypatch.setattr(operations, "POSTS_A_MINUTE", 0)
    assert (run(alice, "POST", VerifyView, as_json(CLAIM)).status, alice.spent) == (429, 0)
    assert run(alice, "GET", KnowledgeView, as_query()).status == 200
