from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal
from typing import Any, cast

from allauth.account.models import EmailAddress
from django import forms
from django.contrib import admin
from django.db import transaction
from django.db.models import OuterRef, QuerySet, Subquery
from django.http import HttpRequest
from django.utils.text import capfirst
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from accounts import admin_sign_in, free_credits, teams  # noqa: F401  The first registers its pages.
from accounts.admin_keys import LimitedForm
from accounts.deletion import lock_with_organisations, to_go_with
from accounts.legal.admin import consent
from accounts.long_lists import LongList
from accounts.models import Membership, Organisation, Role, User
from accounts.organisations import organisation_of
from core.errors import fill


class TeamAdmin(LongList):
    """Whatever an operator does to memberships, each team keeps an owner and a former member's keys stop."""

    path_from_membership: str

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        with self._mending([form.instance]):
            super().save_related(request, form, formsets, change)

    def delete_model(self, request: HttpRequest, obj: Any) -> None:
        with self._mending([obj]):
            super().delete_model(request, obj)

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> None:
        with self._mending(queryset):
            super().delete_queryset(request, queryset)

    @contextmanager
    def _mending(self, rows: Any) -> Iterator[None]:
        touched = Membership.objects.filter(**{f"{self.path_from_membership}__in": [row.pk for row in rows]})
        with transaction.atomic():
            before = list(touched.order_by("organisation"))
            for membership in before:
                teams.lock_organisation(membership.organisation_id)
            yield
            for membership in [*before, *touched]:
                teams.end_lost_rights(membership)
                teams.ensure_owner(membership.organisation_id)


class MembershipRow(LimitedForm):
    """A saved row offers only what it has, because a search box would make a query to show that."""

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        for name in self.fields.keys() & {"user", "organisation"} if self.instance.pk else ():
            field: Any = self.fields[name]
            chosen = getattr(self.instance, name)
            field.widget.widget = forms.Select(choices=[(chosen.pk, str(chosen))])


class MembershipInline(admin.TabularInline[Membership, Any]):
    model = Membership
    form = MembershipRow
    autocomplete_fields = ["user", "organisation"]
    extra = 0

    def get_queryset(self, request: HttpRequest) -> QuerySet[Membership]:
        return super().get_queryset(request).select_related("user", "organisation")


class UserForm(forms.ModelForm[User]):
    email = forms.EmailField(
        label=_("Email"),
        max_length=254,
        help_text=_("A new user sets a password with “Forgot your password?” on the sign-in page."),
    )

    def clean_email(self) -> str:
        email: str = self.cleaned_data["email"].lower()
        if EmailAddress.objects.filter(email=email).exclude(user_id=self.instance.pk).exists():
            raise forms.ValidationError(_("Another user has this address."))
        return email


@admin.register(User)
class UserAdmin(TeamAdmin):
    path_from_membership = "user"
    path_to_user = "pk"
    form = UserForm
    fields = [
        "email",
        "is_active",
        "is_guest",
        "is_staff",
        "is_superuser",
        "groups",
        "date_joined",
        "last_login",
        "consent",
    ]
    readonly_fields = ["date_joined", "last_login", "consent"]
    consent = staticmethod(consent)
    filter_horizontal = ["groups"]
    inlines = [MembershipInline]
    list_display = ["email", "is_active", "is_staff", "date_joined", "last_login"]
    list_filter = ["is_active", "is_guest", "is_staff"]
    search_fields = ["email"]

    def lookup_allowed(self, lookup: str, value: str, request: HttpRequest) -> bool:
        return not lookup.startswith("password") and super().lookup_allowed(lookup, value, request)

    def save_model(self, request: HttpRequest, obj: User, form: UserForm, change: bool) -> None:
        if not change:
            obj.set_unusable_password()
        obj.save()
        if "email" in form.changed_data:
            _replace_address(obj)
            # Otherwise the old address would outlive the account, as an organisation's name.
            Organisation.objects.filter(name=form.initial.get("email")).update(name=obj.email)

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """List too the organisations that would be left with no member, and ask for the right to delete them."""
        rows, counts, rights, protected = super().get_deleted_objects(objs, request)
        if emptied := to_go_with(*objs):
            rows += [f"{capfirst(_('organisation'))}: {each}" for each in emptied]
            counts = {**counts, str(_("organisations")): len(emptied)}
            rows += _credits_lost(emptied)
            if not request.user.has_perm("accounts.delete_organisation"):
                rights.add(str(_("organisation")))
        return rows, counts, rights, protected

    def delete_model(self, request: HttpRequest, obj: User) -> None:
        self.delete_queryset(request, User.objects.filter(pk=obj.pk))

    @transaction.atomic
    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[User]) -> None:
        lock_with_organisations(*queryset)
        to_go_with(*queryset).delete()
        super().delete_queryset(request, queryset)

    def save_related(self, request: HttpRequest, form: UserForm, formsets: Any, change: bool) -> None:
        super().save_related(request, form, formsets, change)
        # This follows the inline's save, so that a user added to a team gets no second organisation.
        if not change:
            organisation = organisation_of(form.instance)
            if free_credits.reserve(form.instance):
                free_credits.claim(form.instance, organisation)


def _credits_lost(organisations: QuerySet[Organisation]) -> list[str]:
    owed = organisations.filter(account__bought__gt=0).values_list("name", "account__bought")
    warning = gettext("Its bought credits are lost: %(credits)s.")
    # The ledger counts thousandths.
    return [f"{name}: {warning % {'credits': f'{Decimal(bought) / 1000:,}'}}" for name, bought in owed]


def _replace_address(user: User) -> None:
    """Put the address in a new row, so that the old address and the links mailed to it stop working."""
    addresses = EmailAddress.objects.filter(user=user)
    verified = addresses.filter(verified=True).exists()
    addresses.delete()
    EmailAddress.objects.create(user=user, email=user.email, primary=True, verified=verified)


@admin.register(Organisation)
class OrganisationAdmin(TeamAdmin):
    path_from_membership = "organisation"
    path_to_user = "memberships__user"
    inlines = [MembershipInline]
    list_display = ["name", "id", "owner", "suspended", "created_at"]
    list_filter = ["suspended"]
    search_fields = ["name"]
    actions = ["suspend", "reinstate"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Organisation]:
        owners = Membership.objects.filter(organisation=OuterRef("pk"), role=Role.OWNER).order_by("pk")
        organisations: QuerySet[Organisation] = super().get_queryset(request)
        return organisations.annotate(owner=Subquery(owners.values("user__email")[:1]))

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        rows, *rest = super().get_deleted_objects(objs, request)
        return [*rows, *_credits_lost(Organisation.objects.filter(pk__in=[each.pk for each in objs]))], *rest

    @admin.display(description=_("Owner"))
    def owner(self, organisation: Any) -> str | None:
        return cast(str | None, organisation.owner)

    @admin.action(description=_("Suspend the selected organisations"), permissions=["change"])
    def suspend(self, request: HttpRequest, organisations: QuerySet[Organisation]) -> None:
        self._set_suspended(request, organisations, True)

    @admin.action(description=_("Lift the suspension of the selected organisations"), permissions=["change"])
    def reinstate(self, request: HttpRequest, organisations: QuerySet[Organisation]) -> None:
        self._set_suspended(request, organisations, False)

    def _set_suspended(self, request: HttpRequest, chosen: QuerySet[Organisation], suspended: bool) -> None:
        changed = chosen.exclude(suspended=suspended)
        for organisation in changed:
            self.log_change(request, organisation, [{"changed": {"fields": ["suspended"]}}])
        count = changed.update(suspended=suspended)
        self.message_user(request, fill(_("Organisations changed: %(count)d."), count=count))


@admin.register(Membership)
class MembershipAdmin(TeamAdmin):
    path_from_membership = "pk"
    path_to_user = "user"
    form = LimitedForm
    autocomplete_fields = ["user", "organisation"]
    list_display = ["user", "organisation", "role", "created_at"]
    list_filter = ["role"]
    search_fields = ["user__email", "organisation__name"]

    def save_model(self, request: HttpRequest, obj: Membership, form: Any, change: bool) -> None:
        with self._mending([obj]):
            obj.save()
