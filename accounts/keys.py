import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery
from django.utils import timezone
from django.utils.crypto import get_random_string
from django.utils.translation import gettext_lazy as _

from accounts.addresses import billing_url
from accounts.models import DEFAULT_SCOPES, ApiKey, Membership, Organisation, Scope, User
from accounts.oauth.models import OAuthClient
from core import sql
from core.collection_limits import Limit, from_column, narrowest
from core.errors import ApiError, fill

KEY_PATTERN = re.compile(r"kw_[A-Za-z0-9]{32}")


@dataclass(frozen=True, slots=True)
class Caller:
    """A call is made for a caller. The dashboard, a command or a scheduled job has an organisation and no key."""

    organisation_id: int
    key_id: int | None = None
    scopes: frozenset[str] = frozenset(Scope.values)
    monthly_cap: int | None = None
    verified: bool = True
    suspended: bool = False
    collections: Limit = None
    member_id: int | None = None  # The membership of whoever calls from the dashboard.

    def require(self, scope: str | None) -> None:
        if self.suspended:
            url = billing_url(self.organisation_id)
            message = fill(_("This organisation is suspended. Ask the operator about it at %(url)s"), url=url)
            raise ApiError("organisation_suspended", message, billing_url=url)
        if not self.verified:
            raise ApiError("email_not_verified", _("The owner of this key has not verified their email."))
        if scope and scope not in self.scopes:
            raise ApiError("insufficient_scope", fill(_("This key lacks the %(scope)s scope."), scope=scope))


def issue_key(
    organisation: Organisation,
    user: User,
    name: str,
    *,
    scopes: Iterable[str] = DEFAULT_SCOPES,
    expires_at: datetime | None = None,
    monthly_cap: int | None = None,
    collections: Limit = None,
) -> tuple[ApiKey, str]:
    """Return the new key and its secret, which is not stored and cannot be shown again."""
    secret = "kw_" + get_random_string(32)
    key = ApiKey.objects.create(
        organisation=organisation,
        created_by=user,
        name=name,
        prefix=secret[:7],
        digest=ApiKey.digest_of(secret),
        scopes=" ".join(scopes),
        expires_at=expires_at,
        monthly_cap=monthly_cap,
        collections=collections,
    )
    return key, secret


def connect(member: Membership, client: OAuthClient, host: str, **terms: Any) -> ApiKey:
    """Return a new key for the application that `host` receives tokens for. `terms` are as for `issue_key`."""
    key, _never_shown = issue_key(
        member.organisation, member.user, f"{client.name[:50]} ({host[-47:]})", **terms
    )
    key.client, key.prefix = client, "OAuth"
    key.save(update_fields=["client", "prefix"])
    return key


def rotate_key(old: ApiKey, user: User, grace: timedelta) -> tuple[ApiKey, str]:
    """Issue `user` a key with the old one's terms. The old key stops working after `grace`."""
    terms: dict[str, Any] = {"expires_at": old.expires_at, "monthly_cap": old.monthly_cap}
    terms["collections"] = old.collections
    if old.created_by_id != user.pk:  # The new key leaves its first maker, but not their limit.
        terms["collections"] = reach_of(with_makers_limit(ApiKey.objects.all()).get(pk=old.pk))
    issued = issue_key(old.organisation, user, old.name, scopes=old.scopes.split(), **terms)
    same, end = ApiKey.objects.filter(pk=old.pk), timezone.now() + grace
    ApiKey.objects.filter(pk__in=[old.pk, issued[0].pk]).update(lineage=old.lineage or old.pk)
    if grace:
        same.exclude(expires_at__lt=end).update(expires_at=end)
    else:
        revoke_keys(same)
    return issued


def is_replaced() -> Exists:
    """Return a filter for the keys that have been rotated. Their expiry is only what is left of their grace."""
    return Exists(ApiKey.objects.filter(lineage=OuterRef("lineage"), pk__gt=OuterRef("pk")))


def with_makers_limit(keys: QuerySet[ApiKey]) -> QuerySet[ApiKey]:
    maker = Membership.objects.filter(organisation=OuterRef("organisation"), user=OuterRef("created_by"))
    return keys.annotate(makers_limit=Subquery(maker.values("collections")))


def reach_of(key: ApiKey) -> Limit:
    """Return the collections that a key from `with_makers_limit` reaches now."""
    return narrowest(key.collections, key.makers_limit)  # type: ignore[attr-defined]


def is_live() -> Q:
    """Return a filter for the keys that are neither revoked nor expired."""
    return Q(revoked_at=None) & (Q(expires_at=None) | Q(expires_at__gt=timezone.now()))


def revoke_keys(keys: QuerySet[ApiKey]) -> int:
    return keys.filter(revoked_at=None).update(revoked_at=timezone.now())


_LIVE_KEY = """
    SELECT k.organisation_id, k.id, k.scopes, k.monthly_cap, o.suspended, k.collections, m.collections,
           EXISTS (SELECT 1 FROM account_emailaddress e WHERE e.user_id = u.id AND e.verified)
    FROM accounts_apikey k
    JOIN accounts_organisation o ON o.id = k.organisation_id
    JOIN accounts_user u ON u.id = k.created_by_id
    LEFT JOIN accounts_membership m ON m.organisation_id = o.id AND m.user_id = u.id
    WHERE {which} AND k.revoked_at IS NULL AND (k.expires_at IS NULL OR k.expires_at > %s) AND u.is_active
"""
_BY_DIGEST = _LIVE_KEY.format(which="k.digest = %s")
_BY_ID = _LIVE_KEY.format(which="k.id = %s")
_BY_TOKEN = _LIVE_KEY.format(
    which="k.id = (SELECT key_id FROM accounts_oauthtoken WHERE digest = %s AND kind = 'access' AND expires_at > %s)"
)


def authenticate(secret: str) -> Caller:
    """Look the key up. This reads the database on every call, so that revoking takes effect at once."""
    if not secret:
        raise ApiError("missing_api_key", _("Send your API key as 'Authorization: Bearer kw_…'."))
    is_a_key = KEY_PATTERN.fullmatch(secret)
    return _caller(sql.one(_BY_DIGEST, ApiKey.digest_of(secret), timezone.now()) if is_a_key else None)


def authenticate_token(secret: str) -> Caller:
    """Look an OAuth access token up. Its caller is that of the key which it stands for."""
    if not secret:
        raise ApiError("missing_api_key", _("Connect through OAuth, or call /mcp with an API key."))
    now = timezone.now()
    if row := sql.one(_BY_TOKEN, ApiKey.digest_of(secret), now, now):
        return _caller(row)
    raise ApiError(
        "invalid_api_key", _("This access token is unknown, expired or revoked. An API key goes to /mcp.")
    )


def caller_with_key(key_id: int) -> Caller:
    """Return the caller for a job that runs in the name of the key that started it."""
    return _caller(sql.one(_BY_ID, key_id, timezone.now()))


def caller_without_key(organisation_id: int, member_id: int | None) -> Caller:
    """Return the caller for a job that was started from the dashboard. Older jobs did not record their member."""
    stands = Organisation.objects.filter(pk=organisation_id, suspended=False).exists()
    caller = Caller(organisation_id, suspended=not stands)
    if member_id is None:
        return caller
    if member := Membership.objects.filter(pk=member_id, user__is_active=True).first():
        return replace(caller, collections=member.collections)
    raise ApiError(
        "invalid_api_key", _("The member or the key that started it has lost access that it needs.")
    )


def _caller(row: tuple[Any, ...] | None) -> Caller:
    if not row:
        raise ApiError("invalid_api_key", _("This API key is unknown, expired or revoked."))
    organisation_id, key_id, scopes, cap, suspended, own_limit, makers_limit, verified = row
    limit = narrowest(from_column(own_limit), from_column(makers_limit))
    return Caller(
        organisation_id, key_id, frozenset(scopes.split()), cap, bool(verified), bool(suspended), limit
    )
