from django.utils.translation import gettext_lazy as _

from core.errors import Message
from retrieval.index.terms import has_too_many_terms


def query_notices(query: str) -> list[Message]:
    too_long = _("The query is too long for the index, so only its first words were looked up.")
    return [too_long] if has_too_many_terms(query) else []
