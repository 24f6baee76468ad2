"""Sentences and passages are given as offsets that slice back to the text exactly."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from retrieval.bm25 import Floats, Terms, bm25, rarity, scores
from retrieval.wrapping import possible_wraps

# In UTF-8 bytes, which weigh a Chinese character as three letters: about what each says.
PASSAGE_SIZE = 600
# These were chosen by judgement.
_BLOCK = 2000  # Characters. A long text is scored in such blocks before any is split into sentences.
_BLOCKS = 8  # The best blocks, which are split.
_LONGEST_GAP = 200  # Characters of blank space that a passage may span.
_LINES_BEFORE = 260  # Characters in two lines of the greatest wrapped width.

_SENTENCE_END = re.compile(
    r"(?=[。！？.!?\n])(?:"  # One quick test spares every other character the rest.
    r"""[。！？]+[」』”’）》"')]*"""
    r"""|(?<!\b[A-Z])(?<!\b(?:Mr|Ms|Dr|St|No|vs))(?<!\b(?:Mrs|Fig|Inc|e\.g|i\.e))(?<!^\d)"""
    r"""\.(?!(?<=(?:Jan|Feb|Mar|Apr|Jun|Jul|Aug|Sep|ept|Oct|Nov|Dec)\.) \d)["'”’)\]]*(?=\s)"""
    r"""|(?<![!?])[!?]++["'”’)\]]*+(?=\s|[^\x00-\x7f])|\n)""",
    re.MULTILINE,
)
_FINISHED = re.compile(r"""(?:[.!?]["'”’)\]*_]*|:)\s*\Z""")
_UP_TO_LAST_PAUSE = (
    re.compile(r".{20,}(?:[；，]|[;,]\s)", re.DOTALL),
    re.compile(r".{20,}[\s、]", re.DOTALL),
)


@dataclass(frozen=True, slots=True)
class Passage:
    text: str
    start: int
    end: int
    score: float


def sentence_spans(text: str, size: int = PASSAGE_SIZE) -> list[tuple[int, int]]:
    """Return the sentences in order, without surrounding space, and with none larger than `size` bytes."""
    spans = []
    for start, end in pairwise([0, *_sentence_ends(text)]):
        for left, right in _pieces(text, start, end, size):
            piece = text[left:right]
            if stripped := piece.strip():
                left += len(piece) - len(piece.lstrip())
                spans.append((left, left + len(stripped)))
    return spans


def _sentence_ends(text: str) -> Iterator[int]:
    """Lines are one sentence only if they end as one does, which a list without marks does not."""
    wraps, passed = set(possible_wraps(text)), []
    for end in [*(match.end() for match in _SENTENCE_END.finditer(text)), len(text)]:
        if end in wraps:
            passed.append(end)
            continue
        if passed and not _FINISHED.search(text, max(passed[-1], end - 12), end):
            yield from passed
        passed = []
        yield end


def _pieces(text: str, start: int, end: int, size: int) -> Iterator[tuple[int, int]]:
    while start < end:
        fits = text[start : min(start + size, end)].encode()[:size].decode(errors="ignore")
        if start + len(fits) < end:
            fits = next((pause[0] for rule in _UP_TO_LAST_PAUSE if (pause := rule.match(fits))), fits)
        yield start, start + len(fits)
        start += len(fits)


def _promising_spans(terms: Terms, text: str) -> list[tuple[int, int]]:
    """Split only a long text's best few blocks into sentences, so that memory does not grow with it."""
    if len(text) <= _BLOCK * _BLOCKS:
        return sentence_spans(text)
    cuts = [0]
    while cuts[-1] < len(text):
        cuts.append(_cut_near(text, cuts[-1] + _BLOCK))
    blocks = [text[start:end] for start, end in pairwise(cuts)]
    best = sorted(np.argsort(-scores(terms, blocks), kind="stable")[:_BLOCKS])
    return [(cuts[n] + start, cuts[n] + end) for n in best for start, end in sentence_spans(blocks[n])]


def _cut_near(text: str, least: int) -> int:
    """Return the next end of a sentence, if one comes soon. The lines before show whether a break is a wrap."""
    start = least - _LINES_BEFORE
    around = text[start : least + PASSAGE_SIZE]
    return next((start + end for end in _sentence_ends(around) if _LINES_BEFORE < end < len(around)), least)


def best_passages(terms: Terms, text: str, count: int) -> list[Passage]:
    """Return the best runs of whole sentences, without overlap, or the opening run if nothing matches."""
    spans = _promising_spans(terms, text)
    if not spans:
        return []
    sentences = [text[start:end] for start, end in spans]
    counts = terms.count_in(sentences)
    sizes = np.cumsum([0, *(len(sentence.encode()) for sentence in sentences)])
    totals = np.vstack([np.zeros(counts.shape[1]), counts.cumsum(axis=0)])
    # A candidate starts at every sentence, and takes as many more as fit.
    firsts = np.arange(len(spans))
    stops = np.searchsorted(sizes, sizes[:-1] + PASSAGE_SIZE, side="right") - 1
    # Nor does it reach across a part that was passed over.
    starts, ends = np.array(spans).T
    stops = np.minimum(stops, np.searchsorted(ends, starts + PASSAGE_SIZE + _LONGEST_GAP, side="right"))
    weights, same_length = rarity(counts), np.ones(len(spans))
    # Matches gathered in one sentence say more than the same matches spread over several.
    sentence_scores = bm25(counts, same_length, weights)
    peaks = np.array([sentence_scores[first:stop].max() for first, stop in enumerate(stops)])
    marks = (bm25(totals[stops] - totals[firsts], same_length, weights) + peaks) / 2

    chosen: list[Passage] = []
    while len(chosen) < count and (marks.max() > 0 or not chosen):
        best = int(marks.argmax())
        start, end = spans[best][0], spans[stops[best] - 1][1]
        chosen.append(Passage(text[start:end], start, end, float(marks[best])))
        marks[(firsts < stops[best]) & (stops > best)] = 0
    return chosen


def leading_passages(text: str, count: int) -> list[Passage]:
    merged: list[tuple[int, int]] = []
    for start, end in sentence_spans(text[: (count + 1) * PASSAGE_SIZE]):
        joins = merged and len(text[merged[-1][0] : end].encode()) <= PASSAGE_SIZE
        merged.append((merged.pop()[0] if joins else start, end))
    return [Passage(text[start:end], start, end, 0) for start, end in merged[:count]]


def best_sentence(terms: Terms, text: str) -> Passage | None:
    spans = _promising_spans(terms, text)
    if not spans:
        return None
    sentences = [text[start:end] for start, end in spans]
    marks = sentence_marks(terms, sentences)
    best = int(marks.argmax())
    return Passage(sentences[best], *spans[best], float(marks[best]))


def sentence_marks(terms: Terms, sentences: list[str]) -> Floats:
    """A heading or a question matches a query without answering it, and so counts for less."""
    counts = terms.count_in(sentences)
    return bm25(counts, np.ones(len(sentences)), rarity(counts)) * list(map(_completeness, sentences))


def _completeness(sentence: str) -> float:
    ending = sentence.rstrip("」』”’）》\"')]*_")[-1:]
    return 0.3 if ending in "?？" else 1 if ending in "。！.!" or len(sentence.encode()) > 120 else 0.4


def in_page_order(passages: list[Passage]) -> str:
    return "\n\n".join(passage.text for passage in sorted(passages, key=lambda passage: passage.start))
