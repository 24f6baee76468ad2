from uuid import uuid4

import pytest

from accounts.keys import Caller
from billing.call_log import write_row
from billing.calls import Call
from billing.trace import LogNotes
from tests.support.browser import Visitor
from tests.support.engines import hit


@pytest.fixture
def visitor(pages, alice, engine):
    """Alice, signed in."""
    engine.results = [hit("https://example.com/tea", "Oolong tea", "Oolong tea grows in Nantou.")]
    visitor = Visitor()
    visitor.client.force_login(alice.user)
    return visitor


@pytest.fixture
def log_call(alice):
    def write(query="", status=200, key_id=alice.key.pk, endpoint="/v1/search", spent=0):
        call = Call(f"req_{uuid4().hex}", endpoint, Caller(alice.organisation.pk, key_id))
        write_row(call, status, LogNotes(query), spent=spent)
        return call.request_id

    return write
