"""This module turns each block's chance of being content into the choice of blocks to keep."""

from typing import NamedTuple

import numpy as np

from extraction.content.keeping import with_structure
from extraction.content.structure import Structure
from extraction.content.terms import Floats, Mask
from extraction.content.wording import Features

# A page within these limits has next to no template. They were chosen by judgement.
_PLAIN_CLASSES = 4
_PLAIN_LINKS = 12
_SMALL_BLOCKS = 12
_SMALL_CLASSES = 12  # A page of up to `_SMALL_BLOCKS` may have this many.
# The rest were set with the `extraction` benchmark.
_DOUBT = 0.75  # Below this expected F1, more is kept.
_KIN_PULL = 0.5  # How far a block's chance moves to the mean of those with its tags and classes.
_PATH_PULL = 0.2  # How far it then moves to the mean of those with its tags.


class Selection(NamedTuple):
    kept: Mask
    post_starts: set[int]  # The blocks at which another person begins to speak.
    confidence: float


def choose(chances: Floats, structure: Structure, features: Features, tables: list[range]) -> Selection:
    size = features["size"]
    chances = _tables_as_one(_with_look_alikes(chances, structure, size), size, tables)
    kept, confidence = _best_cut(chances, size)
    if confidence < _DOUBT:
        # Such a page is mostly a listing or a shop's, whose content is spread thin.
        kept = _best_cut(chances ** (confidence / _DOUBT), size)[0]
    if _is_plain(features):
        kept, confidence = _all_but_furniture(kept, features), 1.0
    else:
        kept = _mended(kept, chances, features)
    in_table = np.zeros_like(kept)
    for table in tables:
        in_table[table.start : table.stop] = True
    kept = with_structure(kept, chances, structure, features, in_table)
    kept = _tables_as_one(kept.astype(float), size, tables) >= 0.5
    return Selection(kept, _post_starts(kept, features), confidence)


def _post_starts(kept: Mask, features: Features) -> set[int]:
    """Return the kept blocks that begin another person's post: the first after a line that names a member."""
    is_member = (features["profile_link"] > 0.3) | (
        (features["named_author"] > 0.9) & (features["size"] < 40)
    )
    said = np.flatnonzero(kept & ~is_member & (features["is_heading"] == 0))
    members = np.cumsum(is_member)[said]
    ends = said[:-1][members[1:] > members[:-1]]
    if len(ends) < 2:  # One is an article's byline.
        return set()
    chosen, named = np.flatnonzero(kept), np.flatnonzero(is_member)
    return set(chosen[np.searchsorted(chosen, named[np.searchsorted(named, ends)])].tolist())


def _with_look_alikes(chances: Floats, structure: Structure, size: Floats) -> Floats:
    """A short reply should go the way of the long ones that the same template made."""
    weights = np.sqrt(size)
    for boxes, pull in ((structure.kin, _KIN_PULL), (structure.path, _PATH_PULL)):
        groups = boxes[structure.box_of]
        means = np.bincount(groups, chances * weights)[groups] / np.bincount(groups, weights)[groups]
        chances = chances + pull * (means - chances)
    return chances


def _tables_as_one(values: Floats, size: Floats, tables: list[range]) -> Floats:
    values = values.copy()
    for table in tables:
        cells = slice(table.start, table.stop)
        values[cells] = values[cells] @ size[cells] / size[cells].sum()
    return values


def _best_cut(chances: Floats, size: Floats) -> tuple[Mask, float]:
    """Take the likeliest blocks for as long as that raises the expected F1."""
    order = np.argsort(-chances)
    gain = (chances * size)[order]
    expected = 2 * np.cumsum(gain) / (np.cumsum(size[order]) + gain.sum())
    best = expected.argmax()
    return chances >= chances[order[best]], float(expected[best])


def _mended(kept: Mask, chances: Floats, features: Features) -> Mask:
    """Add headings, code and short lines. They weigh little in F1, but a reader misses them.

    For the same reason the model is careless of an advert's label and of a button that every card has.
    """
    before, after = np.append(False, kept[:-1]), np.append(kept[1:], False)
    is_inside = np.maximum.accumulate(kept) & np.maximum.accumulate(kept[::-1])[::-1]
    is_text = (features["link"] < 0.5) | (features["page_link"] > 0.5)
    heads = (features["is_heading"] > 0) & after & is_text & is_inside
    code = (features["is_code"] > 0) & (before | after)
    gap = before & after & (features["previous_same_home"] > 0) & (features["next_same_home"] > 0) & is_text
    is_advert_label = (
        (features["says_advert"] > 0.3) & (features["size"] < 20) & (features["named_advert"] > 0.9)
    )
    is_card_button = (features["control"] > 0.9) & (features["copies"] > 2)
    mended: Mask = (kept | code | ((heads | gap) & (chances > 0.1))) & ~(is_advert_label | is_card_button)
    return mended


def _is_plain(features: Features) -> bool:
    links = ((features["link"] > 0.8) & (features["is_cell"] == 0)).sum()
    most_classes = _SMALL_CLASSES if len(features["size"]) <= _SMALL_BLOCKS else _PLAIN_CLASSES
    return bool(features["page_classes"][0] <= most_classes and links <= _PLAIN_LINKS)


def _all_but_furniture(likely: Mask, features: Features) -> Mask:
    """Keep a plain page whole, less what is plainly not content. The model has seen few such pages."""
    size, is_link = features["size"], features["link"] > 0.6
    is_inside = (features["named_article"] > 0) | (features["named_main"] > 0)
    is_aside = (features["clutter"] > is_inside * (features["named_note"] > 0)) | (
        features["is_copyright"] > 0
    )
    if (is_inside & likely).any():
        is_aside |= ~is_inside & ~likely & (features["is_heading"] == 0)
    text = ~is_link & ~is_aside
    if not text.any():
        return likely
    has_begun, has_ended = np.maximum.accumulate(text), ~np.maximum.accumulate(text[::-1])[::-1]
    is_list_of_links = size[is_link & has_begun].sum() > size[text].sum()
    kept: Mask = text | (is_link & ~is_aside & has_begun & (~has_ended | is_inside | is_list_of_links))
    return kept
