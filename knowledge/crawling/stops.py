from enum import StrEnum

from django.utils.translation import gettext_lazy as _

from core.errors import Message, fill


class Stop(StrEnum):
    FINISHED = "finished"
    LIMIT = "limit"
    TIMEOUT = "timeout"
    CANCELLED = "cancelled"
    START_FAILED = "start_failed"
    SITE_UNAVAILABLE = "site_unavailable"
    SITE_CHANGED = "site_changed"
    RESULTS_FULL = "results_full"
    STORAGE_FULL = "storage_full"
    # These are the codes of the refusals that a call with the crawl's key would get.
    INSUFFICIENT_CREDITS = "insufficient_credits"
    KEY_CAP_REACHED = "key_cap_reached"
    INVALID_API_KEY = "invalid_api_key"
    INSUFFICIENT_SCOPE = "insufficient_scope"
    EMAIL_NOT_VERIFIED = "email_not_verified"
    ORGANISATION_SUSPENDED = "organisation_suspended"
    INTERNAL_ERROR = "internal_error"

    @property
    def is_thorough(self) -> bool:
        """A thorough run went as far as it was asked to."""
        return self in (Stop.FINISHED, Stop.LIMIT)


def cut_short(stop: Stop) -> Message:
    return fill(_("It ended early (%(reason)s), so pages may be missing."), reason=stop.value)
