"""A page that scripts build often has its text, or its price, only in JSON-LD."""

import re
from dataclasses import replace
from html import escape, unescape

from selectolax.lexbor import LexborHTMLParser

from extraction.content import PageContent, whole_content
from extraction.content.reveal import visible_outline
from extraction.content.wording import PRICE
from extraction.metadata import Metadata
from extraction.metadata.declarations import Declarations, Thing, is_a, listed
from extraction.metadata.strings import weight
from extraction.nesting import check_nesting
from extraction.walls import is_placeholder

_SLIGHT_TEXT = 600  # Bytes of UTF-8. A page that shows less may have its real text in JSON-LD.
_TAG = re.compile(r"</(?:p|div|li|h\d|b|strong|a|span)>|<br ?/?>", re.I)
_AMOUNT = re.compile(r"\d{1,12}(?:[.,]\d{1,3})*")
_CURRENCY = re.compile(r"[A-Z]{3}")
_GROUPING = re.compile(r"(?<=\d)[,.' \xa0\u202f](?=\d{3}(?!\d))")
_REPLIES = ("acceptedAnswer", "suggestedAnswer", "comment")
_OTHER_SUBJECTS = ("Product", "JobPosting", "Event")


def with_linked_data(content: PageContent, metadata: Metadata, inline_links: bool) -> PageContent:
    if len(content.text) < _SLIGHT_TEXT and weight(content.text) < _SLIGHT_TEXT:
        content = _with_stated_text(content, metadata, inline_links)
    if content.text and (price := _missing_price(metadata.declared, content.text)):
        content = replace(content, markdown=f"{content.markdown}\n\n{price}", text=f"{content.text}\n{price}")
    return content


def _with_stated_text(shown: PageContent, metadata: Metadata, inline_links: bool) -> PageContent:
    """Use JSON-LD's text if it is at least twice as long as what the page shows, keeping shown lines that it lacks."""
    if not (markup := _stated_html(metadata.declared)):
        return shown
    check_nesting(markup)
    outline = visible_outline(LexborHTMLParser(markup))
    stated = whole_content(outline, base_url=metadata.base_url, inline_links=inline_links)
    if weight(stated.text) <= 2 * weight(shown.text.replace(metadata.title or "", "")):
        return shown

    def joined(own: str, whole: str, gap: str) -> str:
        lacking = [
            part for part in own.split(gap) if part.rstrip(".…") not in whole and not is_placeholder(part)
        ]
        return gap.join([*lacking, whole])

    return replace(
        shown,
        markdown=joined(shown.markdown, stated.markdown, "\n\n"),
        text=joined(shown.text, stated.text, "\n"),
    )


def _stated_html(declared: Declarations) -> str:
    """Return the page's text as JSON-LD gives it, unless the page says that it is only for subscribers."""
    if any(str(thing.get("isAccessibleForFree")).lower() == "false" for thing in declared.things):
        return ""
    parts = [part for thing in declared.subjects for part in _texts(thing)]
    described = [thing for thing in declared.things if is_a(thing, _OTHER_SUBJECTS)]
    if not parts and len(described) == 1:
        parts = [described[0].get("description")]
    return "".join(_as_html(part) for part in dict.fromkeys(part for part in parts if isinstance(part, str)))


def _missing_price(declared: Declarations, text: str) -> str | None:
    """Return the price of the page's one product, such as `USD 40.00`, if the text does not give it."""
    products = [thing for thing in declared.things if is_a(thing, ("Product", "ProductGroup"))]
    if len({str(product.get("name")) for product in products}) != 1 or any(
        is_a(thing, ("Article", "Posting", "CollectionPage", "ItemList")) for thing in declared.things
    ):
        return None
    offers = [
        offer for product in products for offer in listed(product.get("offers")) if isinstance(offer, dict)
    ]
    amounts = [str(offer.get(key)) for offer in offers for key in ("price", "lowPrice", "highPrice")]
    amounts = list(dict.fromkeys(a for a in amounts if _AMOUNT.fullmatch(a) and a.strip("0.,")))
    priced = (line for line in text.splitlines() if PRICE.search(line))
    shown = (number for line in priced for number in re.findall(r"\d+", _GROUPING.sub("", line)))
    if not amounts or not set(map(_whole_part, amounts)).isdisjoint(shown):
        return None
    amounts.sort(key=lambda amount: int(_whole_part(amount)))
    currency = str(offers[0].get("priceCurrency"))
    price = "–".join(dict.fromkeys((amounts[0], amounts[-1])))
    return f"{currency} {price}" if _CURRENCY.fullmatch(currency) else None


def _whole_part(amount: str) -> str:
    return re.split("[.,]", _GROUPING.sub("", amount))[0]


def _texts(thing: Thing) -> list[object]:
    question = [thing.get("name")] if is_a(thing, ("Question",)) else []
    has_replies = is_a(thing, ("Question", "DiscussionForumPosting"))
    replies = [
        reply for key in _REPLIES * has_replies for reply in listed(thing.get(key)) if isinstance(reply, dict)
    ]
    texts = [
        *question,
        thing.get("articleBody") or thing.get("text"),
        *(reply.get("text") for reply in replies),
    ]
    return [text for text in texts if text]


def _as_html(text: str) -> str:
    """Sites put plain text, HTML or escaped HTML in these fields."""
    for markup in (text, plain := unescape(text)):
        if _TAG.search(markup):
            return f"<div>{markup}</div>"
    return "".join(f"<p>{escape(line)}</p>" for line in plain.splitlines())
