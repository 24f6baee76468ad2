"""Within the main content, structure is kept unless it is plainly boilerplate.

The model says where the content is, but doubts whatever it has seldom seen. Losing a warning, a price or an
article's number is far worse than keeping a stray line, so these rules overrule it. They only ever add blocks.
Their thresholds were chosen with the `extraction` benchmark.
"""

import re

import numpy as np

from extraction.content.features import named_value
from extraction.content.structure import Structure
from extraction.content.surroundings import headline_in
from extraction.content.terms import Floats, Mask
from extraction.content.wording import Features

_MOSTLY = 0.6  # The share of a container's text that must be kept for it to count as main content.
_PROMOTION = ("navigation", "related", "share", "advert", "signup", "paging", "contents")
_FURNITURE = (
    *("breadcrumb", "footer", "comment", "byline", "author", "signature", "caption"),
    *("tags", "review", "filter", "control", "slider", "unseen"),
)
_CUES = ("legal", "account", "share", "onward", "discussion", "member", "credit", "time", "advert")
_CUE_SHARE = 0.1  # The share of a gap's words that are cues, above which it is boilerplate.
_MOST_LINKS = 0.4  # The share of a gap's text in links, above which it is navigation.
_SHORT_GAP = 200  # Characters. A longer gap of plain text also needs `_SLIGHT_CHANCE` from the model.
_SLIGHT_CHANCE = 0.1
_LONGEST_CALLOUT = 2000  # Characters.
_LONGEST_LABEL = 120  # Characters of a chapter's number with its name.
_PRICE_REACH = 30  # Blocks after the headline in which a product's price is looked for.
_THREAD_RATIO = 4  # How many times more prose the comments must have than what was kept.
_SLIGHT_PROSE = 60  # Characters. A page whose kept text has less prose has no article.

_CALLOUT = re.compile(
    r"(?<![a-z])(?:admonition|callout|alert|warning|caution|danger|important|attention|notice|note|tip|hint"
    r"|custom-block|starlight-aside|(?:info|note|warn)[-_]?box|inset-text)(?![a-z])"
)
_CALLS_OUT = re.compile(
    r"\W{0,3}(?:(?:warning|caution|danger|important|note|notice|tip)(?:\W*$|\s?[:!])"
    r"|(?:警告|警語|注意|[請请]注意|注意事[項项]|重要|危[險险]|提醒|提示|[備备][註注])(?:\W|$))|[⚠※]",
    re.I,
)
_HAN_NUMERAL = "[一二三四五六七八九十百千零〇壹貳參肆伍陸柒捌玖拾]"
_NUMERAL = rf"(?:\d+|{_HAN_NUMERAL}+)"
_NUMBERING = re.compile(
    rf"第\s*{_NUMERAL}(?:\s*[-之]\s*{_NUMERAL})?\s*[條条章節节編编篇款項项目點点步]"
    r"|(?:§+|(?:Article|Art\.|Section|Sec\.|Chapter|Part|Title|Rule|Clause|Schedule|Step)\s)\s*[\dIVX]+\b"
    rf"|(?:[(（]?(?:{_HAN_NUMERAL}+|\d\d?|[a-z]|[ivx]+)[)）、.]|\d\d?(?:\.\d\d?)+\.?)$"
)


def with_structure(
    kept: Mask, chances: Floats, structure: Structure, features: Features, in_table: Mask
) -> Mask:
    kept = kept | _thread(kept, structure, features)
    if kept.any() and not kept.all():
        kept = kept | _Gaps(kept, structure, features).worth_keeping(chances, in_table)
    return kept | _price(features)


class _Gaps:
    """A gap is a dropped element, as large as can be. It is judged whole, by the container that it is a gap in."""

    def __init__(self, kept: Mask, structure: Structure, features: Features) -> None:
        self._kept, self._outline, self._features = kept, structure.outline, features
        size, index = features["size"], np.arange(len(kept))
        whole, chosen = structure.totals(size), structure.totals(size * kept)
        is_gap = (chosen == 0) & (chosen[structure.above] > 0)
        around, gap = structure.nearest(np.array([chosen > 0, is_gap]))
        # A gap of one block has no container of its own, and is numbered after the containers.
        self._gap = np.where(gap > 0, gap, len(whole) + index)
        self._size = np.bincount(self._gap, size)[self._gap]
        # A name counts against a gap only if it is the gap's own, and not the container's or the page's.
        self._own_name = named_value(whole[around] / size.sum()) + 1e-6
        self._is_in_content = ~kept & (chosen[around] >= _MOSTLY * (whole[around] - self._size))
        self._is_between = np.maximum.accumulate(kept) & np.maximum.accumulate(kept[::-1])[::-1]
        touches = np.append(False, kept[:-1]) | np.append(kept[1:], False)
        self._touches_content = (self._mean(touches) > 0) & (around > 0)

    def worth_keeping(self, chances: Floats, in_table: Mask) -> Mask:
        features, chance = self._features, self._mean(chances)
        links = self._mean(features["link"] - features["page_link"] * features["is_heading"])
        is_candidate = self._is_in_content & ~self._is_boilerplate()
        is_text = (
            is_candidate & (links < _MOST_LINKS) & ~self._has_cues() & ~self._is_named(("overlay", "sidebar"))
        )
        is_structure = self._mean(features["is_code"] + features["folded"] + in_table) > 0.5
        is_plausible = (self._size < _SHORT_GAP) | (chance > _SLIGHT_CHANCE)
        is_placed = self._is_between | self._touches_content
        return np.asarray(
            (is_text & self._is_between & is_plausible)
            | (is_text & is_structure & is_placed)
            | self._callouts(is_candidate & is_placed & (links < 2 * _MOST_LINKS))
            | (self._opening(chances) & is_text)
            | (self._introduced() & is_candidate & ~self._is_named(("overlay", "sidebar")))
            | self._numbers()
            | self._questions()
        )

    def _is_boilerplate(self) -> Mask:
        features = self._features
        return (
            self._is_named(_PROMOTION + _FURNITURE)
            | (self._mean(features["is_copyright"]) > 0)
            | (self._mean(features["control"]) > 0.5)
            # Labels that every post or card has, and a reply's quotation of an earlier post.
            | (self._mean((features["copies"] > 2) | (features["said_before"] > 0)) > 0.5)
            | (self._mean(features["says_legal"]) > _CUE_SHARE / 3)
        )

    def _has_cues(self) -> Mask:
        return self._mean(np.sum([self._features[f"says_{name}"] for name in _CUES], axis=0)) > _CUE_SHARE

    def _callouts(self, candidates: Mask) -> Mask:
        """A warning or a note is known by its element or by its first word."""
        boxes, blocks = self._outline.boxes, self._outline.blocks
        candidates = candidates & (self._size < _LONGEST_CALLOUT)
        found = np.zeros_like(candidates)
        for index in np.flatnonzero(candidates).tolist():
            box = boxes[blocks[index].box]
            names = [blocks[index].inline_class]
            while box.parent and not self._kept[box.first : box.end].any():
                names.append(f"{box.attributes.get('class')} {box.attributes.get('role')}")
                box = boxes[box.parent]
            found[index] = bool(
                _CALLS_OUT.match(blocks[index].text) or _CALLOUT.search(" ".join(names).lower())
            )
        return candidates & (self._mean(found) > 0)

    def _opening(self, chances: Floats) -> Mask:
        """A sentence between the headline and the first kept block opens the content."""
        features, index = self._features, np.arange(len(self._kept))
        headline, first = headline_in(features), self._kept.argmax()
        is_sentence = (features["ends_in_stop"] > 0) & (features["link"] < _MOST_LINKS)
        return is_sentence & (headline < index) & (index < first) & (chances > _SLIGHT_CHANCE)

    def _introduced(self) -> Mask:
        """A kept heading, or a line that ends in a colon, needs the list or table after it, even one of links."""
        features = self._features
        leads = self._kept & ((features["is_heading"] > 0) | (features["ends_in_colon"] > 0))
        is_list = self._mean(features["is_item"] + features["in_item"] + features["is_cell"] > 0) > 0.5
        return is_list & (self._mean(np.append(False, leads[:-1])) > 0) & (self._size < _LONGEST_CALLOUT)

    def _numbers(self) -> Mask:
        """The number of an article, a chapter or a step belongs to the text after it, even if it is a link."""
        blocks, found = self._outline.blocks, self._kept.copy()
        is_label = ~self._kept & (self._features["size"] < _LONGEST_LABEL) & ~self._is_named(_PROMOTION)
        for index in np.flatnonzero(is_label[:-1])[::-1].tolist():
            found[index] = found[index + 1] and bool(_NUMBERING.match(blocks[index].text))
        return found

    def _questions(self) -> Mask:
        """The line that opens a fold or a set of tabs belongs to it, although it is a button or a link."""
        features = self._features
        folded, in_panel = features["folded"] > 0.5, features["named_panel"] > 0
        is_control = in_panel & (features["control"] + features["page_link"] > 0.5)
        opens = np.append((self._kept & folded)[1:], False) & ~folded
        opens |= np.append((self._kept & in_panel)[1:], False) & is_control & ~self._has_cues()
        return np.asarray(opens & (features["copies"] < 3))  # Every card of a list has the same buttons.

    def _mean(self, values: Floats | Mask) -> Floats:
        """Give each block the mean over its gap's text."""
        mean: Floats = np.bincount(self._gap, values * self._features["size"])[self._gap] / self._size
        return mean

    def _is_named(self, families: tuple[str, ...]) -> Mask:
        named = np.max([self._features[f"named_{family}"] for family in families], axis=0)
        return self._mean(named > self._own_name) > 0.5


def _price(features: Features) -> Mask:
    """A product's price is the first after its name, with any old price or saving beside it."""
    is_bare = (features["is_price"] > 0) & (features["digit_share"] > 0.1) & (features["link"] < 0.5)
    prices = np.flatnonzero(is_bare)
    found = np.zeros_like(is_bare)
    if len(prices):
        headline = headline_in(features)
        named = np.max([features[f"named_{family}"][prices] for family in _PROMOTION], axis=0)
        prices = prices[(headline - 2 <= prices) & (prices < headline + _PRICE_REACH) & (named < 0.9)]
        found[prices[prices <= prices[:1] + 3]] = True
    return found


def _thread(kept: Mask, structure: Structure, features: Features) -> Mask:
    """Comments under an article are not its content. On a page with no article, they are."""
    prose = features["prose"] * (features["is_heading"] == 0)
    said = prose * ((features["named_comment"] > 0) | (features["named_reply"] > 0))
    own = (prose + features["size"] * features["is_code"]) @ kept
    if features["page_declares_article"][0] or own > _SLIGHT_PROSE or said.sum() <= _THREAD_RATIO * own:
        return np.zeros_like(kept)
    kin = structure.kin[structure.box_of]
    return np.asarray(np.bincount(kin, said)[kin] > 0.05 * said.sum())
