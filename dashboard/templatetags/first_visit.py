from django import template
from django.db.models import Count, Max, Q
from django.template.context import RequestContext

from accounts.keys import is_live
from accounts.models import DEFAULT_SCOPES
from core.api.views import base_url
from dashboard.access import membership_of
from dashboard.keys.snippets import snippets

register = template.Library()


@register.simple_tag(takes_context=True)
def first_steps(context: RequestContext) -> dict[str, object] | None:
    """Return the first steps to show, or None once the user has a live key in this organisation."""
    membership = membership_of(context.request)
    usable = is_live() & Q(organisation=membership.organisation_id)
    keys = membership.user.keys.aggregate(newest=Max("pk"), usable=Count("pk", filter=usable))
    if keys["usable"]:
        return None
    examples = snippets(base_url(context.request))
    return {"newest_key": str(keys["newest"] or ""), "scopes": DEFAULT_SCOPES, "snippets": examples}
