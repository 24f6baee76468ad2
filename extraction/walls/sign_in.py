"""A sign-in page seldom says that it stands in for another, so it is known by its form and its address."""

import re

from extraction.metadata.strings import weight
from extraction.walls.phrases import EXPLAINS
from retrieval.chinese import fold

_MAX_TEXT = 3000  # Bytes of UTF-8. No sign-in page says more, its legal notice included.
_BARE_TEXT = 400  # Bytes of UTF-8. A page with no more text needs one sign fewer.

_WORDS = "log[ _-]?[io]n|sign[ _-]?[io]n|sso|saml2?|oauth2?|auth(?:enticat(?:e|ion)|orize)?|adfs|cas|idp"
_ADDRESS = re.compile(rf"[/._-](?:{_WORDS})(?:[/._;-]|$)", re.I)
_TITLE = re.compile(rf"\b(?:{_WORDS})\b|登[录入陆]|单一签入|身[份分][认验]证", re.A)
_FIELD = re.compile(
    r"""<input\s[^<>]{0,500}?\b(?:type=["']?password|autocomplete=["']?username|name=["']?SAMLRequest)""",
    re.I,
)
# SAML's and OAuth's requests, and the usual names for where to go back to.
_HANDOVER = re.compile(
    r"(?:^|&)(?:SAMLRequest|client_id|next|continue|service|(?:redirect|return)(?:_?(?:to|ur[il]))?)=", re.I
)


def is_sign_in_page(source: str, url: str, title: str | None, text: str) -> bool:
    """No one sign is enough: any page may have a login box, and a manual has a page about signing in."""
    if len(text) > _MAX_TEXT or weight(text) > _MAX_TEXT or EXPLAINS.search(heading := fold(title or "")):
        return False
    address, _mark, query = url.partition("?")
    named = bool(_ADDRESS.search(address)) + bool(_TITLE.search(heading))
    asks = bool(_FIELD.search(source)) + bool(_HANDOVER.search(query))
    return named + asks >= (2 if weight(text) <= _BARE_TEXT else 3) and asks > 0
