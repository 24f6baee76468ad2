"""These calls turn the API's 404 into the dashboard's own."""

from django.http import Http404, HttpRequest

from accounts.models import Membership
from billing.views import KeyedView
from core.api.views import present
from dashboard import operations

_ROWS = 25


def fetch(
    request: HttpRequest,
    membership: Membership,
    method: str,
    view: type[KeyedView],
    uid: str,
    **query: object,
) -> operations.ApiReply:
    return _found(operations.run(request, membership, method, view, operations.as_query(**query), id=uid))


def fetch_page(request: HttpRequest, membership: Membership, view: type[KeyedView]) -> operations.ApiReply:
    """Fetch one page of a list, from the cursor in the request's own address."""
    sent = operations.as_query(limit=_ROWS, **present(cursor=request.GET.get("cursor")))
    return _found(operations.run(request, membership, "GET", view, sent))


def _found(reply: operations.ApiReply) -> operations.ApiReply:
    if reply.status == 404:
        raise Http404
    return reply
