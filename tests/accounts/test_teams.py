"""Races, each on real connections. `tests/test_postgres.py` repeats them on PostgreSQL."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from threading import Barrier

import pytest
from django.core.exceptions import ObjectDoesNotExist, PermissionDenied
from django.db import connections

from accounts import deletion, invitations, teams
from accounts.models import Membership, Organisation, Role
from accounts.organisations import organisation_of, verified_user
from tests.support.browser import new_email

pytestmark = pytest.mark.usefixtures("database")
ROUNDS = 6


def race(*changes):
    """How many went through."""
    start = Barrier(len(changes))

    def run(change):
        connections["default"].ensure_connection()
        start.wait()
        try:
            change()
        except (teams.ChangeRefused, PermissionDenied, ObjectDoesNotExist):
            return False
        finally:
            connections.close_all()
        return True

    with ThreadPoolExecutor(len(changes)) as pool:
        return sum(pool.map(run, changes))


def cast(*roles):
    organisation = Organisation.objects.create(name="Racing")
    return [organisation.memberships.create(user=verified_user(new_email()), role=role) for role in roles]


@pytest.mark.parametrize(
    ("second_role", "changes"),
    [
        ("owner", lambda a, b, c: [partial(teams.leave, a), partial(teams.leave, b)]),
        (
            "owner",
            lambda a, b, c: [partial(teams.remove, a, b.pk), partial(teams.set_role, b, a.pk, Role.MEMBER)],
        ),
        ("owner", lambda a, b, c: [partial(deletion.delete_account, each.user) for each in (a, b)]),
        ("admin", lambda a, b, c: [partial(teams.transfer, a, b.pk), partial(teams.transfer, a, c.pk)]),
        ("admin", lambda a, b, c: [partial(teams.transfer, a, b.pk), partial(teams.leave, b)]),
        ("admin", lambda a, b, c: [partial(teams.transfer, a, c.pk), partial(teams.remove, b, c.pk)]),
        (
            "admin",
            lambda a, b, c: [partial(teams.transfer, a, b.pk), partial(deletion.delete_account, b.user)],
        ),
    ],
)
def test_in_a_race_one_change_wins_and_one_owner_is_left(second_role, changes):
    for _ in range(ROUNDS):
        members = cast("owner", second_role, "member")
        assert race(*changes(*members)) == 1
        assert Membership.objects.filter(organisation=members[0].organisation_id, role="owner").count() == 1


def test_in_a_race_an_invitation_is_used_once():
    (owner,), user = cast("owner"), verified_user(new_email())
    invitation, _token = invitations.invite(owner, user.email, Role.MEMBER)
    assert race(*[partial(invitations.accept, invitation, user)] * 4) == 1


def test_in_a_race_one_new_organisation_gets_the_free_credits():
    user = verified_user(new_email())
    race(partial(organisation_of, user), *[partial(teams.make, user, "Mine")] * 4)
    assert user.memberships.filter(organisation__gets_free_credits=True).count() == 1
