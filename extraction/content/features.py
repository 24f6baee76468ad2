"""The model's features describe each block. None is negative, and a change to any calls for training again."""

import numpy as np
from numpy.typing import NDArray

from extraction.content.head import Head
from extraction.content.outline import Outline
from extraction.content.structure import TAGS, Structure
from extraction.content.surroundings import Surroundings
from extraction.content.terms import Floats
from extraction.content.vocabulary import NAME_FAMILIES, PAGE_KINDS
from extraction.content.wording import Features, wording_features

_ROLES = {
    "paragraph": {"p"},
    "code": {"pre"},
    "quote": {"blockquote"},
    "cell": {"td", "th"},
    "item": {"li", "dd", "dt"},
    "heading": {"h1", "h2", "h3", "h4", "h5", "h6"},
    "top_heading": {"h1"},
    "second_heading": {"h2"},
}
_HAS_ROLE = np.array([[tag in tags for tag in (*TAGS, "")] for tags in _ROLES.values()], float)
_ROLE_NAMES = [f"is_{role}" for role in _ROLES]
_FAMILY_NAMES = [f"named_{family}" for family in NAME_FAMILIES]
_CLUTTER = ("navigation", "footer", "sidebar", "comment", "related", "overlay", "advert", "share", "signup")
_CLUTTER_ROWS = [list(NAME_FAMILIES).index(family) for family in _CLUTTER]
_TELLING_NAMES = tuple(
    f"named_{family}"
    for family in ("article", "main", "docs", "hero", "comment", "reply", "thread", "product", "card")
)
_TELLING_WORDS = (
    "han_share",
    "says_first_person",
    "says_sales_voice",
    "says_shop",
    "says_discussion",
    "is_code",
    "is_price",
    "says_sorting",
    "link",
)


def features_of(outline: Outline, structure: Structure, head: Head) -> Features:
    found = wording_features(outline.blocks, head) | _markup(outline, structure)
    found |= _names(structure, found)
    return found | Surroundings(structure, found).features() | _page_kind(found, structure, head)


def matrix_of(features: Features) -> NDArray[np.float32]:
    """Stack the features, one to a row."""
    return np.concatenate(list(features.values()), dtype=np.float32).reshape(len(features), -1)


def _markup(outline: Outline, structure: Structure) -> Features:
    boxes = structure.box_of
    positions = np.array([picture.position for picture in outline.pictures], np.int64)
    return {
        **dict(zip(_ROLE_NAMES, _HAS_ROLE[:, structure.tags[boxes]], strict=True)),
        "in_item": _HAS_ROLE[_ROLE_NAMES.index("is_item"), structure.tags[structure.container[boxes]]],
        "pictures": np.bincount(positions, minlength=len(boxes) + 1)[:-1].astype(float),
        "depth": structure.depth[boxes].astype(float),
    }


def named_value(extents: Floats) -> Floats:
    """A wrapper of the whole page that is called `sidebar` means much less than a small box of that name."""
    return 1 - 0.85 * extents


def _names(structure: Structure, own: Features) -> Features:
    extents = structure.totals(own["size"]) / own["size"].sum()
    rows = structure.nearest_named(named_value(extents), len(NAME_FAMILIES))
    clutter = (rows[_CLUTTER_ROWS] > 0.5).sum(axis=0, dtype=float)
    return dict(zip(_FAMILY_NAMES, rows, strict=True)) | {
        "clutter": clutter,
        "clean_prose": own["prose"] * np.where(clutter > 0, 0.15, 1),
    }


def _page_kind(own: Features, structure: Structure, head: Head) -> Features:
    """Return the features of the whole page, which are the same for every block."""
    size, prose = own["size"], own["prose"]
    named = (np.array([own[name] for name in _TELLING_NAMES]) > 0) @ prose / (prose.sum() + 1)
    said = np.array([own[name] for name in _TELLING_WORDS]) @ size / size.sum()
    signs = {
        "prose": prose.sum(),
        "clean_share": own["clean_prose"].sum() / (prose.sum() + 1),
        "classes": structure.names.classes,
        "profile_links": np.count_nonzero(own["profile_link"]) / len(size),
        **dict(zip(_TELLING_NAMES + _TELLING_WORDS, (*named, *said), strict=True)),
        **{f"declares_{kind}": kind in head.kinds for kind in PAGE_KINDS},
    }
    rows = np.repeat(np.array(list(signs.values()), float)[:, None], len(size), axis=1)
    return {f"page_{name}": row for name, row in zip(signs, rows, strict=True)}
