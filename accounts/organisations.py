from allauth.account.models import EmailAddress
from django.db import transaction

from accounts.models import Membership, Organisation, Role, User


@transaction.atomic
def organisation_of(user: User) -> Organisation:
    """The user's first organisation. One is made for a user who has none."""
    User.objects.select_for_update().get(pk=user.pk)
    if membership := user.memberships.select_related("organisation").order_by("pk").first():
        return membership.organisation
    organisation = Organisation.objects.create(name=user.email)
    Membership.objects.create(organisation=organisation, user=user, role=Role.OWNER)
    return organisation


@transaction.atomic
def verified_user(email: str) -> User:
    """The user with this address, made if need be, and verified on the operator's word."""
    user = User.objects.filter(email__iexact=email).first() or User.objects.create_user(email)
    if not EmailAddress.objects.filter(user=user, email=user.email, verified=True).exists():
        # Whoever chose the password never proved that the address is theirs.
        user.set_unusable_password()
        user.save(update_fields=["password"])
        EmailAddress.objects.update_or_create(
            user=user, email=user.email, defaults={"verified": True, "primary": True}
        )
    return user
