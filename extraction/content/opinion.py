"""trafilatura gives a second opinion. It only votes on our blocks, so it cannot bring back hidden text."""

import numpy as np
from selectolax.lexbor import LexborHTMLParser

from extraction.content.outline import Block
from extraction.content.terms import Floats

BELOW_CONFIDENCE = 0.4
MAX_BOXES = 2000  # trafilatura's time grows faster than the page.
_MAX_CHARACTERS = 300_000
_WEIGHT = 0.1  # How far a block's chance moves to the vote.
_OPENING = 40  # Characters of a block that are looked for in trafilatura's text.


def with_second_opinion(chances: Floats, blocks: list[Block], tree: LexborHTMLParser) -> Floats:
    tree.strip_tags(["script", "style", "svg", "link", "meta", "nav", "select"])
    source = tree.html or ""
    if len(source) > _MAX_CHARACTERS:
        return chances
    from trafilatura import extract  # Slow to import, and seldom needed.

    theirs = "".join((extract(source, fast=True, include_comments=False) or "").split())
    votes = np.array(["".join(block.text.split())[:_OPENING] in theirs for block in blocks])
    # A word or two would be found anywhere.
    has_vote = np.array([len(block.text.encode()) > 20 for block in blocks]) & bool(theirs)
    return np.where(has_vote, chances + _WEIGHT * (votes - chances), chances)
