"""These features describe what a block says."""

import re
from collections import Counter
from functools import cache
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from extraction.content.head import OPENING, Head
from extraction.content.outline import BOLD, CONTROL, FOLDED, ITALIC, TIME, Block
from extraction.content.terms import CHARACTER_KINDS, Floats, HashedTerms, Integers
from extraction.content.vocabulary import TEXT_FAMILIES

Features = dict[str, Floats]

HAN_WEIGHT = 3  # A Han character says about as much as three letters.
_BUCKETS = 1 << 14
# Where a link leads.
_ELSEWHERE = 1
_SAME_PAGE = 2
_PROFILE = 3
_PROFILE_PATH = re.compile(r"/(?:u/|user|member|profile|people/|space|@)|uid=")
_COPYRIGHT = re.compile(r"©|Copyright (?:©|\(c\)|\d{4})|All [Rr]ights [Rr]eserved|版[权權]所有")
PRICE = re.compile(
    r"[$€£¥￥₹₩]\s?\d|\d\s?(?:[$€£元円圓]|(?:USD|EUR|GBP|TWD|kr|zł)\b)"
    r"|\b(?:USD|EUR|GBP|TWD|NTD|RMB|HKD|CHF|AED|RM|Rs\.?)\s?\d|[價价]格?[:：]?\s?\d"
)
_LONGEST_PRICE = 100  # Characters of a line that gives a price, an old price and a saving.
_SHARE_NAMES = [f"{kind}_share" for kind in CHARACTER_KINDS]
_DIGITS = b"0123456789"


def wording_features(blocks: list[Block], head: Head) -> Features:
    texts = [block.text for block in blocks]
    terms = HashedTerms(texts)
    found = _characters(terms) | _styles(blocks, terms.lengths) | _cues(terms) | _repetition(texts)
    found["ends_in_ellipsis"] = np.array([text.endswith(("...", "…", "…]", "...]")) for text in texts], float)
    found["in_schema"] = np.array([text[:OPENING] in head.openings for text in texts], float)
    found["is_price"] = np.zeros(len(texts))
    for index in np.flatnonzero((found["digit_share"] > 0) & (terms.lengths <= _LONGEST_PRICE)).tolist():
        found["is_price"][index] = bool(PRICE.search(texts[index]))
    found["is_copyright"] = np.zeros(len(texts))
    for index in range(max(len(texts) - 8, 0), len(texts)):
        found["is_copyright"][index] = len(texts[index]) < 120 and bool(_COPYRIGHT.search(texts[index]))
    # Sentences outside links: the best single sign of content.
    found["prose"] = found["size"] * (1 - found["link"]) * np.minimum(found["size"] / 100, 1)
    found["prose"] *= np.where(found["commas"] + found["stops"] > 0, 1, 0.4)
    return found | _topic(terms, head, found["prose"])


def _characters(terms: HashedTerms) -> Features:
    counts, last = terms.characters(), terms.last_kinds()
    count = dict(zip(CHARACTER_KINDS, counts, strict=True))
    return {
        "size": terms.lengths + (HAN_WEIGHT - 1) * count["han"],
        "commas": count["comma"],
        "stops": count["stop"],
        **dict(zip(_SHARE_NAMES, counts / terms.lengths, strict=True)),
        **{
            f"ends_in_{kind}": 1.0 * (last == CHARACTER_KINDS.index(kind))
            for kind in ("stop", "colon", "digit")
        },
    }


def _styles(blocks: list[Block], lengths: Integers) -> Features:
    styled = [
        (index, len(text.strip()), marks, 0 if href is None else _link_kind(href), len(href or ""))
        for index, block in enumerate(blocks)
        for text, marks, href in block.runs
        if marks or href is not None
    ]
    owner, length, marks, kind, address = np.fromiter(chain.from_iterable(styled), np.int64).reshape(-1, 5).T
    masks = {"bold": marks & BOLD, "italic": marks & ITALIC, "control": marks & CONTROL, "time": marks & TIME}
    masks |= {
        "folded": marks & FOLDED,
        "link": kind,
        "page_link": kind == _SAME_PAGE,
        "profile_link": kind == _PROFILE,
    }
    shares = {
        name: np.minimum(np.bincount(owner, length * (mask > 0), len(blocks)) / lengths, 1)
        for name, mask in masks.items()
    }
    links = np.bincount(owner, kind > 0, len(blocks)).astype(float)
    return shares | {
        "links": links,
        "address_length": np.bincount(owner, address, len(blocks)) / np.maximum(links, 1),
        "continues": np.array([block.continues for block in blocks], float),
    }


def _link_kind(href: str) -> int:
    if "#" in href or href[:4] in ("", "java"):
        return _SAME_PAGE
    return _PROFILE if _PROFILE_PATH.search(href) else _ELSEWHERE


def _cues(terms: HashedTerms) -> Features:
    hashes, families = _cue_table()
    buckets = terms.hashes & len(hashes) - 1
    hits = hashes[buckets] == terms.hashes
    width = len(TEXT_FAMILIES)
    counts = np.bincount(
        terms.owners[hits] * width + families[buckets[hits]], minlength=len(terms.lengths) * width
    )
    shares = counts.reshape(-1, width).T / (terms.total() + 2)
    return {f"says_{name}": share for name, share in zip(TEXT_FAMILIES, shares, strict=True)}


@cache
def _cue_table() -> tuple[Integers, NDArray[np.int8]]:
    """Build a hash table that is large enough for no two cues to share a bucket."""
    cues = HashedTerms([" ".join(sorted(members)) for members in TEXT_FAMILIES.values()])
    size = _BUCKETS
    while len(set(cues.hashes % size)) < len(set(cues.hashes)):
        size *= 2
    hashes, families = np.full(size, -1), np.zeros(size, np.int8)
    hashes[cues.hashes % size], families[cues.hashes % size] = cues.hashes, cues.owners
    return hashes, families


def _repetition(texts: list[str]) -> Features:
    """Labels recur, with other numbers in them. A teaser begins as the text that it points to."""
    openings = [text[:40] for text in texts]
    templates = [opening[:12].encode().translate(None, _DIGITS) for opening in openings]
    first = {opening: index for index, opening in reversed(list(enumerate(openings)))}
    copies, alike = Counter(openings), Counter(templates)
    return {
        "copies": np.array([copies[opening] for opening in openings], float),
        "template_copies": np.array([alike[template] for template in templates], float),
        "said_before": (np.array([first[opening] for opening in openings]) < np.arange(len(texts))).astype(
            float
        ),
    }


def _topic(terms: HashedTerms, head: Head, prose: Floats) -> Features:
    buckets, count = terms.hashes & _BUCKETS - 1, terms.total()
    said = HashedTerms([head.title, head.description])
    found: Features = {}
    for index, name in enumerate(("title", "description")):
        wanted = np.zeros(_BUCKETS, bool)
        wanted[own := said.hashes[said.owners == index] % _BUCKETS] = True
        shared = terms.total(wanted[buckets])
        found[f"in_{name}"] = shared / (count + 1)
        found[f"covers_{name}"] = np.minimum(shared / (len(own) + 1), 1) * found[f"in_{name}"]
    # How far its words recur in the page's prose, leaving out those that every text has.
    weights = np.minimum(prose / 150, 1)[terms.owners]
    elsewhere = np.bincount(buckets, weights, _BUCKETS)[buckets] - weights
    found["on_topic"] = terms.total((elsewhere >= 1) & (elsewhere < 4 + weights.sum() / 200)) / (count + 1)
    return found
