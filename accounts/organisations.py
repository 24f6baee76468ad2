from allauth.account.models import EmailAddress
from django.db import transaction

from accounts import free_credits
from accounts.models import Membership, Organisation, Role, User

CHOSEN_ORGANISATION = "organisation"  # A key of the session.


def lock_user(user: User) -> None:
    """Take this before any organisation's lock."""
    User.objects.select_for_update(no_key=True).get(pk=user.pk)


@transaction.atomic
def organisation_of(user: User) -> Organisation:
    """Return the user's first organisation, making one if they have none."""
    lock_user(user)
    if membership := user.memberships.select_related("organisation").order_by("pk").first():
        return membership.organisation
    return found_organisation(user, user.email)


def found_organisation(owner: User, name: str) -> Organisation:
    """Make an organisation. The caller must hold `lock_user(owner)`."""
    gets_free_credits = free_credits.reserve(owner)
    organisation = Organisation.objects.create(name=name, gets_free_credits=gets_free_credits)
    Membership.objects.create(organisation=organisation, user=owner, role=Role.OWNER)
    if gets_free_credits:
        free_credits.claim(owner, organisation)
    return organisation


@transaction.atomic
def verified_user(email: str) -> User:
    """Return the user with this address, made if need be, and marked as verified without any email."""
    user = User.objects.filter(email__iexact=email).first() or User.objects.create_user(email)
    if not EmailAddress.objects.filter(user=user, email=user.email, verified=True).exists():
        # Whoever chose the password never proved that the address is theirs.
        user.set_unusable_password()
        user.save(update_fields=["password"])
        EmailAddress.objects.update_or_create(
            user=user, email=user.email, defaults={"verified": True, "primary": True}
        )
    return user
