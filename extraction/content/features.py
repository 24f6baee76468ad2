"""What the model knows of each block. Changing anything here calls for training again."""

import numpy as np
from numpy.typing import NDArray

from extraction.content.outline import Outline
from extraction.content.structure import TAGS, Structure
from extraction.content.terms import Floats, Integers
from extraction.content.vocabulary import NAME_FAMILIES, PAGE_KINDS
from extraction.content.wording import Features, Head, wording_features

_CLUTTER = ("navigation", "footer", "sidebar", "comment", "related", "overlay", "advert", "share", "signup")
_PAGE_FAMILIES = (
    "article",
    "main",
    "comment",
    "reply",
    "thread",
    "product",
    "card",
    "docs",
    "author",
    "hero",
)
_NEIGHBOURLY = ("size", "link", "ends_sentence", "tag", "template_copies")
_ENDINGS = ("onward", "discussion", "credit", "share", "legal")
_LEVELS = 4


def features_of(outline: Outline, structure: Structure, head: Head) -> Features:
    found = wording_features(outline.blocks, head) | _markup(outline, structure)
    extents = structure.totals(found["size"]) / found["size"].sum()
    families = structure.family_extents(extents, len(NAME_FAMILIES))
    found |= {f"named_{name}": row for name, row in zip(NAME_FAMILIES, families, strict=True)}
    clutter = np.array([found[f"named_{name}"] for name in _CLUTTER])
    found["clutter"] = ((clutter >= 0) & (clutter < 0.6)).sum(axis=0).astype(float)
    found["clean_prose"] = found["prose"] * np.where(found["clutter"] > 0, 0.15, 1)
    page = _Page(structure, found)
    return found | page.neighbours() | page.containers() | page.kin() | page.landmarks() | page.whole(head)


def matrix_of(features: Features) -> NDArray[np.float32]:
    return np.ascontiguousarray(np.array(list(features.values()), np.float32).T)


def _markup(outline: Outline, structure: Structure) -> Features:
    tag = structure.tags[structure.box_of]
    positions = np.array([picture.position for picture in outline.pictures], np.int64)
    return {
        "tag": tag.astype(float),
        "outer_tag": structure.tags[structure.container[structure.box_of]].astype(float),
        "is_paragraph": (tag == TAGS.index("p")).astype(float),
        "is_heading": ((TAGS.index("h6") <= tag) & (tag <= TAGS.index("h1"))).astype(float),
        "is_code": (tag == TAGS.index("pre")).astype(float),
        "pictures": np.bincount(positions, minlength=len(tag) + 1)[:-1].astype(float),
        "depth": structure.depth[structure.box_of].astype(float),
        "wrappers": np.diff(structure.box_of, prepend=0).astype(float),
    }


class _Page:
    def __init__(self, structure: Structure, own: Features) -> None:
        self._structure, self._own = structure, own
        self._size, self._prose = size, prose = own["size"], own["clean_prose"]
        self._index = np.arange(len(size))
        self._all_prose = prose.sum() + 1
        self._headline = self._find_headline()
        # What each kind of evidence adds up to, in each block and in each box.
        self._amounts = {
            "blocks": np.ones(len(size)),
            "size": size,
            "prose": prose,
            "link": size * own["link"],
            "paragraph": size * own["is_paragraph"],
            "topic": size * own["on_topic"],
            "title": size * own["in_title"],
            "repeated": size * (own["copies"] > 1),
            "headings": own["is_heading"],
            "pictures": own["pictures"],
            "dated": (own["says_time"] + own["digit_share"] + own["time"] > 0.25).astype(float),
            "members": ((own["profile_link"] > 0) | (own["says_member"] > 0.15) | (own["named_author"] == 0))
            * 1.0,
            "long_links": ((own["link"] > 0.8) & (own["page_link"] < 0.5) & (size > 30)).astype(float),
            "teasers": own["ends_in_ellipsis"] + own["is_heading"] * (own["link"] > 0.8),
        }
        self._rows = np.array(list(self._amounts.values()))
        self._totals = structure.totals(self._rows)
        self._box_prose = self._totals[2]
        self._density = self._densities()
        self._core = int(self._density.argmax())

    def _find_headline(self) -> int:
        own = self._own
        score = own["covers_title"] * (1 + 0.5 * own["is_heading"]) + 0.5 * (own["tag"] == TAGS.index("h1"))
        score *= (
            (1 - 0.3 * own["link"]) * np.where(own["clutter"] > 0, 0.6, 1) * np.minimum(self._size / 15, 1)
        )
        return int(score.argmax())

    def _densities(self) -> Floats:
        """The prose that each container holds directly, and some of that just below."""
        structure = self._structure
        direct = np.bincount(structure.home, self._prose, len(structure.first))
        density: Floats = direct + 0.4 * np.bincount(structure.above[1:], direct[1:], len(direct))
        return density

    def _profile(self, prefix: str, totals: Floats, *, brief: bool = False) -> Features:
        """Describes a set of blocks by the sums of its evidence."""
        sums = dict(zip(self._amounts, totals, strict=True))
        size, blocks = sums["size"] + 1, sums["blocks"] + 1e-3
        found = {
            "prose_share": sums["prose"] / self._all_prose,
            "prose_density": sums["prose"] / size,
            "link": sums["link"] / size,
            "block_size": size / blocks,
        }
        if not brief:
            found["blocks"] = blocks
            found |= {name: sums[name] / size for name in ("paragraph", "topic", "title", "repeated")}
            found |= {
                name: sums[name] / blocks
                for name in ("headings", "pictures", "dated", "teasers", "members", "long_links")
            }
        return {f"{prefix}_{name}": values for name, values in found.items()}

    def neighbours(self) -> Features:
        found: Features = {}
        last = len(self._index) - 1
        for side, step in (("previous", -1), ("next", 1)):
            other = np.clip(self._index + step, 0, last)
            found |= {f"{side}_{name}": self._own[name][other] for name in _NEIGHBOURLY}
            found[f"{side}_same_home"] = (self._structure.home[other] == self._structure.home).astype(float)
        sums = np.zeros((len(self._rows), last + 2))
        np.cumsum(self._rows, axis=1, out=sums[:, 1:])
        for reach in (3, 12):
            before = sums[:, :-1] - sums[:, np.maximum(self._index - reach, 0)]
            after = sums[:, np.minimum(self._index + reach, last) + 1] - sums[:, 1:]
            found |= self._profile(f"before{reach}", before, brief=True)
            found |= self._profile(f"after{reach}", after, brief=True)
        # A heading such as "Related articles" speaks for the blocks below it.
        heading = np.maximum.accumulate(np.where(self._own["is_heading"] > 0, self._index, 0))
        found["heading_distance"] = (self._index - heading).astype(float)
        for name in ("says_onward", "says_discussion", "says_account", "link", "tag", "in_title"):
            found[f"heading_{name}"] = self._own[name][heading]
        return found

    def containers(self) -> Features:
        structure, found = self._structure, {}
        copies = np.bincount(structure.brood)[structure.brood]
        is_unit = (copies > 1) & (structure.end - structure.first > 1)
        chain = {f"up{level}": boxes for level, boxes in enumerate(structure.ancestors(_LEVELS), 1)}
        # A unit is one of several alike, such as a post or a card. A region is a large part of the page.
        chain["unit"] = structure.nearest(is_unit & (copies > 2))
        chain["region"] = structure.nearest(self._totals[1] > 0.15 * self._size.sum())
        for name, boxes in chain.items():
            found |= self._profile(name, self._totals[:, boxes], brief=name in ("up3", "up4"))
            first, end = structure.first[boxes], structure.end[boxes]
            found[f"{name}_copies"] = copies[boxes].astype(float)
            found[f"{name}_place"] = (self._index - first) / (end - first)
            found[f"{name}_has_headline"] = ((first <= self._headline) & (self._headline < end)).astype(float)
            found[f"{name}_density"] = self._density[boxes] / (self._density[self._core] + 1)
        units = structure.brood[chain["unit"]]
        found["units_prose_share"] = np.bincount(structure.brood, self._box_prose)[units] / self._all_prose
        found["share_of_unit"] = self._size / self._totals[1, chain["unit"]]
        prose_before = np.cumsum(self._prose) - self._prose
        found["home_prose_before"] = prose_before - prose_before[structure.first[structure.home]]
        found["home_prose_after"] = self._box_prose[structure.home] - found["home_prose_before"] - self._prose
        found["home_prose_after"] = found["home_prose_after"].round()
        found["home_prose_before"] = found["home_prose_before"].round()
        return found

    def kin(self) -> Features:
        """Blocks that one template made share a fate, wherever they are: the bodies of posts, or their signatures."""
        structure, found = self._structure, {}
        groups = {"kin": structure.kin[structure.box_of], "cousins": structure.kin[structure.home]}
        groups["path"] = structure.path[structure.box_of]
        for name, group in groups.items():
            totals = np.array([np.bincount(group, row) for row in self._rows])
            found |= self._profile(name, totals[:, group], brief=name == "path")
            found[f"{name}_rank"] = totals[2, group] / (totals[2].max() + 1)
            found[f"{name}_start"] = _first_of(group) - float(self._headline)
        return found

    def landmarks(self) -> Features:
        """Where a block is, seen from the headline, the densest container and the text that the description quotes."""
        structure, found = self._structure, {}
        prose_before, size_before = np.cumsum(self._prose) - self._prose, np.cumsum(self._size) - self._size
        links_before = np.cumsum(self._amounts["link"])
        opening = (self._index > self._headline) & (self._prose > 80)
        core = (structure.first[self._core] <= self._index) & (self._index < structure.end[self._core])
        marks = {
            "headline": self._headline,
            "opening": int(opening.argmax()),
            "core": int((self._prose * core * (1 + (structure.home == self._core))).argmax()),
            "quoted": int((self._own["covers_description"] * (self._index != self._headline)).argmax()),
        }
        for name, mark in marks.items():
            shared = structure.nearest((structure.first <= mark) & (mark < structure.end))
            found[f"{name}_distance"] = (self._index - mark).astype(float)
            found[f"{name}_prose_between"] = (prose_before - prose_before[mark]) / self._all_prose
            found[f"{name}_links_between"] = np.abs(links_before - links_before[mark]).round()
            found[f"{name}_steps_up"] = (structure.depth[structure.home] - structure.depth[shared]).astype(
                float
            )
            found[f"{name}_steps_down"] = (
                structure.depth[structure.home[mark]] - structure.depth[shared]
            ) * 1.0
            found[f"{name}_shared_extent"] = self._totals[1, shared] / self._size.sum()
            found[f"{name}_same_path"] = 1.0 * (
                structure.path[structure.box_of] == structure.path[structure.box_of[mark]]
            )
        # What marks an end, counted from the opening of the text.
        is_label = (self._size < 60) & (self._index > marks["opening"])
        endings = {name: is_label & (self._own[f"says_{name}"] > 0.1) for name in _ENDINGS}
        endings["headline"] = (self._own["tag"] == TAGS.index("h1")) & (self._index > self._headline)
        found |= {f"past_{name}": np.cumsum(is_ending, dtype=float) for name, is_ending in endings.items()}
        found["in_core"] = core.astype(float)
        found["place"] = size_before / self._size.sum()
        found["prose_place"] = prose_before / self._all_prose
        return found

    def whole(self, head: Head) -> Features:
        """Signs of the kind of page, the same for every block."""
        own, size = self._own, self._size.sum()
        signs = {
            "prose": self._all_prose,
            "classes": self._structure.names.classes,
            "members": self._amounts["members"].mean(),
            "link": self._amounts["link"].sum() / size,
            "core_share": self._density[self._core] / self._all_prose,
            "clean_share": self._all_prose / (own["prose"].sum() + 1),
            "headline_match": own["covers_title"][self._headline],
            **{
                name: own[name] @ self._size / size
                for name in ("han", "says_first_person", "says_sales_voice")
            },
            **{name: own[name].mean() for name in ("says_member", "says_shop", "says_discussion", "is_code")},
            **{f"named_{name}": self._share_named(name) for name in _PAGE_FAMILIES},
            **{f"declares_{kind}": kind in head.kinds for kind in PAGE_KINDS},
        }
        rows = np.repeat(np.array(list(signs.values()), float)[:, None], len(self._index), axis=1)
        return {f"page_{name}": row for name, row in zip(signs, rows, strict=True)}

    def _share_named(self, family: str) -> float:
        prose = self._own["prose"]
        return float(prose @ (self._own[f"named_{family}"] >= 0) / (prose.sum() + 1))


def _first_of(group: Integers) -> Floats:
    """For each block, the index of the first in its group."""
    _, first, inverse = np.unique(group, return_index=True, return_inverse=True)
    return first[inverse].astype(float)
