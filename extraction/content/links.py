import re

from ada_url import join_url

_MAX_LENGTH = 2000
# What the URL standard leaves as it is, but Markdown would act on.
_ACTIVE = re.compile(r'[ <>\\`|"]')


def absolute(reference: str, base_url: str, *, mail: bool = False) -> str | None:
    """Return the address that a browser would go to, if it is on the web."""
    if len(reference) > _MAX_LENGTH:
        return None
    try:
        url = join_url(base_url, reference)
    except ValueError:
        return None
    is_wanted = url.startswith(("http://", "https://")) or (mail and url.startswith("mailto:"))
    return _ACTIVE.sub(lambda found: f"%{ord(found[0]):02X}", url) if is_wanted else None
