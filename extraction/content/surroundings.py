"""These features say where a block is among its neighbours, containers, look-alikes and the page's landmarks.

On a page of the usual size a numpy call costs more than its arithmetic, so like features are made as one array.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np

from extraction.content.structure import Structure
from extraction.content.terms import Floats, Integers
from extraction.content.wording import Features

# Evidence that adds up over a set of blocks. The first three are amounts, and the others become shares of those.
_BLOCKS = 0
_SIZE = 1
_PROSE = 2
_PER_SIZE = ("prose_density", "link", "topic", "title", "repeated", "paragraph")
_PER_BLOCK = ("headings", "pictures", "dated", "members", "teasers", "prices")
_PROFILE = ("blocks", "block_size", "prose_share", *_PER_SIZE, *_PER_BLOCK)
_REACH = 6  # Blocks on each side that count as neighbours.
_ENDINGS = ("onward", "discussion", "credit", "share", "legal")
_HEADING_SIGNS = ("says_onward", "says_discussion", "link", "in_title")


class Surroundings:
    def __init__(self, structure: Structure, own: Features) -> None:
        self._structure, self._own = structure, own
        self._size, self._prose = own["size"], own["clean_prose"]
        self._index = np.arange(len(self._size))
        self._amounts = _amounts(own)
        self._sums = np.zeros((len(self._amounts), len(self._index) + 1))
        np.cumsum(self._amounts, axis=1, out=self._sums[:, 1:])
        self._all_prose = self._sums[_PROSE, -1] + 1
        self._totals = self._sums.take(structure.end, axis=1) - self._sums.take(structure.first, axis=1)
        self._headline = headline_in(own)
        # The prose that each container holds directly, and some of that just below.
        direct = np.bincount(structure.home, self._prose, len(structure.first))
        self._density = direct + 0.4 * np.bincount(structure.above[1:], direct[1:], len(direct))

    def features(self) -> Features:
        return self._neighbours() | self._containers() | self._look_alikes() | self._landmarks()

    def _profiles(self, sets: tuple[str, ...], totals: Floats) -> Features:
        """Describe sets of blocks, given their evidence by kind, set and block."""
        blocks, size, split = totals[_BLOCKS] + 1e-3, totals[_SIZE] + 1, _PROSE + len(_PER_SIZE)
        basics = (blocks, size / blocks, totals[_PROSE] / self._all_prose)
        return _named(
            sets, _PROFILE, np.concatenate((basics, totals[_PROSE:split] / size, totals[split:] / blocks))
        )

    def _neighbours(self) -> Features:
        index, sums = self._index, self._sums
        ends = sums.take([index, index + 1 + _REACH], axis=1, mode="clip")
        found = self._profiles(
            ("before", "after"), ends - sums.take([index - _REACH, index + 1], axis=1, mode="clip")
        )
        homes = self._structure.home.take([index - 1, index + 1], mode="clip")
        found |= _named(("previous", "next"), ("same_home",), [1.0 * (homes == self._structure.home)])
        # A heading such as "Related articles" speaks for the blocks below it.
        heading = np.maximum.accumulate(index * (self._own["is_heading"] > 0))
        found["heading_distance"] = (index - heading).astype(float)
        return found | {f"heading_{name}": self._own[name][heading] for name in _HEADING_SIGNS}

    def _containers(self) -> Features:
        """A unit is one of several alike, such as a post or a card. A region is a large part of the page."""
        structure, names = self._structure, ("home", "parent", "grandparent", "unit", "region")
        copies = np.bincount(structure.brood)[structure.brood]
        is_unit = (copies > 2) & (self._totals[_BLOCKS] > 1)
        unit, region = structure.nearest(
            np.array([is_unit, self._totals[_SIZE] > 0.15 * self._sums[_SIZE, -1]])
        )
        parent = structure.above[structure.home]
        boxes = np.array([structure.home, parent, structure.above[parent], unit, region])
        first, end = structure.first[boxes], structure.end[boxes]
        columns = {
            "copies": copies[boxes],
            "place": (self._index - first) / (end - first),
            "has_headline": (first <= self._headline) & (self._headline < end),
            "density": self._density[boxes] / (self._density.max() + 1),
        }
        prose = self._sums[_PROSE]
        return {
            **self._profiles(names, self._totals.take(boxes, axis=1)),
            **_named(names, tuple(columns), list(columns.values())),
            "units_prose_share": np.bincount(structure.brood, self._totals[_PROSE])[structure.brood[unit]]
            / self._all_prose,
            "share_of_unit": self._size / self._totals[_SIZE, unit],
            "home_prose_before": prose[:-1] - prose[first[0]],
            "home_prose_after": prose[end[0]] - prose[1:],
        }

    def _look_alikes(self) -> Features:
        """Blocks that one template made share a fate, wherever they are: the bodies of posts, or their signatures."""
        structure, names = self._structure, ("kin", "cousins", "path")
        count = len(structure.first)
        groups = np.array(
            [
                structure.kin[structure.box_of],
                structure.kin[structure.home] + count,
                structure.path[structure.box_of] + 2 * count,
            ]
        )
        keys = groups.ravel()
        totals = np.array([np.bincount(keys, row)[groups] for row in np.tile(self._amounts, len(names))])
        ranks = totals[_PROSE] / (totals[_PROSE].max(axis=1, keepdims=True) + 1)
        return self._profiles(names, totals) | _named(names, ("rank",), [ranks])

    def _landmarks(self) -> Features:
        """Place each block against the headline, the first prose, the densest container and the description's text."""
        structure, index, core = self._structure, self._index, self._density.argmax()
        in_core = (structure.first[core] <= index) & (index < structure.end[core])
        places = {
            "headline": self._headline,
            "opening": ((index > self._headline) & (self._prose > 80)).argmax(),
            "core": (self._prose * in_core * (1 + (structure.home == core))).argmax(),
            "quoted": (self._own["covers_description"] * (index != self._headline)).argmax(),
        }
        columns = self._bearings(np.array(list(places.values()))[:, None])
        return {
            **_named(tuple(places), tuple(columns), list(columns.values())),
            **self._endings(int(places["opening"])),
            "in_core": 1.0 * in_core,
            "place": self._sums[_SIZE, :-1] / self._sums[_SIZE, -1],
            "prose_place": self._sums[_PROSE, :-1] / self._all_prose,
            "page_core_share": np.full(len(index), self._density[core] / self._all_prose),
            "page_headline_match": np.full(len(index), self._own["covers_title"][self._headline]),
        }

    def _bearings(self, marks: Integers) -> dict[str, np.ndarray]:
        structure, links = self._structure, self._sums[_PROSE + _PER_SIZE.index("link")]
        shared = structure.nearest((structure.first <= marks) & (marks < structure.end))
        depths, paths = structure.depth[structure.home], structure.path[structure.box_of]
        return {
            "is_below": self._index < marks,
            "distance": np.abs(self._index - marks),
            "prose_between": np.abs(self._sums[_PROSE, :-1] - self._sums[_PROSE, marks]) / self._all_prose,
            "links_between": np.abs(links[:-1] - links[marks]),
            "steps_up": depths - structure.depth[shared],
            "steps_down": np.maximum(depths[marks] - structure.depth[shared], 0),
            "shared_extent": self._totals[_SIZE, shared] / self._sums[_SIZE, -1],
            "same_path": paths == paths[marks],
        }

    def _endings(self, opening: int) -> Features:
        """Count the labels that mark an end, such as "Related", since the text began."""
        is_label = (self._size < 60) & (self._index > opening)
        labels = (np.array([self._own[f"says_{name}"] for name in _ENDINGS]) > 0.1) & is_label
        found = _named(_ENDINGS, ("passed",), [np.cumsum(labels, axis=1, dtype=float)])
        return found | {
            "headlines_passed": np.cumsum(self._own["is_top_heading"] * (self._index > self._headline))
        }


def _amounts(own: Features) -> Floats:
    size = own["size"]
    is_headline_link = (own["link"] - own["page_link"] > 0.8) & (size > 30)
    per_size = (
        np.array([own["link"], own["on_topic"], own["in_title"], own["copies"] > 1, own["is_paragraph"]])
        * size
    )
    per_block = (
        own["is_heading"],
        own["pictures"],
        own["says_time"] + own["digit_share"] + own["time"] > 0.25,
        (own["profile_link"] > 0) | (own["says_member"] > 0.15) | (own["named_author"] > 0.99),
        own["ends_in_ellipsis"] + is_headline_link,
        own["is_price"],
    )
    return np.array([np.ones(len(size)), size, own["clean_prose"], *per_size, *per_block])


def headline_in(own: Features) -> int:
    score = own["covers_title"] * (1 + 0.5 * own["is_heading"]) + 0.5 * own["is_top_heading"]
    score *= (1 - 0.3 * own["link"]) * np.where(own["clutter"] > 0, 0.6, 1) * np.minimum(own["size"] / 15, 1)
    return int(score.argmax())


def _named(
    subjects: tuple[str, ...], measures: tuple[str, ...], values: Floats | Sequence[np.ndarray]
) -> Features:
    """`values` go by measure, subject and block."""
    names = _names(subjects, measures)
    return dict(zip(names, np.asarray(values, float).reshape(len(names), -1), strict=True))


@cache
def _names(subjects: tuple[str, ...], measures: tuple[str, ...]) -> list[str]:
    return [f"{subject}_{measure}" for measure in measures for subject in subjects]
