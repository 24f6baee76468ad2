"""`Billable` lists everything that can be charged for, with its price on a plan that sets none of its own."""

from collections.abc import Mapping
from enum import StrEnum
from typing import Self

from django.utils.translation import gettext_lazy as _

from billing.units import CREDIT
from core.errors import Message


class Billable(StrEnum):
    """Each member has its stored name, its default price in credits, and its label. A new one needs no migration."""

    SEARCH_FAST = "search_fast", 0.5, _("Fast search")
    SEARCH_BASIC = "search_basic", 1, _("Basic search")
    SEARCH_ADVANCED = "search_advanced", 2, _("Advanced search")
    ANSWER = "answer", 1, _("A cited answer")
    VERIFY = "verify", 2, _("Checking a claim")
    PAPER_SEARCH = "paper_search", 1, _("Searching papers")
    PAGE = "page", 1, _("Reading or crawling a page")
    PAGE_QUERY = "page_query", 1, _("Choosing passages")
    RENDER = "render", 1, _("Rendering in a browser")
    OCR = "ocr", 1, _("Reading a scanned page")
    MAP = "map", 1, _("Mapping a site")
    DOCUMENT = "document", 1, _("Adding a document")

    default_price: int  # Thousandths of a credit.
    label: Message

    def __new__(cls, name: str, credits: float, label: Message) -> Self:
        member = str.__new__(cls, name)
        member._value_, member.default_price, member.label = name, round(credits * CREDIT), label
        return member


Quantities = Mapping[Billable, int]


def with_defaults(own_prices: Mapping[str, int]) -> dict[Billable, int]:
    """Return every price of a plan, in thousandths of a credit, given those that the plan sets itself."""
    return {item: own_prices.get(item, item.default_price) for item in Billable}
