"""Each page stays tied to the organisation that it was drawn for, whatever another tab has chosen since.

This middleware adds that organisation to its links, forms and redirects, so that no template can forget to.
"""

import re
from html import escape, unescape
from urllib.parse import parse_qs, urlsplit

from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.utils.deprecation import MiddlewareMixin

PARAMETER = "org"
HEADER = "X-Organisation"  # A page's scripts send this.

# Users' text cannot match these, because its `<` is escaped.
_ADDRESS = re.compile(
    r'(<a\s(?:[^<>]*?\s)?href="|<input type="hidden" name="next" value=")((?:/dashboard|\?)[^"]*)'
)
_FORM = re.compile(r"<form\b[^<>]*>")


def named_by(request: HttpRequest) -> str | None:
    """Return the organisation's id as the request gives it, if it does."""
    return request.headers.get(HEADER) or request.POST.get(PARAMETER) or request.GET.get(PARAMETER)


def naming(url: str, organisation_id: int) -> str:
    """Return the URL with the organisation added, unless it names one already."""
    parts = urlsplit(url)
    if PARAMETER in parse_qs(parts.query):
        return url
    return parts._replace(query=f"{parts.query}&{PARAMETER}={organisation_id}".lstrip("&")).geturl()


class OwnOrganisationMiddleware(MiddlewareMixin):
    def process_response(self, request: HttpRequest, response: HttpResponseBase) -> HttpResponseBase:
        if not (membership := getattr(request, "membership", None)):
            return response
        if response.get("Location", "").startswith("/dashboard") and named_by(request):
            response["Location"] = naming(response["Location"], membership.organisation_id)
        elif isinstance(response, HttpResponse) and response.get("Content-Type", "").startswith("text/html"):
            response.content = _tied(response.text, membership.organisation_id)
        return response


def _tied(page: str, organisation_id: int) -> str:
    page = _ADDRESS.sub(lambda found: found[1] + escape(naming(unescape(found[2]), organisation_id)), page)
    return _FORM.sub(rf'\g<0><input type="hidden" name="{PARAMETER}" value="{organisation_id}">', page)
