"""The admin and key that a new installation starts with."""

from django.db import transaction
from django.db.models import Q
from django.utils.crypto import get_random_string

from accounts.keys import issue_key
from accounts.models import Scope, User
from accounts.organisations import organisation_of, verified_user
from billing.ledger import set_limits

ADMIN_EMAIL = "admin@localhost"

_WELCOME = """
Kaiwu made a local admin and an API key. They are shown only this once.

  Dashboard  {base}/dashboard
  Email      {email}
  Password   {password}
  API key    {key}

Try it:

  curl {base}/v1/search -H 'Authorization: Bearer {key}' -H 'Content-Type: application/json' -d '{body}'
"""


@transaction.atomic
def welcome(base: str) -> str | None:
    """What to tell the operator, or None if there is already an admin."""
    if User.objects.filter(Q(is_superuser=True) | Q(email=ADMIN_EMAIL)).exists():
        return None
    admin, password = verified_user(ADMIN_EMAIL), get_random_string(20)
    admin.is_staff = admin.is_superuser = True
    admin.set_password(password)
    admin.save()
    organisation = organisation_of(admin)
    set_limits(organisation.pk, credits=1_000_000, rate=6000)
    _key, secret = issue_key(organisation, admin, "First key", scopes=Scope.values)
    body = '{"query": "台灣 AI 基本法"}'
    return _WELCOME.format(base=base, email=ADMIN_EMAIL, password=password, key=secret, body=body)
