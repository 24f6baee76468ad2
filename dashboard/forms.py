from datetime import UTC, datetime, time, timedelta

from django import forms
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from accounts.models import DEFAULT_SCOPES, MAX_CREDITS, Scope

LONGEST_LIFE = timedelta(days=3653)


class KeyForm(forms.Form):
    name = forms.CharField(label=_("Name"), max_length=100)
    scopes = forms.MultipleChoiceField(
        label=_("Scopes"),
        choices=Scope.choices,
        initial=list(DEFAULT_SCOPES),
        widget=forms.CheckboxSelectMultiple,
        help_text=_("The knowledge scopes reach your organisation's own documents."),
        error_messages={"required": _("Choose at least one scope.")},
    )
    expires_at = forms.DateField(
        label=_("Expiry date"),
        required=False,
        widget=forms.DateInput({"type": "date"}),
        help_text=_("Optional. The key works until the end of this day, UTC."),
    )
    monthly_cap = forms.IntegerField(
        label=_("Monthly cap"),
        required=False,
        min_value=1,
        max_value=MAX_CREDITS,
        help_text=_("Optional. The most credits that this key may spend in a month."),
    )
    # The user's newest key when the form was drawn. A reload sends one that is no longer the newest.
    newest_key = forms.CharField(required=False, widget=forms.HiddenInput)

    def clean_expires_at(self) -> datetime | None:
        if not (day := self.cleaned_data["expires_at"]):
            return None
        today = timezone.now().date()
        if day < today:
            raise forms.ValidationError(_("This date has passed."))
        if day > today + LONGEST_LIFE:
            raise forms.ValidationError(
                _("Choose a date within ten years, or none for a key that never expires.")
            )
        return datetime.combine(day, time.max, UTC)
