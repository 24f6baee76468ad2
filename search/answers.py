"""An answer made of the sources' own sentences, which needs no language model."""

import re
from dataclasses import dataclass

from retrieval.bm25 import Terms, scores
from retrieval.chinese import fold
from retrieval.passages import sentence_spans
from search.results import Result

_SENTENCES = 3
_SHORTEST_SENTENCE = 15  # bytes
_SHARE_OF_BEST = 0.5
# A page's own footnote marks would pass for our citations.
_FOOTNOTE = re.compile(r"\[\d+\]")


@dataclass(frozen=True, slots=True)
class Answer:
    text: str
    citations: tuple[str, ...]


def quoted_answer(terms: Terms, results: list[Result]) -> Answer | None:
    sources: dict[str, tuple[str, int]] = {}
    for number, result in enumerate(results, 1):
        content = result.content
        for start, end in sentence_spans(content):
            sentence = _FOOTNOTE.sub("", content[start:end]).strip()
            if len(sentence.encode()) >= _SHORTEST_SENTENCE:
                sources.setdefault(fold(sentence), (sentence, number))
    candidates = list(sources.values())
    marks = scores(terms, [sentence for sentence, _number in candidates])
    marks *= [results[number - 1].score for _sentence, number in candidates]
    best = [
        candidates[i]
        for i in (-marks).argsort(kind="stable")[:_SENTENCES]
        if marks[i] > _SHARE_OF_BEST * marks.max()
    ]
    if not best:
        return None
    return Answer(
        "\n".join(f"{sentence} [{number}]" for sentence, number in best),
        tuple(dict.fromkeys(results[number - 1].url for _sentence, number in best)),
    )
