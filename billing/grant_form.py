from typing import Any

from django import forms
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from billing.books import Books
from billing.buying import codes
from billing.models import Account, Entry
from billing.units import CreditsInput, as_credits, month_of

# After the Back button, a browser would otherwise type the last grant into the form again.
_NOT_RESTORED = {"autocomplete": "off"}


class GrantForm(forms.ModelForm[Account]):
    grant = CreditsInput(
        label=_("Grant credits"),
        required=False,
        widget=forms.NumberInput(_NOT_RESTORED),
        help_text=_("They last until the next reset."),
    )
    reverse = forms.IntegerField(
        label=_("Reverse a grant"),
        required=False,
        widget=forms.Select(_NOT_RESTORED),
        help_text=_("Takes back one of this month's grants in full, even if it is spent."),
    )
    take_back = forms.IntegerField(
        label=_("Take back a code"),
        required=False,
        widget=forms.Select(_NOT_RESTORED),
        help_text=_("Takes back a redeemed code's credits in full, even if they are spent."),
    )
    reason = forms.CharField(
        label=_("Reason"),
        required=False,
        max_length=200,
        widget=forms.TextInput(_NOT_RESTORED),
        help_text=_("The organisation sees it in its ledger."),
    )
    # This holds the id of the account's newest grant when the form was drawn.
    newest_grant = forms.IntegerField(required=False, widget=forms.HiddenInput)

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        account_id = self.instance.pk or 0
        self.initial["newest_grant"] = Entry.objects.grants(account_id).values_list("pk", flat=True).first()
        standing = Entry.objects.standing_grants(account_id, month_of(timezone.now()))
        self.fields["reverse"].widget.choices = _choices(standing, "amount", "reason")
        self.fields["take_back"].widget.choices = _choices(
            codes.redeemed_for_credits(account_id), "credited", "name"
        )

    def clean_reason(self) -> str:
        reason: str = self.cleaned_data["reason"]
        if self.cleaned_data.get("grant") and not reason:
            raise forms.ValidationError(_("A grant needs a reason."))
        if self.cleaned_data.get("reverse") and not reason:
            raise forms.ValidationError(_("Reversing a grant needs a reason."))
        if self.cleaned_data.get("take_back") and not reason:
            raise forms.ValidationError(_("Taking back a code needs a reason."))
        return reason

    def enter_in(self, books: Books) -> list[str]:
        """Make the entries that were asked for, and return a remark on each that had been made already."""
        amount, grant_id, reason = (self.cleaned_data[name] for name in ("grant", "reverse", "reason"))
        remarks = []
        if grant_id and not books.reverse(grant_id, reason):
            remarks.append(gettext("That grant had already been reversed, or had lapsed."))
        if (purchase_id := self.cleaned_data["take_back"]) and not codes.take_back(
            books, purchase_id, reason
        ):
            remarks.append(gettext("That code had already been taken back."))
        since = Entry.objects.grants(books.account_id).filter(pk__gt=self.cleaned_data["newest_grant"] or 0)
        if amount and since.filter(amount=amount, reason=reason).exists():
            remarks.append(gettext("This grant had already been made, so it was not repeated."))
        elif amount:
            books.grant(amount, reason)
        return remarks


def _choices(rows: QuerySet[Any], amount: str, label: str) -> list[tuple[int | str, str]]:
    listed = rows.values_list("pk", amount, label, "created_at")
    named = [(pk, f"{as_credits(size):,} · {text} · {at:%Y-%m-%d %H:%M}") for pk, size, text, at in listed]
    return [("", "---------"), *named]
