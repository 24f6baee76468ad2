"""When a user or an organisation is deleted, each app removes its own data."""

import re
from typing import Any

from django.contrib.admin.models import LogEntry
from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.utils.translation import gettext as _

from accounts import free_credits
from accounts.models import Invitation, Membership, Organisation, Role, User
from accounts.organisations import lock_user
from accounts.teams import ChangeRefused, lock_organisation

_OTHERS = Membership.objects.filter(organisation=OuterRef("organisation")).exclude(pk=OuterRef("pk"))


def to_hand_over(user: User) -> QuerySet[Membership]:
    """Return the memberships in which the user is the only owner, but not the only member."""
    owned = user.memberships.filter(role=Role.OWNER).select_related("organisation")
    return owned.filter(Exists(_OTHERS), ~Exists(_OTHERS.filter(role=Role.OWNER)))


def to_go_with(*users: User) -> QuerySet[Organisation]:
    """Return the organisations that have no members but these users."""
    theirs = Membership.objects.filter(user__in=users).filter(~Exists(_OTHERS.exclude(user__in=users)))
    return Organisation.objects.filter(pk__in=theirs.values("organisation"))


def is_last_operator(user: User) -> bool:
    others = User.objects.filter(is_superuser=True, is_active=True).exclude(pk=user.pk)
    return user.is_superuser and not others.exists()


def lock_with_organisations(*users: User) -> None:
    """Until the transaction ends, nobody joins or leaves the users' organisations."""
    for user in sorted(users, key=lambda each: each.pk):
        lock_user(user)
    theirs = Membership.objects.filter(user__in=users).order_by("organisation")
    for organisation_id in theirs.values_list("organisation", flat=True):
        lock_organisation(organisation_id)


@transaction.atomic
def delete_account(user: User) -> None:
    lock_with_organisations(user)
    if is_last_operator(user):
        raise ChangeRefused(_("You are this server's only admin. Make another first."))
    if to_hand_over(user).exists():
        raise ChangeRefused(_("Transfer ownership of your organisations that have other members first."))
    to_go_with(user).delete()
    user.delete()


def forget_address(instance: User, **_signal: Any) -> None:
    """Remove the user's email address from the rows that outlive the user."""
    email = instance.email.lower()
    free_credits.remember_address(instance)
    Invitation.objects.filter(email=email).delete()
    # A longer address that contains this one is someone else's.
    whole = re.compile(rf"(?<![\w.+-]){re.escape(email)}(?![.-]?\w)", re.IGNORECASE | re.ASCII)
    for rows, column in (Organisation.objects.all(), "name"), (LogEntry.objects.all(), "object_repr"):
        for pk, text in list(rows.filter(**{f"{column}__icontains": email}).values_list("pk", column)):
            rows.filter(pk=pk).update(**{column: whole.sub(f"#{pk}", text)})
