from collections.abc import Iterable

from knowledge.drafts import Draft, hashed, url_key
from knowledge.likeness import are_copies
from knowledge.models import Document

_COPIES_COMPARED = 5  # Of the stored pages with its path and title, the latest.


def document_of(organisation_id: int, url: str) -> Document | None:
    pages = Document.objects.filter(organisation_id=organisation_id, identity=hashed(url_key(url)))
    return pages.defer("markdown", "details").first()


def is_stored_elsewhere(organisation_id: int, landing: Draft, beside: Iterable[Draft] = ()) -> bool:
    """Return whether a redirect led to a page that is stored, or about to be, under another query string.

    A notice or a sign-in page has a new address for each page that leads to it: /sso?next=/a, /sso?next=/b.
    """
    path, mark, _query = (landing.url or "").partition("?")
    if not mark or document_of(organisation_id, landing.url or ""):
        return False
    start = path + mark
    stored = Document.objects.filter(organisation_id=organisation_id, page_url__startswith=start, name="")
    texts = list(stored.order_by("-pk").values_list("text", "title", "page_url")[:_COPIES_COMPARED])
    texts += [(d.document.text, d.title, d.url or "") for d in beside if (d.url or "").startswith(start)]
    return any(
        title == (landing.document.title or url) and are_copies(text, landing.document.text)
        for text, title, url in texts
    )
