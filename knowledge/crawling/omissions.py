from collections.abc import Mapping

from django.utils.translation import gettext_lazy as _

from core.api.fields import printable
from core.errors import Message, fill

_SHOWN = 200  # Characters of an address.
_MESSAGES: dict[str, Message] = {
    "sitemap_unread": _("A sitemap could not be read, so pages may be missing: %(url)s"),
    "sitemaps_cut": _("The site has more sitemaps than are read, so pages may be missing: %(url)s"),
    "links_cut": _("A page or a sitemap has more links than are read, so pages may be missing: %(url)s"),
    "links_unread": _("Some pages could not be read for their links, such as %(url)s"),
    "long_link": _("Very long links were not followed, such as %(url)s"),
    # Only crawls that an earlier version stored have this one.
    "office_file": _("Links to office files were not followed, such as %(url)s"),
    "calendar": _("Links that look like an endless calendar were not followed, such as %(url)s"),
    "loop": _("Links that look like a loop were not followed, such as %(url)s"),
    "too_deep": _("Links beyond the greatest depth were not followed, such as %(url)s"),
    "robots_cut": _("Only the start of robots.txt was read: %(url)s"),
}


def warnings_of(omissions: Mapping[str, str]) -> list[Message]:
    """`omissions` has each code that applies, with the first address that it applied to."""
    return [fill(_MESSAGES[code], url=printable(url, _SHOWN)) for code, url in sorted(omissions.items())]
